import { InvalidArgumentError, Option, type Command } from 'commander';
import type { SimulateOptions, SimulationProgress } from '../commands/simulate/options.js';
import { simulate } from '../commands/simulate/simulate.js';
import type { PresetName } from '../core/config/presets.js';
import { printable } from '../core/report/printable.js';
import { leavesMorePending } from '../core/simulation/compare.js';
import { formatSimulation, SIMULATION_FORMATS, type SimulationFormat } from '../core/simulation/format.js';
import { readStream } from '../node/input/input.js';
import {
  binaryOptions,
  milliseconds,
  presetOption,
  repeated,
  sessionOptions,
  settingOption,
  withBinaryOptions,
  withExamples,
  withInputOptions,
  withLiveOptions,
  type BinaryFlags,
  type InputFlags,
} from './options.js';
import { formatOption, interruptibly, print, STDIN, styleOf } from './terminal.js';

interface SimulateFlags
  extends InputFlags, BinaryFlags, Pick<SimulateOptions, 'set' | 'repack' | 'explain' | 'runs' | 'timing' | 'save'> {
  readonly config?: string[];
  readonly preset?: PresetName[];
  readonly timeout?: number;
  readonly failOn?: 'pending';
  readonly format: SimulationFormat;
  readonly verbose?: boolean;
}

const BAR = 24;
const CLEAR_LINE = '\r\u001b[K';

function drawProgress({ run, repeat, repeats, decided, pods }: SimulationProgress): void {
  const filled = Math.round((BAR * (repeat - 1 + (pods ? decided / pods : 1))) / repeats);
  const line = `${'█'.repeat(filled).padEnd(BAR, '·')} run ${repeat} of ${repeats}, ${decided} of ${pods} pods: ${printable(run)}`;
  process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Write a whole number from 1 on.');
  return Number(text);
}

async function runSimulation(paths: string[], flags: SimulateFlags, signal: AbortSignal): Promise<void> {
  const { config = [], format } = flags;
  const hasBar = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const input = paths.length || flags.live || flags.hostRoot !== undefined ? paths : ['.'];
  const simulation = await simulate({
    ...sessionOptions(input, flags, [...paths, ...config].includes('-')),
    ...binaryOptions(signal),
    setValues: undefined,
    configs: await Promise.all(
      config.map(async (name) => (name === '-' ? { text: (await readStream('stdin', STDIN)).text } : name)),
    ),
    presets: flags.preset,
    scores: format === 'html',
    timeoutMs: flags.timeout,
    onProgress: hasBar ? drawProgress : undefined,
  }).finally(() => hasBar && process.stderr.write(CLEAR_LINE));
  print(formatSimulation(simulation, format, { ...styleOf(process.stdout), verbose: flags.verbose }));
  if (flags.failOn && leavesMorePending(simulation)) process.exitCode = 1;
}

export function addSimulate(program: Command): void {
  const command = program
    .command('simulate')
    .description("Place pods with the real scheduler, under today's config and under candidates")
    .argument('[path...]', 'nodes, pods and workloads: files, folders, charts, kustomizations, or - (default: .)')
    .option('--config <file>', 'a candidate KubeSchedulerConfiguration; repeatable', repeated)
    .addOption(presetOption())
    .addOption(settingOption())
    .option('--repack', 'place the bound pods afresh too')
    .option('--explain <pod>', "show each plugin's score on the best nodes; repeatable", repeated)
    .option('--runs <n>', 'repeat each run, to tell a difference from the noise of random ties', count)
    .option('--timing', "keep each config's rate limit and backoff, and measure how fast pods are bound")
    .option('--save <file>', 'also write a snapshot of the input, without text that could be secret')
    .option('--force', 'let --save replace a file that is no snapshot')
    .option(
      '--timeout <duration>',
      'how long a scheduler may do nothing while a pod waits (default: 30s)',
      milliseconds,
    )
    .addOption(new Option('--fail-on <what>', 'exit 1 if a candidate leaves more pods pending').choices(['pending']))
    .addOption(formatOption(SIMULATION_FORMATS))
    .option('--verbose', 'list every node, pod and workload');
  withBinaryOptions(withLiveOptions(withInputOptions(command))).action((paths: string[], flags: SimulateFlags) =>
    interruptibly((signal) => runSimulation(paths, flags, signal)),
  );
  withExamples(
    command,
    'schedkit simulate nodes.yaml manifests/ --preset bin-packing',
    'schedkit simulate --live --repack --config new.yaml --runs 5 --fail-on pending',
    'schedkit simulate --live --save cluster.json',
    'schedkit simulate cluster.json --repack --config a.yaml --config b.yaml --format html > report.html',
  );
}
