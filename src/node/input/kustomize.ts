import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { once } from 'es-toolkit/function';
import { omissionsOf, type Omissions } from '../../core/diagnosis/omissions.js';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { describePlace, fileOf } from '../../core/documents/locate.js';
import { cached } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { culpritInKustomization } from '../../core/engine/failed-renders.js';
import type { Entry } from '../../core/engine/session.js';
import type { Overlay } from '../../core/gitops/overlay.js';
import { carried } from '../../core/origins/built-edits.js';
import { locatorOf, Originals } from '../../core/origins/built-lines.js';
import { presenceIn } from '../../core/origins/layer-remainder.js';
import { traced } from '../../core/origins/layer-trace.js';
import { layersFrom, resourcesOf, withFiles, type LayerUse } from '../../core/origins/layer.js';
import type { Gap } from '../../core/statement.js';
import { onPath } from '../binaries/executables.js';
import { generate, type Completion, type RenderContext, type Renderer } from './generator.js';
import { helmRenderer } from './helm.js';
import { objectsAskedFor, settingsOf, type ChartEntry } from './kustomization-charts.js';
import type { LayerOnDisk, Omission } from './kustomization-reader.js';
import { KustomizeStage } from './kustomization-stage.js';
import { withOverlay, type Kustomization } from './kustomization.js';
import { entryBelow } from './walk.js';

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
  missing: 'it does not exist, so its kustomization was built without it',
  secret: 'a file of this Secret is not in the input, so its kustomization was built without it',
};

const gapOf = ({ at, kind }: Omission): Gap => ({ code: 'left-out', what: describePlace(at), why: LEFT_OUT[kind] });

/** Each use of each kustomization, and the charts that are rendered for them. Without a context, none is. */
function plan(top: LayerOnDisk, context?: RenderContext): { use: LayerUse<LayerOnDisk>; inflations: Inflation[] } {
  const builds = new Map<string, LayerUse<LayerOnDisk>>();
  const inflations: Inflation[] = [];
  const use = (layer: LayerOnDisk, inherited?: string): LayerUse<LayerOnDisk> => {
    const namespace = layer.root.get('namespace').nonEmpty ?? inherited;
    return cached(builds, JSON.stringify([layer.realFolder, namespace]), () => {
      const folders = new Map([...layer.folders].map(([path, inner]) => [path, use(inner, namespace)]));
      const into = { layer, folders, inflated: [] };
      if (!context) return into;
      for (const entry of layer.charts) {
        const values = layer.entryAt(join(entry.folder, 'values.yaml'));
        const own = existsSync(values.path) ? context.store.read(values.path, values.name) : undefined;
        const chart = layer.entryAt(entry.folder);
        const file = entryBelow(chart, 'Chart.yaml');
        const renderer = helmRenderer(file, settingsOf(entry, layer.files, namespace, own), context);
        if (renderer) inflations.push({ entry, renderer, into });
      }
      return into;
    });
  };
  return { use: use(top), inflations };
}

function toolIn(env: NodeJS.ProcessEnv) {
  const [kustomize, kubectl] = [onPath('kustomize', env), onPath('kubectl', env)];
  if (kustomize) return { label: 'kustomize build', binary: kustomize, verb: () => ['build'] };
  const verb = (kubeconfig: string) => ['kustomize', `--kubeconfig=${kubeconfig}`];
  return kubectl === undefined ? undefined : { label: 'kubectl kustomize', binary: kubectl, verb };
}

/** What may hold the roles, the accounts and the other objects that the rest of a build names. */
function omissionsIn(folder: Entry, omitted: readonly Omission[], charts: readonly Source[]): Omissions | undefined {
  const partial = charts.flatMap((chart) => omissionsOf(chart) ?? []);
  const assumed = `nothing that was left out of ${folder.name} bears on it`;
  const own = { kind: 'unread-rbac', assumed, settle: 'build it yourself, and check the output' } as const;
  const assumption = omitted.some(({ kind }) => kind !== 'secret') ? own : partial[0]?.assumption;
  return (
    assumption && {
      assumption,
      isMadeUp: (line) => partial.some((each) => each.isMadeUp(line)),
      mayLackValues: (written) => partial.some((each) => each.mayLackValues(written)),
    }
  );
}

