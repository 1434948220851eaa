import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../../core/diagnosis/failure.js';
import { Field } from '../../core/documents/field.js';
import { distinct } from '../../core/documents/objects.js';
import type { LogEvent } from '../../core/logs/events.js';
import { ANONYMOUS, ruleResource, SCHEDULER_USER, serviceAccountOf } from '../../core/rbac/request.js';
import { DEFAULT_SCHEDULER, profileNames, type SchedulerSetup } from '../../core/setup/setup.js';
import { resourcePath } from '../../node/cluster/api-client.js';
import { freePorts } from '../../node/processes/ports.js';
import { SchedulerProcess } from '../../node/processes/scheduler-process.js';
import { until, withDeadline } from '../../node/processes/service.js';
import { addPod, nodeOfPod, podPath } from '../fixtures.js';
import { isAbout } from '../own-binary.js';
import { sanitizedLaunch, secretsGiven } from '../sanitized-launch.js';
import { failedIf, NODE, planeUserOf, tokenOfAccount, type Outcome, type Proof } from './proof.js';

const LEASES = { apiVersion: 'coordination.k8s.io/v1', resource: 'leases' };
/** A scheduler binds pods without these. */
const DISPENSABLE = ['events', 'configmaps', 'pods/status', 'tokenreviews', 'subjectaccessreviews'];
function blocksScheduling(event: LogEvent): boolean {
  if (event.kind !== 'denial') return event.kind === 'unauthorized';
  return event.request.verb !== 'delete' && !DISPENSABLE.includes(ruleResource(event.request));
}

/** The server's words for each refusal in a log. */
function refusalsIn(events: readonly LogEvent[]): string[] {
  const words = events.flatMap((event) =>
    event.kind === 'denial'
      ? (event.words ?? [])
      : event.kind === 'unauthorized'
        ? 'the API server answers Unauthorized'
        : [],
  );
  return distinct(words).sort();
}

export interface Trial {
  readonly binary: string;
  /** The binary is the user's own build. */
  readonly ownBuild: boolean;
  /** Its release, if that is not the scheduler's. */
  readonly standIn?: string;
  readonly timeoutMs: number;
}

/** One release may refuse a config or a flag that another accepts. */
function excuseFor(events: readonly LogEvent[], { standIn }: Trial, { release }: SchedulerSetup): string | undefined {
  const kinds = ['config-refused', 'config-version', 'unknown-plugin', 'gate', 'flag', 'exited'];
  return standIn && events.some(({ kind }) => kinds.includes(kind))
    ? `kube-scheduler ${standIn} stood in and refused it, which says nothing of ${release.name}; give --bin-dir with that release's binaries`
    : undefined;
}

/** Why a setup cannot be tried here, if it cannot. */
export function obstacleTo(
  { launch, connection, configKnown, configLookup }: SchedulerSetup,
  ownBuild: boolean,
): string | undefined {
  if (!configKnown)
    return `its config cannot be read${configLookup && configLookup.state !== 'found' ? `: ${configLookup.why}` : ''}`;
  if (launch.image && launch.build !== 'stock' && !ownBuild)
    return `the image ${launch.image.reference} cannot run here; pass its program with --scheduler-binary`;
  if (launch.bare && !connection.identity) return undefined;
  return connection.kubeconfig && !connection.identity
    ? `the input does not show a usable identity in ${connection.kubeconfig.path}`
    : connection.source === 'unknown'
      ? 'its identity is not known'
      : undefined;
}

/** A kubeconfig for the throw-away cluster, with the identity that the scheduler would really have. */
async function kubeconfigFor(proof: Proof, { connection, launch }: SchedulerSetup): Promise<string | undefined> {
  const { plane } = proof;
  if (launch.bare && !connection.identity)
    proof.replaced(
      `the identity of ${launch.name}`,
      'nothing in the input starts this config, so it runs as system:kube-scheduler',
    );
  const { user = launch.bare ? SCHEDULER_USER : undefined, groups = [] } = connection.identity ?? {};
  if (user === undefined) return undefined;
  const account = serviceAccountOf(user);
  if (account) return plane.kubeconfigFor(await tokenOfAccount(proof, account.namespace, account.name));
  // Without any token, client-go would ask for a user name on the terminal.
  return plane.kubeconfigFor(user === ANONYMOUS ? 'none' : plane.tokenOf(planeUserOf({ user, groups })));
}

