import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { firstRoot } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import { culpritInChart } from '../../core/engine/failed-renders.js';
import type { Entry } from '../../core/engine/session.js';
import { NEWEST_RELEASE, patchIn, releaseIn } from '../../core/releases/version.js';
import { onPath } from '../binaries/executables.js';
import type { FileStore } from './file-store.js';
import type { Renderer } from './generator.js';

export interface HelmOptions {
  /** Absolute paths. */
  readonly values: readonly string[];
  readonly namespace?: string;
  readonly release?: string;
}

function commandFor(
  chart: Entry,
  { values, namespace, release }: HelmOptions,
  env: NodeJS.ProcessEnv,
): Renderer['command'] {
  const binary = onPath('helm', env);
  if (!binary) return { code: 'missing-tool', why: 'helm is not on PATH' };
  const name = /[a-z\d](?:[a-z\d-]{0,40}[a-z\d])?/.exec(basename(chart.path).toLowerCase())?.[0] ?? 'release';
  const args = (kubeconfig: string) => [
    ...['template', name, chart.path, '--include-crds', `--kubeconfig=${kubeconfig}`],
    `--namespace=${namespace ?? 'default'}`,
    `--kube-version=${patchIn(release) ?? `${releaseIn(release) ?? NEWEST_RELEASE}.0`}`,
    ...values.map((path) => `--values=${path}`),
  ];
  return { label: 'helm template', binary, args };
}

/** Nothing for a library chart, which has no manifests of its own. */
export function helmRenderer(
  file: Entry,
  options: HelmOptions,
  env: NodeJS.ProcessEnv,
  store: FileStore,
): Renderer | undefined {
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
    values: () => options.values.filter(existsSync).map((path) => store.read(path, path)),
    command: commandFor(chart, options, env),
    readFailure: (output) =>
      output.includes('missing in charts/ directory')
        ? { code: 'missing-dependency', why: 'the charts that Chart.yaml depends on are not downloaded' }
        : { culprit: culpritInChart(output, read) },
    templateOf({ source, start, end }): Source | undefined {
      const path = /^# Source: [^/\n]+\/(.+)$/m.exec(source.text.slice(start, Math.min(end, start + 1000)))?.[1];
      if (path === undefined || path.split('/').includes('..')) return undefined;
      // The template of a packed subchart has a name, but no text to show.
      return read(path) ?? { name: join(chart.name, path), origin: 'generated', text: '' };
    },
  };
}