export function kustomizeRenderer(given: Kustomization, context: RenderContext, overlay: Overlay = {}): Renderer {
  const { folder, source, files, manifests, top, isMade } = withOverlay(given, overlay, context);
  const layers = layersFrom(top);
  const omitted = layers.flatMap((layer) => layer.omissions);
  const isEmpty = layers.every((layer) => !resourcesOf(layer).length && !layer.charts.length);
  const missing = omitted.filter(({ kind }) => kind === 'missing');
  const withoutOmitted = (missing[0] ?? omitted[0])?.obstacle;
  const obstacle = layers.flatMap(({ obstacles }) => obstacles)[0] ?? (isEmpty ? withoutOmitted : undefined);
  const { use, inflations } = plan(top, obstacle ? undefined : context);
  const tool = toolIn(context.env);
  const charts: Source[] = [];
  let failedChart: FailedRender | undefined;

  const inflate = once(async () => {
    for (const { entry, renderer, into } of inflations) {
      const output = await generate(renderer, false, context.env);
      if ('text' in output) {
        charts.push(output);
        into.inflated.push(...objectsAskedFor(entry, output));
      } else failedChart ??= output;
    }
  });
  const partialChart = () => charts.map((chart) => omissionsOf(chart)?.failure).find(Boolean);
  const complete = (text: string): Completion => {
    const templates = partialChart()?.templates ?? missing.map(({ at }) => at.text ?? '');
    const failure = templates.length ? { output: '', templates } : undefined;
    return { text, omissions: omissionsIn(folder, omitted, charts), failure };
  };
  const rendererOf = (current: (file: Source) => Source): Renderer => {
    const originals = once(() => new Originals(traced(withFiles(use, current))));
    const args = async (workspace: string, kubeconfig: string) => {
      await inflate();
      const stage = new KustomizeStage(workspace, current, omitted.length ? presenceIn(use) : undefined);
      // After a chart has failed, kustomize is given a folder on which it fails too.
      const path = failedChart ? workspace : stage.place(use, isMade);
      const isOpen = stage.isUsed || layers.some(({ reachesOut }) => reachesOut);
      return [...(tool?.verb(kubeconfig) ?? []), path, ...(isOpen ? ['--load-restrictor=LoadRestrictionsNone'] : [])];
    };
    return {
      tool: 'kustomize',
      folder,
      definition: source,
      files: () => manifests,
      values: () => files,
      get gaps() {
        return obstacle ? [] : [...omitted.map(gapOf), ...inflations.flatMap(({ renderer }) => renderer.gaps ?? [])];
      },
      command:
        obstacle ??
        (tool
          ? { ...tool, args, complete }
          : { code: 'missing-tool', why: 'neither kustomize nor kubectl is on PATH' }),
      readFailure(output) {
        const chart = failedChart ?? (output ? undefined : partialChart());
        if (chart) return { code: chart.code, why: chart.why, culprit: chart.culprit };
        const culprit = culpritInKustomization(output, manifests);
        return culprit ? { culprit } : (withoutOmitted ?? {});
      },
      writtenAt: locatorOf(originals, source),
      buildOf: (text) => ({
        text,
        files: new Map([...manifests, ...files].map((file) => [file.path, current(file)])),
        carry(edits) {
          // A base may be a folder of another checkout, which is not this command's to change.
          const inFiles = carried(edits, originals());
          return inFiles?.edits.every(({ at }) => context.isInside(fileOf(at).path ?? '')) ? inFiles : undefined;
        },
        async again(edited) {
          const output = await generate(rendererOf(edited), false, context.env);
          return 'text' in output ? output : undefined;
        },
      }),
    };
  };
  return rendererOf((file) => file);
}