/** Beside a second scheduler, the cluster's own holds the default lease. */
async function arrangeLease({ plane, signal }: Proof, setup: SchedulerSetup): Promise<void> {
  const { resourceNamespace, resourceName } = setup.config.leaderElection;
  await plane.admin.request('DELETE', resourcePath({ ...LEASES, namespace: resourceNamespace, name: resourceName }), {
    signal,
  });
  if (setup.launch.primary || setup.launch.bare || profileNames(setup).includes(DEFAULT_SCHEDULER)) return;
  const spec = {
    holderIdentity: 'the-default-scheduler',
    leaseDurationSeconds: 3600,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  await plane.admin.request('POST', resourcePath({ ...LEASES, namespace: 'kube-system' }), {
    body: { metadata: { name: 'kube-scheduler' }, spec },
    signal,
  });
}

/** The labels that a profile's added affinity asks of a node. */
function labelsFor(args: unknown): Record<string, string> {
  const term = Field.of(args, 'args', 'generated').get(
    'addedAffinity',
    'requiredDuringSchedulingIgnoredDuringExecution',
    'nodeSelectorTerms',
    0,
  );
  const wanted = term
    .get('matchExpressions')
    .items.filter((each) => /^(In|Exists)$/.test(each.get('operator').text ?? ''));
  return Object.fromEntries(wanted.map((each) => [each.get('key').text ?? '', each.get('values', 0).text ?? '']));
}

async function start(proof: Proof, setup: SchedulerSetup, { binary, ownBuild }: Trial): Promise<SchedulerProcess> {
  const kubeconfig = await kubeconfigFor(proof, setup);
  const { args = [], config, leftOut = [] } = sanitizedLaunch(setup, kubeconfig, ownBuild) ?? {};
  if (leftOut.length)
    proof.replaced(
      `${leftOut.join(', ')} of ${setup.launch.name}`,
      'left out or blanked, since no path or address from the input is used',
    );
  const path = join(proof.plane.directory, `config-${randomBytes(4).toString('hex')}.yaml`);
  if (config !== undefined) await writeFile(path, config, { mode: 0o600 });
  const delegates = setup.needs.some(({ purpose }) => purpose === 'authentication');
  const [port = 0] = delegates ? await freePorts(1) : [];
  const own = {
    config: config === undefined ? undefined : path,
    kubeconfig,
    'authentication-kubeconfig': delegates ? kubeconfig : undefined,
    'bind-address': '127.0.0.1',
    'secure-port': port,
  };
  await arrangeLease(proof, setup);
  const flags = Object.entries(own).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
  return new SchedulerProcess(binary, [...flags, ...args], { cwd: proof.plane.directory }, secretsGiven(config, args));
}

/** Starts the real scheduler as the identity that it would have, and sees one pod bound for each profile. Returns whether it started. */
export async function proveScheduling(proof: Proof, setup: SchedulerSetup, trial: Trial): Promise<boolean> {
  const { plane, signal, step } = proof;
  const { launch, connection, config } = setup;
  const events = () => scheduler?.log().events ?? [];
  const fail = (messages: readonly string[], failures: readonly Failure[]): Outcome => ({
    ...failedIf(messages, failures),
    concerns: (fault) => !fault.setup || isAbout(fault, launch),
  });
  let scheduler: SchedulerProcess | undefined;
  let ending: string | undefined;

  /** Waits for something, or for the first sign that it will not come. */
  const expect = async (
    arrived: () => Promise<boolean> | boolean,
    otherwise: () => Promise<string> | string,
  ): Promise<Outcome> => {
    const blocked = () => events().some(blocksScheduling);
    const ask = async () =>
      ending !== undefined || blocked() || scheduler?.election === 'standby' ? 'stuck' : (await arrived()) && 'arrived';
    const result = await withDeadline(signal, trial.timeoutMs, (waiting) => until(waiting, ask, 10));
    if (result === 'arrived') return { status: 'passed' };
    // The informers start together, so the other denials are a moment behind the first.
    if (ending === undefined && blocked()) await sleep(300, undefined, { signal });
    signal.throwIfAborted();
    if (ending !== undefined || blocked()) {
      // A denial that it survives is not why it stopped, unless nothing else is.
      const fatal = events().filter((event) => event.kind !== 'denial' || blocksScheduling(event));
      const messages = [...(ending === undefined ? [] : [ending]), ...refusalsIn(events())];
      return { ...fail(messages, fatal.length ? fatal : events()), excuse: excuseFor(fatal, trial, setup) };
    }
    const { resourceNamespace, resourceName } = config.leaderElection;
    if (scheduler?.election !== 'standby')
      return fail(
        [await otherwise()],
        events().filter(({ kind }) => kind !== 'denial'),
      );
    const held = `the lease ${resourceNamespace}/${resourceName} is held by the cluster's own scheduler`;
    return fail([held], [{ kind: 'lease-held', subject: '' }]);
  };

  try {
    const progress: { started: boolean } = { started: false };
    await step(
      `${launch.name} starts as ${connection.identity?.user ?? (launch.bare ? SCHEDULER_USER : 'nobody')}`,
      launch.at,
      async () => {
        const running = await start(proof, setup, trial);
        scheduler = running;
        void running.ending().then((words) => (ending = words));
        const silent = () =>
          `it was not ready in ${trial.timeoutMs / 1000} s; it last said: ${running.lastWords || 'nothing'}`;
        const outcome = await expect(
          () => running.synced && (!config.leaderElection.leaderElect || running.election === 'leader'),
          silent,
        );
        const astray =
          connection.cluster === 'management'
            ? ['it connects to the management cluster, for which this control plane stands in, and not to its tenant']
            : [];
        progress.started = outcome.status === 'passed' && !astray.length;
        return astray.length
          ? fail([...astray, ...(outcome.messages ?? [])], [{ kind: 'wrong-cluster' }, ...(outcome.failures ?? [])])
          : outcome;
      },
    );
    for (const { schedulerName, args } of progress.started ? config.profiles : []) {
      await step(`a pod for the profile ${schedulerName} is bound`, launch.at, async () => {
        await plane.admin.request('PATCH', `/api/v1/nodes/${NODE}`, {
          body: { metadata: { labels: labelsFor(args.get('NodeAffinity')) } },
          signal,
        });
        const pod = await addPod(plane.admin, `schedkit-${randomBytes(4).toString('hex')}`, { schedulerName });
        const why = async () =>
          (await plane.admin.expect('GET', podPath(pod))).get('status', 'conditions', 0, 'message').text ??
          `the pod was still pending after ${trial.timeoutMs / 1000} s`;
        const outcome = await expect(async () => (await nodeOfPod(plane.admin, pod)) !== undefined, why);
        await plane.admin.request('DELETE', `${podPath(pod)}?gracePeriodSeconds=0`, { signal });
        return outcome.status === 'passed'
          ? { ...outcome, messages: refusalsIn(events()).map((message) => `denied, without blocking: ${message}`) }
          : outcome;
      });
    }
    return progress.started;
  } finally {
    await scheduler?.child.stop(0);
  }
}
