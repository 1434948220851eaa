import type { Readable } from 'node:stream';
import { decodeText } from '../../core/documents/text.js';
import { causeOf, errnoOf } from '../../core/errors.js';
import { onPath } from '../binaries/executables.js';
import { CLEAN_ENVIRONMENT } from './environment.js';
import { startGuarded } from './guard.js';

export interface CommandResult {
  readonly ok: boolean;
  readonly timedOut: boolean;
  /** There is no such program. */
  readonly notFound: boolean;
  readonly stdout: string;
  /** Also says why, when the program could not be run at all. */
  readonly stderr: string;
}

/** Which of this process's own streams a command shares, so that it can ask the user something. */
export interface SharedStreams {
  readonly stdin: boolean;
  readonly stderr: boolean;
  /** There is a terminal, which a command can use only from this process's own group. */
  readonly isTerminal: boolean;
}

export interface CommandOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly shares?: SharedStreams;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

const MAX_OUTPUT = 2 ** 28;

/** Runs a short command to its end. Whatever it has started ends with it. */
export async function runCommand(
  binary: string,
  args: readonly string[],
  options: CommandOptions = {},
): Promise<CommandResult> {
  const { cwd, env = CLEAN_ENVIRONMENT, shares, timeoutMs = 60_000, signal } = options;
  const { child } = startGuarded(onPath(binary, env) ?? binary, args, {
    cwd,
    env,
    detached: !shares?.isTerminal,
    stdin: shares?.stdin ? 'inherit' : 'ignore',
    stderr: shares?.stderr ? 'inherit' : 'pipe',
  });
  let stopped: 'timed-out' | 'too-much' | 'aborted' | undefined;
  const stop = (why: typeof stopped) => {
    stopped ??= why;
    child.kill('SIGKILL');
  };
  const timer = setTimeout(stop, Math.min(timeoutMs, 2 ** 31 - 1), 'timed-out');
  const abort = () => stop('aborted');
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  const collect = (stream: Readable | null) => {
    const chunks: Buffer[] = [];
    let size = 0;
    stream?.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_OUTPUT ? stop('too-much') : chunks.push(chunk),
    );
    return () => decodeText(Buffer.concat(chunks));
  };
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  let failure: Error | undefined;
  child.on('error', (error) => (failure = error));
  await new Promise((resolve) => child.on('close', resolve));
  clearTimeout(timer);
  signal?.removeEventListener('abort', abort);

  const ok = child.exitCode === 0 && !stopped;
  const ending = child.signalCode
    ? `it was ended by ${child.signalCode}`
    : `it exited with status ${child.exitCode ?? '?'}`;
  const causes = {
    'timed-out': `no answer in ${timeoutMs / 1000} s`,
    'too-much': 'it printed more than 256 MiB',
    aborted: 'it was interrupted',
  };
  const said = stderr() + (stopped ? causes[stopped] : failure ? causeOf(failure) : '');
  return {
    ok,
    timedOut: stopped === 'timed-out',
    notFound: errnoOf(failure) === 'ENOENT',
    stdout: stdout(),
    stderr: ok ? said : said || ending,
  };
}
