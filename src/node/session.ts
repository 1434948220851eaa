import { omissionsOf } from '../core/diagnosis/omissions.js';
import { asStaticPod, storedSettingsOf, volumesOutsideWorkloads } from '../core/distributions/catalog.js';
import { Inventory, type KubeObject } from '../core/documents/objects.js';
import type { Judgement } from '../core/engine/judge.js';
import { partsOf } from '../core/engine/parts.js';
import type { Input, Session } from '../core/engine/session.js';
import { SchedkitError } from '../core/errors.js';
import { defaultRelease } from '../core/releases/release.js';
import { parseRelease } from '../core/releases/version.js';
import { groupedByReason } from '../core/report/summary.js';
import { renderFailed } from '../core/rules/render-failed.js';
import { maySchedule } from '../core/setup/other-schedulers.js';
import { objectsInVolume } from '../core/setup/volumes.js';
import { isMirrorPod, workloadsIn } from '../core/setup/workload.js';
import { CERTIFICATES } from './certificates.js';
import { connect, type ClusterOptions } from './cluster/connect.js';
import { Snapshot } from './cluster/snapshot.js';
import { readLearnt, type FactsOptions } from './input/facts.js';
import { readInput, renderError, type InputOptions } from './input/input.js';
import { NO_PROJECT, projectFileOf, readProjectConfig, type ProjectConfig } from './input/project-config.js';

/** What the commands that read a setup have in common. */
export interface SessionOptions extends InputOptions, FactsOptions {
  /** Overrides the release that the input states, such as `1.34`. */
  readonly kubernetesVersion?: string;
  /** The API server's release, where it differs from the scheduler's. */
  readonly clusterVersion?: string;
  /** The image that runs a config which nothing in the input starts. */
  readonly image?: string;
  /** The gates under which such a config is read. */
  readonly featureGates?: Readonly<Record<string, boolean>>;
  /** Also read this cluster, under the input. Without it, no cluster is contacted. */
  readonly live?: ClusterOptions;
  /** What certificates are judged against. */
  readonly now?: Date;
}

/** The ConfigMaps that may hold a scheduler's config: a cluster has too many, and too large, to list. */
function wantedConfigMaps(objects: readonly KubeObject[], fallback: string): [string, string][] {
  const inventory = new Inventory(objects);
  const holders = [
    ...workloadsIn(inventory, fallback, asStaticPod)
      .filter(({ spec }) => maySchedule(spec))
      .map(({ namespace, spec }) => ({ namespace, volumes: spec.get('volumes') })),
    ...objects.flatMap((object) =>
      volumesOutsideWorkloads(object).map((volumes) => ({ namespace: object.namespace ?? fallback, volumes })),
    ),
  ];
  const wanted = holders.flatMap(({ namespace, volumes }) =>
    volumes.items
      .flatMap(objectsInVolume)
      .flatMap(({ kind, name }) =>
        kind === 'ConfigMap' && name && name !== 'kube-root-ca.crt' && !inventory.find(kind, namespace, name)
          ? `${namespace}/${name}`
          : [],
      ),
  );
  return [...new Set(wanted)].map((key) => [key.slice(0, key.indexOf('/')), key.slice(key.indexOf('/') + 1)]);
}

/** What a command needs of a cluster. */
type ClusterPart = 'setups' | 'rbac' | 'placement' | 'pending' | 'all-pending';

async function readCluster(
  live: ClusterOptions,
  options: SessionOptions,
  input: Input,
  needs: ClusterPart,
): Promise<Snapshot> {
  const snapshot = new Snapshot(connect(live, options));
  if (needs === 'placement') await snapshot.readPlacement();
  else if (needs === 'pending') await snapshot.readPending(options.namespace ?? snapshot.namespace ?? 'default');
  else if (needs === 'all-pending') await snapshot.readPending(undefined);
  else await snapshot.read(needs === 'setups');
  if (needs === 'rbac') return snapshot;
  const local = partsOf(input).parts.flatMap(({ objects }) => objects);
  for (const [namespace, name] of wantedConfigMaps([...snapshot.objects, ...local], options.namespace ?? 'default'))
    await snapshot.addConfigMap(namespace, name);
  const mirrors = needs === 'setups' ? snapshot.objects.filter(isMirrorPod) : [];
  for (const name of new Set(mirrors.flatMap(storedSettingsOf))) await snapshot.addConfigMap('kube-system', name, true);
  return snapshot;
}

/** With `adapt`, a command adds to what the project file says. */
export async function openSession(
  options: SessionOptions,
  needs: ClusterPart = 'setups',
  adapt = (project: ProjectConfig) => project,
): Promise<Session> {
  if (options.namespace === '') throw new SchedkitError('usage', 'the namespace is empty');
  const file = projectFileOf(options);
  const project = file === undefined ? NO_PROJECT : readProjectConfig(file, options.cwd);
  const learnt = readLearnt(options, project);
  const ofScheduler = options.kubernetesVersion ?? project.kubernetesVersion;
  const [release, stated] = [ofScheduler, options.clusterVersion].map((version) =>
    version === undefined ? undefined : parseRelease(version),
  );
  const kubernetesVersion = options.clusterVersion ?? ofScheduler ?? defaultRelease(learnt);
  const isVersionAssumed = (options.clusterVersion ?? ofScheduler) === undefined;
  const hasVersion = (options.clusterVersion ?? options.kubernetesVersion) !== undefined;
  const input = await readInput(options, adapt(project), { kubernetesVersion, isVersionAssumed, hasVersion, learnt });
  const cluster = options.live && (await readCluster(options.live, options, input, needs));
  const { namespace, image, featureGates, now = new Date() } = options;
  const clusterRelease = stated ?? cluster?.release ?? release;
  return {
    input,
    cluster,
    project,
    learnt,
    certificates: CERTIFICATES,
    now,
    release,
    clusterRelease,
    namespace,
    image,
    featureGates,
  };
}

/** Stops a command that is of no use without the chart or kustomization that it was given. */
export function requireRendered({ input }: Session): void {
  const partial = input.sources.flatMap((source) => omissionsOf(source)?.failure ?? []);
  const failed = [...input.failedRenders, ...partial].find(({ isNamed }) => isNamed);
  if (failed) throw renderError(failed);
}

/**
 * Stops a command that has found nothing to check, since a pass would then say nothing. A failed render is something to
 * report, but nothing to prove.
 */
export function requireRecognised(
  session: Session,
  { scopes, faults, gaps, ignored }: Judgement,
  { paths = [], hostRoot }: SessionOptions,
  purpose: 'report' | 'proof' = 'report',
): void {
  const hasContent = scopes.some(
    ({ setups, inventory, live }) =>
      live !== undefined || setups.length || inventory.objects.some(({ apiVersion }) => apiVersion),
  );
  const hasFault = faults.some(({ severity, rule }) => severity === 'error' || rule !== renderFailed);
  if (hasContent || hasFault || ignored.length) return;
  requireRendered(session);
  if (faults.length && purpose === 'report') return;
  const where = [...paths, ...(hostRoot === undefined ? [] : [hostRoot])]
    .map((path) => (path === '-' ? 'standard input' : path))
    .join(', ');
  const reasons = groupedByReason(gaps)
    .slice(0, 10)
    .map((line) => `\n  ${line}`);
  throw new SchedkitError(
    'nothing-recognised',
    `found no Kubernetes object and no scheduler setup in ${where || 'the input'}${reasons.join('')}`,
  );
}
