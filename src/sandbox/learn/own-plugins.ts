// The extension points of a build's own plugins, and the rights that each needs.
import { setTimeout as sleep } from 'node:timers/promises';
import { differenceWith, sortBy } from 'es-toolkit/array';
import { isEqual } from 'es-toolkit/predicate';
import { toJson } from '../../core/documents/json-values.js';
import { distinct } from '../../core/documents/objects.js';
import type {
  CustomBuild,
  PluginRequest,
  ReleaseData,
  SeenRequest,
  Unobserved,
} from '../../core/releases/data-format.js';
import type { PodMetadata } from '../fixtures.js';
import { sendObject } from '../send-object.js';
import { failureOf, type Asker } from './asker.js';
import type { Decide } from './authorizer.js';
import type { OwnInput, PluginUse } from './own-input.js';
import { alone, probePlugin, type PluginVerdict } from './plugins.js';
import { AFTERMATH_MS } from './requests.js';
import { asking, MARK, Stage } from './scenarios.js';
import { isInformerVerb, type WatchedStart, type Watcher } from './watcher.js';

/** A plugin may hold a pod back for good, and an informer may never fill. */
const PATIENCE_MS = 10_000;
/** Ends the name of a pod whose binding is denied. */
const DOOMED = '-doomed';

interface PluginBench {
  readonly asker: Asker;
  readonly watcher: Watcher;
  /** The extension points of the release. */
  readonly points: readonly string[];
  /** The plugins that are known already. */
  readonly stock: readonly string[];
}

/** What a scheduler was seen to do with some pods. */
interface Tryout {
  readonly requests: readonly SeenRequest[];
  /** One of the pods that it bound. */
  readonly bound?: PodMetadata;
  /** Why it took up no pod. */
  readonly obstacle?: string;
}

/** A request for the namespace or the name of a scenario's object will be for any. */
function generalised({ namespace, name, ...request }: SeenRequest): SeenRequest {
  const isForAny = namespace === MARK || name?.includes(MARK) === true;
  return { ...request, namespace: namespace === MARK ? undefined : namespace, name: isForAny ? undefined : name };
}

let trials = 0;

/** Gives a scheduler some pods, one that fits nowhere, and one whose binding fails. */
function tryOut(watcher: Watcher, profile: object, start: WatchedStart, pods: readonly PodMetadata[]): Promise<Tryout> {
  const schedulerName = `${MARK}-${++trials}`;
  const config = { profiles: [{ ...profile, schedulerName }] };
  // An extender could fail the binding too, but it would have the scheduler list more.
  const allows: Decide = (request) =>
    !(request.resource === 'pods/binding' && request.name?.endsWith(DOOMED)) && (start.allows?.(request) ?? true);
  return watcher.run({ ...start, config, allows }, async (run) => {
    const stage = new Stage(watcher.plane.admin, run, [], schedulerName);
    const isBound = async (metadata: PodMetadata, spec?: object, suffix?: string) =>
      (await stage.settled(await stage.pod(spec, metadata, suffix), PATIENCE_MS).catch(failureOf)) === true;
    const seen = () => distinct(run.requests.map(generalised));
    const synced = await run
      .sees('the filling of its caches', () => run.scheduler.synced, PATIENCE_MS)
      .catch(failureOf);
    if (synced !== true) return { requests: seen(), obstacle: synced.message };
    const outcomes = await Promise.all(pods.map((pod) => isBound(pod)));
    const bound = pods.find((_, index) => outcomes[index]);
    await Promise.all([isBound(bound ?? {}, asking({ cpu: 1000 })), isBound(bound ?? {}, {}, DOOMED)]);
    await sleep(AFTERMATH_MS);
    return { requests: seen(), bound };
  });
}

const configOf = ({ name, args }: PluginUse) => (args === undefined ? [] : [{ name, args }]);

