import { basename, join } from 'node:path';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { SchedkitError } from '../../core/errors.js';
import { NEWEST_RELEASE } from '../../core/releases/version.js';
import { onPath } from '../binaries/executables.js';
import type { FileStore } from './file-store.js';
import type { Generator } from './generator.js';

export interface HelmOptions {
  /** Absolute paths. */
  readonly values: readonly string[];
  readonly namespace?: string;
  readonly release?: string;
}

export function helmGenerator(
  chart: Entry,
  { values, namespace, release }: HelmOptions,
  env: NodeJS.ProcessEnv,
  store: FileStore,
): Generator {
  const binary = onPath('helm', env);
  if (!binary)
    throw new SchedkitError(
      'missing-tool',
      'it is a Helm chart, and helm is not on PATH; install it, or pipe rendered manifests to "schedkit check -"',
    );
  const name = /[a-z\d](?:[a-z\d-]{0,40}[a-z\d])?/.exec(basename(chart.path).toLowerCase())?.[0] ?? 'release';
  return {
    label: 'helm template',
    binary,
    args: (kubeconfig) => [
      ...[
        'template',
        name,
        chart.path,
        '--include-crds',
        `--kubeconfig=${kubeconfig}`,
        `--namespace=${namespace ?? 'default'}`,
      ],
      `--kube-version=${release ?? NEWEST_RELEASE}.0`,
      ...values.map((path) => `--values=${path}`),
    ],
    templateOf({ source, start, end }): Source | undefined {
      const file = /^# Source: [^/\n]+\/(.+)$/m.exec(source.text.slice(start, Math.min(end, start + 1000)))?.[1];
      if (file === undefined || file.split('/').includes('..')) return undefined;
      try {
        return store.read(join(chart.path, file), join(chart.name, file));
      } catch {
        // The template of a packed subchart has a name, but no text to show.
        return { name: join(chart.name, file), origin: 'generated', text: '' };
      }
    },
  };
}
