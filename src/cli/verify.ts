import { type Command } from 'commander';
import { verify } from '../commands/verify.js';
import {
  binaryOptions,
  milliseconds,
  sessionOptions,
  withBinaryOptions,
  withExamples,
  withInputOptions,
  type BinaryFlags,
  type InputFlags,
} from './options.js';
import { formatOption, interruptibly, printReport, tell, verboseOption, type ReportFlags } from './terminal.js';

export function addVerify(program: Command): void {
  const command = program
    .command('verify')
    .description('Prove a setup on a real, throw-away control plane')
    .argument('<path...>', 'files, folders, charts, kustomizations, or -')
    .option('--timeout <duration>', 'for each step that waits (default: 30s)', milliseconds)
    .option('--keep', 'leave the control plane up, and print its kubeconfig')
    .addOption(formatOption())
    .addOption(verboseOption());
  withBinaryOptions(withInputOptions(command)).action(
    (paths: string[], flags: InputFlags & BinaryFlags & ReportFlags & { timeout?: number }) =>
      interruptibly(async (signal) => {
        const report = await verify({
          ...sessionOptions(paths, flags),
          ...binaryOptions(signal),
          timeoutMs: flags.timeout,
          onStep: ({ status, name }) => {
            if (process.stderr.isTTY) tell(`${status}: ${name}`);
          },
        });
        printReport(report, flags);
        if (process.exitCode || !report.steps.some(({ status }) => status === 'skipped')) return;
        tell('schedkit: a scheduler was skipped, so the setup is not proved');
        process.exitCode = 2;
      }),
  );
  withExamples(
    command,
    'schedkit verify manifests/',
    'schedkit verify manifests/ --scheduler-binary ./bin/kube-scheduler --keep',
  );
}