/** What a profile asks for with a plugin and not without it. Each request is then denied once, to see whether it is vital. */
async function requestsOf(use: PluginUse, points: readonly string[], watcher: Watcher) {
  const { name, flags } = use;
  const pods = [...use.pods, {}];
  const profile = {
    plugins: alone([name, 'NodeResourcesFit'], points.includes('queueSort')),
    pluginConfig: configOf(use),
  };
  const plain = await tryOut(watcher, { plugins: alone(['NodeResourcesFit']) }, { flags }, [{}]);
  const { requests, bound, obstacle } = await tryOut(watcher, profile, { flags }, pods);
  // Whether an event repeats is a matter of timing, and a plugin that binds may do so in the place of DefaultBinder.
  const usual = plain.requests.filter(({ resource }) => !(resource === 'pods/binding' && points.includes('bind')));
  const own = differenceWith(requests, usual, isEqual).filter(({ group }) => group !== 'events.k8s.io');
  const judged: PluginRequest[] = [];
  for (const request of own) {
    const isInformer =
      isInformerVerb(request.verb) && own.some((other) => isEqual(other, { ...request, verb: 'watch' }));
    const allows = (each: SeenRequest) => !isEqual(generalised(each), request);
    const denied = bound && !isInformer ? await tryOut(watcher, profile, { flags, allows }, [bound]) : undefined;
    // A server that streams lists hides the list of an informer, and one that does not serve the resource its watch.
    const verbs = isInformer || (obstacle && isInformerVerb(request.verb)) ? ['list', 'watch'] : [request.verb];
    const blocks = verbs.length > 1 || (denied !== undefined && !denied.bound);
    judged.push(...verbs.map((verb) => ({ ...request, verb, blocks })));
  }
  const why = obstacle
    ? `${obstacle}. If it reads a custom resource, add the CRD to the input`
    : 'it let no pod be bound';
  return { requests: judged, why: bound ? undefined : why };
}

async function probe(use: PluginUse, { asker, watcher, points }: PluginBench): Promise<PluginVerdict> {
  // A plugin may need its cluster while it is built.
  const { kubeconfig } = await watcher.account(() => true);
  return probePlugin(use.name, points, (plugins) =>
    asker.refusal(
      { clientConnection: { kubeconfig }, profiles: [{ plugins, pluginConfig: configOf(use) }] },
      use.flags,
      watcher.plane.server,
    ),
  );
}

async function addObjects({ objects }: OwnInput, { plane: { admin } }: Watcher): Promise<Unobserved[]> {
  const refused: Unobserved[] = [];
  for (const { object, policy } of objects) {
    const name = object.namespace ?? policy.options.namespace;
    await admin.request('POST', '/api/v1/namespaces', { body: { metadata: { name } } });
    const why = await sendObject(admin, policy, object);
    if (why) refused.push({ what: 'what a plugin does with an object of the input', why });
    // The server takes a moment to serve a new resource.
    else if (object.kind === 'CustomResourceDefinition') await sleep(200);
  }
  return refused;
}

export async function readOwnPlugins(
  input: OwnInput,
  bench: PluginBench,
): Promise<{ custom: CustomBuild; points: ReleaseData['plugins'] } & Pick<ReleaseData, 'notObserved'>> {
  const notObserved = await addObjects(input, bench.watcher);
  const [points, plugins] = [new Map<string, readonly string[]>(), new Map<string, PluginRequest[]>()];
  const lacks: string[] = [];
  const uses = distinct(input.uses, (use) => toJson(use)).filter(({ name }) => name && !bench.stock.includes(name));
  for (const use of uses) {
    const { name } = use;
    const verdict = await probe(use, bench);
    if (verdict.state === 'fails') notObserved.push({ what: `the plugin ${name}`, why: verdict.why });
    else if (verdict.state !== 'built') lacks.push(name);
    else {
      const { requests, why } = await requestsOf(use, verdict.points, bench.watcher);
      if (why) notObserved.push({ what: `some requests of the plugin ${name}`, why });
      points.set(name, verdict.points);
      plugins.set(name, sortBy(distinct([...(plugins.get(name) ?? []), ...requests]), ['group', 'resource', 'verb']));
    }
  }
  return {
    custom: { images: input.images, plugins: Object.fromEntries(plugins), lacks: distinct(lacks) },
    points: Object.fromEntries(points),
    notObserved: distinct(notObserved),
  };
}
