import { Option, type Command } from 'commander';
import { renderInto, type RenderedInto } from '../commands/render-into.js';
import { render, type RenderOptions, type TargetName } from '../commands/render.js';
import type { PresetName } from '../core/config/presets.js';
import { TARGETS } from '../core/distributions/index.js';
import { SchedkitError } from '../core/errors.js';
import { printable, printableJson, printableLines } from '../core/report/printable.js';
import { table } from '../core/report/table.js';
import { outputPathOf, writeRendering } from '../node/files/write-rendering.js';
import { readStream } from '../node/input/input.js';
import { repeated, withExamples, withTuningOptions } from './options.js';
import { formatOption, print, STDIN, tell } from './terminal.js';

export interface TuningFlags {
  readonly config?: string;
  readonly preset?: PresetName[];
}

interface RenderFlags extends Omit<RenderOptions, 'config'>, TuningFlags {
  readonly grant?: string[];
  readonly out?: string;
  readonly into?: string;
  readonly hostRoot?: string;
  readonly diff?: boolean;
  readonly force?: boolean;
  readonly format: string;
}

export async function tuningOf({ config, preset }: TuningFlags): Promise<Pick<RenderOptions, 'config' | 'presets'>> {
  return { config: config === '-' ? { text: (await readStream('stdin', STDIN)).text } : config, presets: preset };
}

const adviceOf = ({ notes, steps }: Pick<RenderedInto, 'notes' | 'steps'>) => [
  ...notes.map((note) => `note: ${note}`),
  ...(steps.length ? ['To apply it:'] : []),
  ...steps.map((step, index) => `  ${index + 1}. ${step}`),
];

const printLines = (lines: readonly string[]) => print(lines.map((line) => `${printable(line)}\n`).join(''));

/** The diff goes to standard output alone, so that it can be piped to patch. */
function printInto(result: RenderedInto, { format, into = '' }: RenderFlags): void {
  const { changes } = result;
  if (format === 'json') {
    print(printableJson({ schemaVersion: 1, ...result }, 2));
    return;
  }
  print(changes.map(({ diff }) => printableLines(diff)).join(''));
  const outcome = changes.map(({ file, written }) => `${written ? 'wrote' : 'would write'} ${file}`);
  [...(changes.length ? outcome : [`${into} needs no change`]), ...adviceOf(result)].forEach(tell);
}

export function addRender(program: Command): void {
  const command = withTuningOptions(
    program
      .command('render')
      .description('Write a config and the wiring that makes it take effect')
      .argument('<target>', 'see below'),
  )
    .option('--data-dir <dir>', "the distribution's data directory; absolute")
    .option('--name <name>', 'of the second scheduler or the Kamaji control plane; with --into, which of several')
    .option('-n, --namespace <namespace>', 'for deployment and kamaji')
    .option('--image <ref>', 'an image other than the stock one')
    .option('--grant <verbs:resource>', 'extra rights for a plugin; repeatable', repeated)
    .option('--kind <kind>', 'for kamaji: TenantControlPlane or KamajiControlPlane; for talos: KubeSchedulerConfig')
    .option('--out <dir>', 'write the files here, those of a node under host/; default: print them')
    .addOption(
      new Option('--into <path>', 'make the change in your own file or folder, and show the diff').conflicts('out'),
    )
    .option('--host-root <dir>', "with --into: a folder that is the node's /")
    .option('--diff', 'with --into: show the diff, and write nothing')
    .option('--force', 'replace files that differ')
    .addOption(formatOption(['text', 'json']))
    .addHelpText(
      'after',
      () => `\nTargets:\n${table([...TARGETS].map(([name, { summary }]) => [`  ${name}`, summary])).trimEnd()}`,
    )
    .action(async (target: TargetName, flags: RenderFlags) => {
      const options = { ...flags, ...(await tuningOf(flags)), grants: flags.grant };
      if (flags.into !== undefined) {
        printInto(await renderInto(target, { ...options, into: flags.into }), flags);
        return;
      }
      if (flags.diff ?? flags.hostRoot) throw new SchedkitError('usage', '--diff and --host-root need --into');
      const rendering = render(target, options);
      const written = flags.out === undefined ? undefined : writeRendering(rendering, flags.out, flags);
      if (flags.format === 'json') {
        print(printableJson({ schemaVersion: 1, ...rendering, written }, 2));
        return;
      }
      const advice = adviceOf(rendering);
      if (written) printLines([...written.map((path) => `wrote ${path}`), ...advice]);
      else {
        print(rendering.files.map((file) => `# ${printable(outputPathOf(file))}\n${file.content}`).join('---\n'));
        advice.forEach(tell);
      }
    });
  withExamples(
    command,
    'schedkit render deployment --preset bin-packing | kubectl apply -f -',
    'schedkit render kubeadm --preset bin-packing --into kubeadm-config.yaml',
    'schedkit render k3s --preset scale-from-zero --data-dir /srv/stack --out out',
    'schedkit render static-pod --config mine.yaml --image my/scheduler:1 --grant get,list:configmaps --out out',
  );
}
