import { isIP } from 'node:net';
import { InvalidArgumentError, type Command } from 'commander';
import { SchedulerFailure, type RunEvent, type RunOptions } from '../commands/run/options.js';
import { run } from '../commands/run/run.js';
import { withoutSecrets } from '../core/documents/secrets/text.js';
import { formatReport } from '../core/report/index.js';
import { printable, printableJson } from '../core/report/printable.js';
import type { TlsOptions } from '../core/setup/tls.js';
import {
  binaryOptions,
  commaSeparated,
  milliseconds,
  withBinaryOptions,
  withExamples,
  withTuningOptions,
} from './options.js';
import { tuningOf, type TuningFlags } from './render.js';
import { formatOption, interruptibly, print, styleOf, tell } from './terminal.js';

interface RunFlags extends Omit<RunOptions, 'config'>, TuningFlags {
  readonly format: string;
  readonly readyTimeout?: number;
  readonly stopTimeout?: number;
  readonly tlsProfile?: TlsOptions['profile'];
  readonly tlsMinVersion?: string;
  readonly tlsCipherSuites?: string[];
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('Write a port from 0 to 65535.');
  return Number(text);
}

function address(text: string): string {
  if (!isIP(text)) throw new InvalidArgumentError('Write an IP address.');
  return text;
}

function describeEvent(event: RunEvent): string {
  switch (event.event) {
    case 'starting':
      return `starting  kube-scheduler ${event.kubernetesVersion}, pid ${event.pid ?? '?'}, with ${printable(event.config)}\n`;
    case 'ready':
      return `ready     ${event.role === 'standby' ? 'as a standby: another replica holds the lease' : 'and able to schedule'}, after ${(event.ms / 1000).toFixed(1)} s\n`;
    case 'stopped':
      return 'stopped\n';
    case 'failed': {
      const { message, findings, restartInMs } = event;
      const causes = findings.length
        ? `\n${formatReport({ schemaVersion: 1, findings, schedulers: [], notChecked: [], ignored: [] }, 'text', styleOf(process.stdout))}`
        : '';
      return `failed    ${printable(message)}${restartInMs ? `; restarting in ${restartInMs / 1000} s` : ''}\n${causes}`;
    }
  }
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('Supervise a real kube-scheduler, and say when it can schedule')
    .requiredOption('--kubeconfig <file>', 'for the client, and for delegated authentication and authorization')
    .option('--data-dir <dir>', 'where the config is written (default: a temporary folder)')
    .option('--secure-port <port>', '0 serves nothing (default: 10259)', port)
    .option('--bind-address <ip>', '(default: 127.0.0.1)', address)
    .option('--leader-elect', 'take part in an election (default: as the config says, else off)')
    .option('--tls-profile <name>', 'old, intermediate or modern')
    .option('--tls-min-version <version>', 'such as VersionTLS12')
    .option('--tls-cipher-suites <list>', 'IANA or OpenSSL names', commaSeparated)
    .option('--ready-timeout <duration>', '(default: 120s)', milliseconds)
    .option('--stop-timeout <duration>', 'between SIGTERM and SIGKILL (default: 10s)', milliseconds)
    .option('--restart', 'start a crashed scheduler again, with backoff')
    .addOption(formatOption(['text', 'json']));
  withBinaryOptions(withTuningOptions(command)).action((flags: RunFlags) =>
    interruptibly(async (signal) => {
      const { error } = await run({
        ...flags,
        ...(await tuningOf(flags)),
        ...binaryOptions(signal),
        tls: { profile: flags.tlsProfile, minVersion: flags.tlsMinVersion, cipherSuites: flags.tlsCipherSuites },
        readyTimeoutMs: flags.readyTimeout,
        stopTimeoutMs: flags.stopTimeout,
        onLog: (line) => {
          tell(withoutSecrets(line));
        },
        onEvent(event) {
          // What kept the command from its job is told as an error, below.
          if (flags.format === 'json') print(printableJson(event));
          else if (event.event !== 'failed' || event.restartInMs) print(describeEvent(event));
        },
      }).stopped;
      if (error && !(error instanceof SchedulerFailure)) throw error;
      if (error && flags.format !== 'json')
        print(describeEvent({ event: 'failed', message: error.message, findings: error.findings }));
      if (error) process.exitCode = 1;
    }),
  );
  withExamples(
    command,
    'schedkit run --kubeconfig scheduler.conf --data-dir /var/lib/edge --preset scale-from-zero',
    'schedkit run --kubeconfig scheduler.conf --restart --format json',
  );
}
