import { InvalidArgumentError, Option, type Command } from 'commander';
import { PRESETS } from '../core/config/presets.js';
import { parseDuration } from '../core/documents/duration.js';
import { SchedkitError } from '../core/errors.js';
import { parseBoolean } from '../core/setup/flags.js';
import type { BinaryOptions } from '../node/binaries/binaries.js';
import type { SessionOptions } from '../node/session.js';
import { formatOption, pluginStreams, STDIN, tell, verboseOption } from './terminal.js';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const commaSeparated = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').filter(Boolean),
];

export function milliseconds(text: string): number {
  const duration = parseDuration(text) ?? 0n;
  if (duration < 1_000_000n) throw new InvalidArgumentError('Write a duration with a unit, such as 30s or 2m.');
  return Number(duration / 1_000_000n);
}

function gates(text: string, earlier: Record<string, boolean> = {}): Record<string, boolean> {
  const entries = text.split(',').map((setting) => {
    const [name = '', value] = setting.split('=');
    const on = parseBoolean(value);
    if (on === undefined) throw new InvalidArgumentError('Write Name=true or Name=false.');
    return [name, on] as const;
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

export const versionOption = (): Option =>
  new Option('--kubernetes-version <version>', 'such as 1.36 or 1.36.3; overrides what the input states');

function withFactsOptions(command: Command): Command {
  return command
    .option('--facts <file>', 'what schedkit learn wrote of a release or a build; repeatable', repeated)
    .option('--project-config <file>', 'in place of the nearest .schedkit.yaml')
    .option('--no-project-config', 'read no .schedkit.yaml');
}

const FAIL_ON = ['error', 'warning', 'not-checked'];

function levels(text: string, earlier?: string[]): string[] {
  const all = commaSeparated(text, earlier);
  if (text && all.every((level) => FAIL_ON.includes(level))) return all;
  throw new InvalidArgumentError(`Allowed choices are ${FAIL_ON.join(', ')}.`);
}

export const withReportOptions = (command: Command): Command =>
  command
    .addOption(formatOption())
    .addOption(
      new Option('--fail-on <level>', 'what gives exit status 1 beside an error; several with commas')
        .choices(FAIL_ON)
        .argParser(levels),
    )
    .addOption(verboseOption());

export interface InputFlags extends Pick<
  SessionOptions,
  | 'kubernetesVersion'
  | 'clusterVersion'
  | 'hostRoot'
  | 'image'
  | 'featureGates'
  | 'namespace'
  | 'values'
  | 'apiVersions'
  | 'projectConfig'
  | 'facts'
> {
  readonly set?: readonly string[];
  readonly live?: boolean;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly requestTimeout?: number;
}

export function withInputOptions(command: Command, ofNamespace = 'for objects that name none'): Command {
  command
    .addOption(versionOption())
    .option('--cluster-version <version>', "the API server's release, if it differs from the scheduler's")
    .option('--host-root <dir>', "a folder that is the node's /")
    .option('--image <ref>', 'the image that runs a bare config file')
    .option('--feature-gates <list>', 'the gates for a bare config file: Name=true,…', gates)
    .option('-n, --namespace <namespace>', ofNamespace)
    .option('--values <file>', 'a values file for Helm charts; repeatable', repeated)
    .option('--api-versions <list>', 'more API versions that Helm charts find in the cluster', commaSeparated);
  // simulate has a --set of its own, for the scheduler's config.
  if (!command.options.some(({ long }) => long === '--set'))
    command.option('--set <key=value>', 'a value for Helm charts, as helm takes it; repeatable', repeated);
  return withFactsOptions(command);
}

export function withLiveOptions(command: Command): Command {
  return command
    .option('--live', 'also read the cluster; local files overlay its objects')
    .option('--kubeconfig <file>', 'with --live; default: $KUBECONFIG, then ~/.kube/config')
    .option('--context <name>', 'with --live')
    .option('--request-timeout <duration>', 'with --live (default: 30s)', milliseconds);
}

export function sessionOptions<F extends InputFlags>(
  paths: readonly string[],
  flags: F,
  readsStdin = paths.includes('-'),
): Omit<F, 'live'> & SessionOptions {
  const { live, kubeconfig, context, requestTimeout } = flags;
  if (!live && (kubeconfig ?? context) !== undefined)
    throw new SchedkitError('usage', '--kubeconfig and --context need --live; without it, no cluster is contacted');
  return {
    ...flags,
    setValues: flags.set,
    paths,
    stdin: STDIN,
    env: process.env,
    live: live
      ? { kubeconfig, context, timeoutMs: requestTimeout, pluginStreams: pluginStreams(readsStdin) }
      : undefined,
  };
}

export type BinaryFlags = Pick<BinaryOptions, 'binDir' | 'cacheDir' | 'mirror'>;

export function withBinaryOptions(command: Command): Command {
  return command
    .option('--scheduler-binary <file>', 'your own build of kube-scheduler')
    .addOption(new Option('--bin-dir <dir>', 'take the Kubernetes binaries and etcd from here').env('SCHEDKIT_BIN_DIR'))
    .addOption(
      new Option('--cache-dir <dir>', 'where they are installed (default: ~/.cache/schedkit)').env(
        'SCHEDKIT_CACHE_DIR',
      ),
    )
    .addOption(
      new Option('--mirror <url>', 'download them from here, and not from conda-forge or dl.k8s.io').env(
        'SCHEDKIT_MIRROR',
      ),
    );
}

export const binaryOptions = (signal: AbortSignal): BinaryOptions => ({ env: process.env, progress: tell, signal });

export const presetOption = (): Option =>
  new Option('--preset <name>', `one of ${Object.keys(PRESETS).join(', ')}; repeatable`).argParser(commaSeparated);

export const settingOption = (): Option =>
  new Option('--set <path=value>', 'one field, as in profiles[0].schedulerName=batch; repeatable').argParser(repeated);

export function withTuningOptions(command: Command): Command {
  command
    .option('--config <file>', 'a KubeSchedulerConfiguration to start from')
    .addOption(presetOption())
    .addOption(settingOption())
    .addOption(versionOption());
  return withFactsOptions(command);
}
