import type { Command } from 'commander';
import { render, type RenderOptions, type TargetName } from '../commands/render.js';
import type { PresetName } from '../core/config/presets.js';
import { TARGETS } from '../core/distributions/index.js';
import { printable, printableJson } from '../core/report/printable.js';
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
  readonly force?: boolean;
  readonly format: string;
}

export async function tuningOf({ config, preset }: TuningFlags): Promise<Pick<RenderOptions, 'config' | 'presets'>> {
  return { config: config === '-' ? { text: (await readStream('stdin', STDIN)).text } : config, presets: preset };
}

export function addRender(program: Command): void {
  const command = withTuningOptions(
    program
      .command('render')
      .description('Write a config and the wiring that makes it take effect')
      .argument('<target>', 'see below'),
  )
    .option('--data-dir <dir>', "the distribution's data directory; absolute")
    .option('--name <name>', 'of the second scheduler, or of the Kamaji control plane')
    .option('-n, --namespace <namespace>', 'for deployment and kamaji')
    .option('--image <ref>', 'an image other than the stock one')
    .option('--grant <verbs:resource>', 'extra rights for a plugin; repeatable', repeated)
    .option('--kind <kind>', 'for kamaji: TenantControlPlane or KamajiControlPlane')
    .option('--out <dir>', 'write the files here, those of a node under host/; default: print them')
    .option('--force', 'replace files that differ')
    .addOption(formatOption(['text', 'json']))
    .addHelpText(
      'after',
      () => `\nTargets:\n${table([...TARGETS].map(([name, { summary }]) => [`  ${name}`, summary])).trimEnd()}`,
    )
    .action(async (target: TargetName, flags: RenderFlags) => {
      const rendering = render(target, { ...flags, ...(await tuningOf(flags)), grants: flags.grant });
      const written = flags.out === undefined ? undefined : writeRendering(rendering, flags.out, flags);
      if (flags.format === 'json') {
        print(printableJson({ schemaVersion: 1, ...rendering, written }, 2));
        return;
      }
      const advice = [
        ...rendering.notes.map((note) => `note: ${note}`),
        'To apply it:',
        ...rendering.steps.map((step, index) => `  ${index + 1}. ${step}`),
      ];
      if (written)
        print([...written.map((path) => `wrote ${path}`), ...advice].map((line) => `${printable(line)}\n`).join(''));
      else {
        print(rendering.files.map((file) => `# ${printable(outputPathOf(file))}\n${file.content}`).join('---\n'));
        advice.forEach(tell);
      }
    });
  withExamples(
    command,
    'schedkit render deployment --preset bin-packing | kubectl apply -f -',
    'schedkit render k3s --preset scale-from-zero --data-dir /srv/stack --out out',
    'schedkit render static-pod --config mine.yaml --image my/scheduler:1 --grant get,list:configmaps --out out',
  );
}
