import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { firstRoot } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import { spanInTemplate } from '../../core/origins/template-lines.js';
import { culpritInChart } from '../../core/engine/failed-renders.js';
import type { Entry } from '../../core/engine/session.js';
import { NEWEST_RELEASE, patchIn, releaseIn } from '../../core/releases/version.js';
import { onPath } from '../binaries/executables.js';
import { releaseNameOf, secretsInSet, valueFlags, type ChartSettings } from './chart-settings.js';
import type { RenderContext, Renderer } from './generator.js';

export type { ChartSettings };

function commandFor(chart: Entry, settings: ChartSettings, context: RenderContext): Renderer['command'] {
  const binary = onPath('helm', context.env);
  if (!binary) return { code: 'missing-tool', why: 'helm is not on PATH' };
  const release = settings.kubernetesVersion ?? context.kubernetesVersion;
  const args = async (workspace: string, kubeconfig: string) => [
    ...['template', '--include-crds', `--kubeconfig=${kubeconfig}`],
    `--kube-version=${patchIn(release) ?? `${releaseIn(release) ?? NEWEST_RELEASE}.0`}`,
    ...[...context.apiVersions, ...(settings.apiVersions ?? [])].map((version) => `--api-versions=${version}`),
    ...(await valueFlags(settings, workspace)),
    ...['--', releaseNameOf(chart.path, settings), chart.path],
  ];
  return { label: 'helm template', binary, args };
}

/** Nothing for a library chart, which has no manifests of its own. */
export function helmRenderer(file: Entry, settings: ChartSettings, context: RenderContext): Renderer | undefined {
  const { store } = context;
  const chart = { path: dirname(file.path), name: dirname(file.name) };
  const definition = store.read(file.path, file.name);
  if (firstRoot(definition).get('type').text === 'library') return undefined;
  const read = (path: string) =>
    path && !path.split('/').includes('..') && existsSync(join(chart.path, path))
      ? store.read(join(chart.path, path), join(chart.name, path))
      : undefined;
  return {
    tool: 'helm',
    folder: chart,
    definition,
    files: () => [definition, read('values.yaml') ?? []].flat(),
    values: () => [...settings.values],
    secrets: secretsInSet(settings),
    command: commandFor(chart, settings, context),
    readFailure: (output) =>
      output.includes('missing in charts/ directory')
        ? { code: 'missing-dependency', why: 'the charts that Chart.yaml depends on are not downloaded' }
        : { culprit: culpritInChart(output, read) },
    writtenAt(generated) {
      const { source, start, end } = generated.field.document;
      const path = /^# Source: [^/\n]+\/(.+)$/m.exec(source.text.slice(start, Math.min(end, start + 1000)))?.[1];
      if (path === undefined || path.split('/').includes('..')) return undefined;
      // The template of a packed subchart has a name, but no text to show.
      return spanInTemplate(generated, read(path) ?? { name: join(chart.name, path), origin: 'generated', text: '' });
    },
  };
}
