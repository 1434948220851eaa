import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { describePlace } from '../../core/documents/locate.js';
import { cached } from '../../core/documents/objects.js';
import { culpritInKustomization } from '../../core/engine/failed-renders.js';
import type { Overlay } from '../../core/gitops/overlay.js';
import { layersFrom, type LayerUse } from '../../core/origins/layer.js';
import { locatorOf } from '../../core/origins/built-lines.js';
import type { Gap } from '../../core/statement.js';
import { onPath } from '../binaries/executables.js';
import { generate, type RenderContext, type Renderer } from './generator.js';
import { helmRenderer } from './helm.js';
import { objectsAskedFor, settingsOf, type ChartEntry } from './kustomization-charts.js';
import type { LayerOnDisk, Omission } from './kustomization-reader.js';
import { Stage } from './kustomization-stage.js';
import { withOverlay, type Kustomization } from './kustomization.js';

export { unlistedAmong } from './kustomization-unlisted.js';
export { impliedKustomization, isKustomization, readKustomization, type Kustomization } from './kustomization.js';

interface Inflation {
  readonly entry: ChartEntry;
  readonly renderer: Renderer;
  readonly into: LayerUse<LayerOnDisk>;
}

const LEFT_OUT: Record<Omission['kind'], string> = {
  remote: 'it would be loaded from the network, so its kustomization was built without it',
  plugin: 'it is a plugin, and none is run, so its kustomization was built without it',
  secret: 'a file of this Secret is not in the input, so its kustomization was built without it',
};

const gapOf = ({ at, kind }: Omission): Gap => ({ code: 'left-out', what: describePlace(at), why: LEFT_OUT[kind] });

/** Each use of each kustomization, and the charts that are rendered for them. */
function plan(top: LayerOnDisk, context: RenderContext): { build: LayerUse<LayerOnDisk>; inflations: Inflation[] } {
  const builds = new Map<string, LayerUse<LayerOnDisk>>();
  const inflations: Inflation[] = [];
  const use = (layer: LayerOnDisk, inherited?: string): LayerUse<LayerOnDisk> => {
    const namespace = layer.root.get('namespace').nonEmpty ?? inherited;
    return cached(builds, JSON.stringify([layer.realFolder, namespace]), () => {
      const folders = new Map([...layer.folders].map(([path, inner]) => [path, use(inner, namespace)]));
      const into = { layer, folders, inflated: [] };
      for (const entry of layer.charts) {
        const values = layer.entryAt(join(entry.folder, 'values.yaml'));
        const own = existsSync(values.path) ? context.store.read(values.path, values.name) : undefined;
        const chart = layer.entryAt(entry.folder);
        const file = { path: join(chart.path, 'Chart.yaml'), name: join(chart.name, 'Chart.yaml') };
        const renderer = helmRenderer(file, settingsOf(entry, layer.files, namespace, own), context);
        if (renderer) inflations.push({ entry, renderer, into });
      }
      return into;
    });
  };
  return { build: use(top), inflations };
}

function toolIn(env: NodeJS.ProcessEnv) {
  const [kustomize, kubectl] = [onPath('kustomize', env), onPath('kubectl', env)];
  if (kustomize) return { label: 'kustomize build', binary: kustomize, verb: () => ['build'] };
  const verb = (kubeconfig: string) => ['kustomize', `--kubeconfig=${kubeconfig}`];
  return kubectl === undefined ? undefined : { label: 'kubectl kustomize', binary: kubectl, verb };
}

export function kustomizeRenderer(given: Kustomization, context: RenderContext, overlay: Overlay = {}): Renderer {
  const { folder, source, files, manifests, top, isMade } = withOverlay(given, overlay, context);
  const layers = layersFrom(top);
  const omissions = layers.flatMap((layer) => layer.omissions);
  const isEmpty = layers.every((layer) => !layer.manifests.length && !layer.charts.length);
  const obstacle = layers.flatMap(({ obstacles }) => obstacles)[0] ?? (isEmpty ? omissions[0]?.obstacle : undefined);
  const { build, inflations = [] } = obstacle ? {} : plan(top, context);
  const tool = toolIn(context.env);
  let failedChart: FailedRender | undefined;

  const args = async (workspace: string, kubeconfig: string) => {
    for (const { entry, renderer, into } of inflations) {
      const output = await generate(renderer, false, context.env);
      if ('text' in output) into.inflated.push(...objectsAskedFor(entry, output));
      else failedChart ??= output;
    }
    const stage = new Stage(workspace);
    const path = failedChart || !build ? workspace : stage.place(build, isMade);
    const isOpen = stage.isUsed || layers.some(({ reachesOut }) => reachesOut);
    return [...(tool?.verb(kubeconfig) ?? []), path, ...(isOpen ? ['--load-restrictor=LoadRestrictionsNone'] : [])];
  };
  return {
    tool: 'kustomize',
    folder,
    definition: source,
    files: () => manifests,
    values: () => files,
    gaps: obstacle ? [] : [...omissions.map(gapOf), ...inflations.flatMap(({ renderer }) => renderer.gaps ?? [])],
    command:
      obstacle ??
      (tool ? { ...tool, args } : { code: 'missing-tool', why: 'neither kustomize nor kubectl is on PATH' }),
    readFailure(output) {
      if (failedChart) return { code: failedChart.code, why: failedChart.why, culprit: failedChart.culprit };
      const culprit = culpritInKustomization(output, manifests);
      return culprit ? { culprit } : (omissions[0]?.obstacle ?? {});
    },
    writtenAt: build && locatorOf(build, source),
  };
}
