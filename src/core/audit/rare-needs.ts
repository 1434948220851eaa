// Rights that a program needs now and then, so that a log of a quiet time does not show them.
import { recordsEvent } from '../diagnosis/needed-rights.js';
import { stockNeeds } from '../diagnosis/scheduler-requests.js';
import { everySetup, type Scope } from '../diagnosis/scope.js';
import { ruleResource, SCHEDULER_USER, type AccessRequest } from '../rbac/request.js';
import { releaseNamed } from '../releases/release.js';
import type { Need } from '../setup/needs.js';
import type { Conduct } from './conduct.js';
import { isLease, type Use } from './uses.js';

/** A right that stays though the log does not show it. */
export interface KeptUse extends Use {
  /** Words that follow "kept". */
  readonly why: string;
}

const PURPOSE_WORDS: Record<Need['purpose'], string> = {
  informer: "for a scheduler's caches",
  plugin: 'for its plugins',
  lease: 'for leader election',
  authentication: 'for delegated authentication',
  metrics: 'for delegated authentication',
  binding: 'to bind pods in any namespace',
  events: 'to record events',
  status: 'to say why a pod waits',
  'pod-groups': 'to say why a pod waits',
  preemption: 'for preemption',
  volumes: 'for volume binding',
  devices: 'for resource claims',
  'failed-devices': 'for resource claims',
  'extended-devices': 'for resource claims',
};

/** What the client that makes a request goes on to make, or falls back on. */
export function companionsOf(use: Use, showsWatchStarts: boolean): KeptUse[] {
  const as = (why: string, ...verbs: string[]) => verbs.map((verb) => ({ ...use, verb, why }));
  const { verb, subresource = '', path } = use;
  if (path !== undefined) return [];
  // An informer lists only at its start and after a break. Its watch follows at once, and some logs show that only when it ends.
  if (verb === 'watch' || (verb === 'list' && !showsWatchStarts))
    return as('since an informer lists and watches', 'list', 'watch');
  if (recordsEvent(use)) return as(PURPOSE_WORDS.events, 'create', 'patch').map(withAnyName);
  if (isLease(use) && (verb === 'update' || (verb === 'get' && use.name !== undefined)))
    return [...as(PURPOSE_WORDS.lease, 'get', 'update'), ...as(PURPOSE_WORDS.lease, 'create').map(withAnyName)];
  if (verb === 'get' && use.resource === 'pods' && ['exec', 'attach', 'portforward'].includes(subresource))
    return as('since a stream falls back on it, and newer servers ask for it too', 'create');
  return [];
}

const withAnyName = (use: KeptUse): KeptUse => ({ ...use, name: undefined, onAnyName: true });

/** The needs of the stock scheduler, of the release and with the lease that the log shows. */
function stockNeedsOf({ user, schedulerAgent }: Conduct, rights: readonly AccessRequest[], scope: Scope): Need[] {
  const logged = /^kube-scheduler\/v(1\.\d+)\./.exec(schedulerAgent ?? '')?.[1];
  const release = logged ? releaseNamed(logged, scope.learnt) : scope.release;
  const held = rights.find((right) => isLease(right) && right.name);
  const usual = user === SCHEDULER_USER ? 'kube-system/kube-scheduler' : undefined;
  return stockNeeds(release, scope.certificates, held ? [held.namespace, held.name].join('/') : usual);
}

const keptFor = ({ request, purpose }: Need): KeptUse => ({
  ...request,
  inAnyNamespace: request.namespace === undefined,
  onAnyName: request.name === undefined,
  why: PURPOSE_WORDS[purpose],
});

const bindsPod = (right: AccessRequest) =>
  right.verb === 'create' && !right.group && ['pods/binding', 'bindings'].includes(ruleResource(right));

/** What a user needs if it is a scheduler. That is `known` from its setup in the input, and else `likely` from the stock one. */
export function schedulerUses(
  conduct: Conduct,
  rights: readonly AccessRequest[],
  scopes: readonly Scope[],
): Record<'known' | 'likely', KeptUse[]> {
  const setups = scopes.flatMap(everySetup).filter(({ connection }) => connection.identity?.user === conduct.user);
  const [scope] = scopes;
  if (setups.length || !scope) return { known: setups.flatMap(({ needs }) => needs).map(keptFor), likely: [] };
  const isKubeScheduler = conduct.schedulerAgent !== undefined || conduct.user === SCHEDULER_USER;
  const needs = isKubeScheduler || rights.some(bindsPod) ? stockNeedsOf(conduct, rights, scope) : [];
  const usesClaims = rights.some(({ resource }) => resource === 'resourceclaims');
  // Another program that binds pods has caches of its own.
  const applies = ({ purpose, request }: Need) =>
    isKubeScheduler || (purpose !== 'informer' && (usesClaims || request.group !== 'resource.k8s.io'));
  return { known: [], likely: needs.filter(applies).map(keptFor) };
}
