import type { Command } from 'commander';
import { learn, type Learned, type LearnOptions } from '../commands/learn.js';
import { printable, printableJson } from '../core/report/printable.js';
import { binaryOptions, repeated, withBinaryOptions, withExamples } from './options.js';
import { formatOption, interruptibly, print, STDIN } from './terminal.js';

interface LearnFlags extends LearnOptions {
  readonly out: string;
  readonly config?: string[];
  readonly format: string;
}

function describe({ kubernetesVersion, newFlags, plugins, missingPlugins, notObserved }: Learned, out: string): string {
  const lines = [
    `wrote ${out}: the facts of kube-scheduler ${kubernetesVersion}`,
    ...(newFlags.length ? [`new flags: ${newFlags.map((flag) => `--${flag}`).join(', ')}`] : []),
    ...plugins.map(
      ({ name, extensionPoints, needs }) =>
        `plugin ${name}: runs at ${extensionPoints.join(', ') || 'no point'}; needs ${needs || 'no further right'}`,
    ),
    ...missingPlugins.map((name) => `plugin ${name}: the input enables it, and this build does not have it`),
    ...notObserved.map(({ what, why }) => `not observed: ${what}: ${why}`),
    'To use it, give --facts, or name it under facts in .schedkit.yaml.',
  ];
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export function addLearn(program: Command): void {
  const command = program
    .command('learn')
    .description('Ask real binaries for the facts of a release, or of your own build')
    .argument('[path...]', 'with --scheduler-binary: the configs or manifests that use its plugins')
    .requiredOption('--out <file>', 'where the facts are written')
    .option('--force', 'replace a file that is no facts file')
    .option('--kubernetes-version <version>', 'the release whose binaries to get, if --bin-dir is not given')
    .option('--config <file>', 'a config that uses its plugins, like a path; repeatable', repeated)
    .option('--host-root <dir>', "a folder that is the node's /")
    .option('-n, --namespace <namespace>', 'for objects that name none')
    .option('--values <file>', 'a values file for Helm charts; repeatable', repeated)
    .addOption(formatOption(['text', 'json']));
  withBinaryOptions(command).action((paths: string[], { config = [], ...flags }: LearnFlags) =>
    interruptibly(async (signal) => {
      const learned = await learn({ ...flags, paths: [...paths, ...config], stdin: STDIN, ...binaryOptions(signal) });
      print(flags.format === 'json' ? printableJson({ ...learned, text: undefined }, 2) : describe(learned, flags.out));
    }),
  );
  withExamples(
    command,
    'schedkit learn --bin-dir ./bin --out facts.json',
    'schedkit learn manifests/ --scheduler-binary ./bin/my-scheduler --out facts.json',
  );
}
