import { CommanderError } from 'commander';
import { withoutSecrets } from '../core/documents/secrets/text.js';
import { errnoOf, SchedkitError } from '../core/errors.js';
import { printableLines } from '../core/report/printable.js';
import { createProgram } from './program.js';

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    // A reader such as `head` has all that it wants. The guards of any child process end that child.
    if (errnoOf(error) !== 'EPIPE') process.exitCode = 2;
    if (stream === process.stdout) setImmediate(() => process.exit());
  });
}

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
    if (error instanceof CommanderError) return;
    const text =
      error instanceof SchedkitError
        ? error.message
        : `internal error; please report it with the input that caused it: ${withoutSecrets(String(error))}`;
    process.stderr.write(`schedkit: ${printableLines(text)}\n`);
  });
