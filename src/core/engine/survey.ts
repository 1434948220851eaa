import type { Scope } from '../diagnosis/scope.js';
import { bareLaunch, configsIn } from '../distributions/bare-config.js';
import type { Survey } from '../distributions/distribution.js';
import { DISTRIBUTIONS } from '../distributions/index.js';
import { keyOfPlace } from '../documents/locate.js';
import { groupBy, Inventory, type KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { Policy } from '../rbac/policy.js';
import { serviceAccountOf } from '../rbac/request.js';
import { releaseNamed } from '../releases/release.js';
import { NEWEST_RELEASE } from '../releases/version.js';
import type { NodeFiles } from '../setup/files.js';
import { readImage } from '../setup/image.js';
import type { NotChecked } from '../setup/launch.js';
import { resolveSetup, type SchedulerSetup, type SetupOptions } from '../setup/setup.js';
import { impliedNamespace, isMirrorPod, isStaticPodFile, workloadsIn, type Workload } from '../setup/workload.js';
import { Draft } from './draft.js';
import { nodeFilesOf } from './node-files.js';
import { partsOf } from './parts.js';
import { keyOfObject, scopesOf, splitsAFolder, type Part } from './scopes.js';
import type { Session } from './session.js';

export interface SurveyOptions {
  /** The files as they would be after some edits. */
  readonly store?: Draft;
  /** As after an upgrade of everything to this release. */
  readonly upgradeTo?: string;
  /** Users that a log names, which show where objects without a namespace were applied. */
  readonly users?: readonly string[];
  /** Only the policy is wanted, as `kubectl apply` would leave it. */
  readonly rbacOnly?: boolean;
}

export interface Surveyed {
  readonly contexts: readonly Scope[];
  /** Rules add to this as they run. */
  readonly notChecked: NotChecked[];
}

/** The cluster's objects that the input does not replace. */
function underlay(live: readonly KubeObject[], local: readonly KubeObject[], namespace: string): KubeObject[] {
  const replaced = new Set(
    local.flatMap((object) => [
      keyOfObject(object),
      keyOfObject({ ...object, namespace: object.namespace ?? namespace }),
    ]),
  );
  const pods = local.filter(({ kind }) => kind === 'Pod');
  return live.filter(
    (object) =>
      !replaced.has(keyOfObject(object)) &&
      !(isMirrorPod(object) && pods.some(({ name }) => object.name.startsWith(`${name}-`))),
  );
}

/** On a node, the kubelet runs what is in its folder, and no copy that lies elsewhere. */
function withoutStrayCopies(workloads: readonly Workload[], node: NodeFiles): Workload[] {
  const sourceOf = ({ spec }: Workload) => spec.document.source;
  const running = new Set(
    workloads.flatMap((workload) =>
      workload.isStatic && isStaticPodFile(sourceOf(workload).path) ? workload.object.name : [],
    ),
  );
  return workloads.filter(
    (each) =>
      !(
        each.isStatic &&
        running.has(each.object.name) &&
        node.pathOf(sourceOf(each)) &&
        !isStaticPodFile(sourceOf(each).path)
      ),
  );
}

/** What tells one config from another: the text in a field is a new source each time that it is read. */
const originOf = (source: Source | undefined) => (source?.host ? keyOfPlace(source.host.field) : source);

function setupsIn(survey: Survey, options: SetupOptions, { image, input }: Session): SchedulerSetup[] {
  const launches = DISTRIBUTIONS.flatMap(({ recognise }) => recognise(survey));
  const fallbackRelease =
    options.fallbackRelease ?? launches.find(({ primary, release }) => primary && release)?.release;
  const setups = launches.map((launch) => resolveSetup(launch, { ...options, fallbackRelease }));
  const read = new Set(setups.map(({ configSource }) => originOf(configSource)));
  // With --image, a file that is given alone and holds no object is a config, however wrong its header.
  const alone =
    image !== undefined &&
    !launches.length &&
    survey.sources.length === 1 &&
    !survey.inventory.objects.some(({ name }) => name);
  const isMeant = ({ path, origin }: Source) => alone && (origin === 'stdin' || input.named.has(path));
  const unread = configsIn(survey, isMeant).filter((config) => !('file' in config && read.has(originOf(config.file))));
  const bare = unread.flatMap((config) => {
    // What lies unused on a node, beside a scheduler that has its config, is someone's old copy.
    const isLeftover =
      'file' in config &&
      survey.node.pathOf(config.file) &&
      setups.length &&
      setups.every(({ configSource }) => configSource);
    if (isLeftover) survey.skip({ what: config.file.name, why: 'no scheduler on the node reads it' });
    return isLeftover ? [] : bareLaunch(config, survey, image === undefined ? undefined : readImage(image));
  });
  return [...setups, ...bare.map((launch) => resolveSetup(launch, { ...options, fallbackRelease }))];
}

function contextOf(
  session: Session,
  scope: readonly Part[],
  shared: Pick<Scope, 'node' | 'broken' | 'rbac' | 'skip' | 'guessed'>,
  { upgradeTo, users = [], rbacOnly }: SurveyOptions,
): Scope {
  const { cluster, project, now, certificates } = session;
  const { node, skip } = shared;
  const local = scope.flatMap(({ objects }) => objects);
  const written = new Inventory(local, session.namespace);
  const implied =
    (session.namespace ?? rbacOnly)
      ? undefined
      : impliedNamespace(
          written,
          users.flatMap((user) => serviceAccountOf(user) ?? []),
        );
  const namespace = session.namespace ?? implied ?? 'default';
  if (implied && implied !== 'default')
    skip({
      what: 'the namespace of objects that name none',
      why: `${implied} was assumed, where their account is expected; give -n if it differs`,
    });
  const inventory = cluster
    ? new Inventory([...underlay(cluster.objects, local, namespace), ...local], session.namespace)
    : written;
  const workloads = rbacOnly ? [] : withoutStrayCopies(workloadsIn(inventory, namespace), node);
  const sources = scope.map(({ source }) => source);

  const stated = upgradeTo ?? session.clusterRelease;
  const gates = new Map(Object.entries(session.featureGates ?? {}));
  const setupOptions = {
    release: upgradeTo ?? session.release,
    fallbackRelease: stated,
    gates,
    plugins: project.plugins,
    now,
    certificates,
  };
  const setups = rbacOnly
    ? []
    : setupsIn({ inventory, workloads, sources, node, namespace, skip }, setupOptions, session);
  // A hosted control plane says nothing of the cluster that it runs in.
  const own =
    stated ?? setups.find(({ launch }) => launch.primary && launch.release && !launch.account)?.launch.release;
  const release = releaseNamed(own ?? setups[0]?.release.name ?? NEWEST_RELEASE);
  const policies = new Map<string, Policy>();
  const policyOf = (name: string, whole: boolean) => {
    const policy =
      policies.get(`${name} ${whole}`) ??
      new Policy(releaseNamed(name), inventory, { namespace, reconciled: upgradeTo !== undefined, whole });
    policies.set(`${name} ${whole}`, policy);
    return policy;
  };
  const whole = shared.rbac === 'whole';
  const byUser = groupBy(workloads, ({ user }) => user);
  return {
    ...shared,
    sources,
    inventory,
    workloads,
    runAs: (user) => byUser.get(user) ?? [],
    setups,
    clusterRelease: own === undefined ? undefined : release,
    release,
    policy: policyOf(release.name, whole),
    policyFor: ({ launch, release: { name } }) =>
      launch.account?.inManagementCluster ? policyOf(name, false) : policyOf(own ?? name, whole),
    certificates,
    live: cluster !== undefined,
  };
}

/** Understands what a session has read: one context for each cluster that the input describes. */
export function survey(session: Session, options: SurveyOptions = {}): Surveyed {
  const { input, cluster } = session;
  const { store = new Draft() } = options;
  const { parts, broken, rbacUnread, ...read } = partsOf(
    input.sources.map((source) => store.current(source)),
    input.named,
  );
  const notChecked = [...input.notChecked, ...read.notChecked, ...(cluster?.unread ?? [])];
  const shared = {
    node: nodeFilesOf(input.files, store),
    broken,
    rbac: rbacUnread || cluster?.wholeRbac === false ? 'partial' : cluster ? 'whole' : 'input',
    skip: (entry: NotChecked) => void notChecked.push(entry),
  } as const;
  // A node's files belong together, whatever copies it has.
  const onNode = new Set(parts.filter(({ source }) => shared.node.pathOf(source) !== undefined));
  const scopes = scopesOf(
    parts.filter((part) => !onNode.has(part)),
    !options.rbacOnly,
  ).map((scope) => [...onNode, ...scope]);
  const scoped = scopes.map((scope) =>
    contextOf(session, scope, { ...shared, guessed: splitsAFolder(scope, parts) }, options),
  );
  // A config that several clusters have in sight is not unused if one of them reads it.
  const started = new Set(
    scoped.flatMap(({ setups }) =>
      setups.flatMap(({ launch, configSource }) => (launch.bare ? [] : (originOf(configSource) ?? []))),
    ),
  );
  const contexts = scoped.map((context) => ({
    ...context,
    setups: context.setups.filter(
      ({ launch, configSource }) => !launch.bare || !started.has(originOf(configSource) ?? ''),
    ),
  }));
  for (const { release, releaseFrom, launch } of contexts.flatMap(({ setups }) => setups)) {
    notChecked.push(...(launch.notChecked ?? []));
    if (releaseFrom === 'default')
      shared.skip({
        what: `the release of ${launch.name}`,
        why: `the input states none, so ${release.name} was assumed; give --kubernetes-version`,
      });
    if (!release.exact)
      shared.skip({
        what: `what is particular to ${release.name}`,
        why: `the facts of ${release.data.version} were used, with the changes that are known`,
      });
  }
  return { contexts, notChecked };
}
