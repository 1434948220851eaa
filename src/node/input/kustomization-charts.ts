// The charts of a kustomization. They are rendered here and handed to kustomize as plain resources: before 5.8 it
// refuses Helm 4, and in any version it pulls charts into the repository and passes helm whatever flag a name spells.
import { join } from 'node:path';
import { toYaml } from '../../core/documents/emit.js';
import type { Field } from '../../core/documents/field.js';
import { objectsOfFile, type KubeObject } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { fieldsAt } from '../../core/origins/layer.js';
import type { ChartSettings } from './helm.js';

/** An item of `helmCharts`, or the config of a HelmChartInflationGenerator. Its paths start at the kustomization. */
export interface ChartEntry {
  readonly at: Field;
  readonly folder: string;
  readonly hasRepository: boolean;
  readonly valuesFile?: string;
  readonly valuesFiles: readonly string[];
}

/** The names in the deprecated `helmChartInflationGenerator`. */
const FORMER_KEYS: Partial<Record<string, string>> = {
  name: 'chartName',
  version: 'chartVersion',
  repo: 'chartRepoUrl',
  valuesFile: 'values',
  valuesInline: 'valuesLocal',
};

const settingOf = (chart: Field, key: string): Field =>
  [key, FORMER_KEYS[key] ?? key].flatMap((name) => fieldsAt(chart, name))[0] ?? chart.get(key);

export function chartEntryOf(at: Field, globals: Field): ChartEntry {
  const [name = '', version, repo, valuesFile] = ['name', 'version', 'repo', 'valuesFile'].map(
    (key) => settingOf(at, key).scalar,
  );
  const home = settingOf(globals, 'chartHome').nonEmpty ?? 'charts';
  const own = valuesFile === '' ? undefined : valuesFile;
  return {
    at,
    folder: join(home, version && repo ? `${name}-${version}` : '', name),
    hasRepository: Boolean(repo),
    valuesFile: own,
    valuesFiles: [own ?? [], settingOf(at, 'additionalValuesFiles').texts].flat(),
  };
}

export function chartEntriesOf(kustomization: Field): ChartEntry[] {
  const globals = settingOf(kustomization, 'helmGlobals');
  return [
    ...fieldsAt(kustomization, 'helmCharts.*').map((at) => chartEntryOf(at, globals)),
    ...fieldsAt(kustomization, 'helmChartInflationGenerator.*').map((at) =>
      chartEntryOf(at, globals.exists ? globals : at),
    ),
  ];
}

/** `namespace` is that of the nearest kustomization that has one. `own` is the chart's values.yaml. */
export function settingsOf(
  { at, valuesFile, valuesFiles }: ChartEntry,
  files: ReadonlyMap<string, Source>,
  namespace: string | undefined,
  own: Source | undefined,
): ChartSettings {
  const written = settingOf(at, 'valuesInline');
  const inline: Source[] = written.entries.length
    ? [{ name: at.document.source.name, origin: 'generated', text: toYaml(written.value) }]
    : [];
  const given = valuesFiles.flatMap((path) => files.get(path) ?? []);
  const first = valuesFile === undefined ? [] : given.splice(0, 1);
  const merge = inline.length ? settingOf(at, 'valuesMerge').text : undefined;
  const underFile = [...inline, ...(first.length || !own ? first : [own])];
  return {
    values: [...(merge === 'merge' ? underFile : merge === 'replace' ? inline : [...first, ...inline]), ...given],
    // That is what `helm template --generate-name` calls a release.
    name: settingOf(at, 'releaseName').nonEmpty ?? settingOf(at, 'nameTemplate').nonEmpty ?? 'release-name',
    namespace: settingOf(at, 'namespace').nonEmpty ?? namespace,
    kubernetesVersion: settingOf(at, 'kubeVersion').nonEmpty,
    apiVersions: settingOf(at, 'apiVersions').texts,
  };
}

/** Those of a chart's objects that its entry asks for. */
export function objectsAskedFor({ at }: ChartEntry, output: Source): KubeObject[] {
  const [includesCrds, skipsHooks, skipsTests] = ['includeCRDs', 'skipHooks', 'skipTests'].map(
    (key) => settingOf(at, key).value === true,
  );
  let isInCrds = false;
  return objectsOfFile(output).filter(({ field }) => {
    // Only the first document of a file in crds/ is headed by its path.
    const path = /^# Source: (.+)$/m.exec(output.text.slice(field.document.start, field.document.end))?.[1];
    if (path !== undefined) isInCrds = !path.includes('/templates/');
    const hook = field.get('metadata', 'annotations', 'helm.sh/hook').text;
    if (hook !== undefined && (skipsHooks || (skipsTests && /\btest\b/.test(hook)))) return false;
    return includesCrds === true || !isInCrds;
  });
}

/** From 5.8 on, kustomize marks what helm gave it, and leaves the namespaces of those objects alone. */
export function markedAsOfChart({ field }: KubeObject): object {
  const metadata = field.get('metadata');
  const annotations = {
    ...metadata.get('annotations').mapping,
    'internal.config.kubernetes.io/helm-generated': 'true',
  };
  return { ...field.mapping, metadata: { ...metadata.mapping, annotations } };
}
