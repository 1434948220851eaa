import { groupBy } from '../documents/objects.js';
import type { Denial, LogEvent, LogSummary } from '../logs/events.js';
import { nearMiss, type MissKind, type NearMiss } from '../rbac/near-miss.js';
import { isBuiltIn } from '../rbac/objects.js';
import { ANONYMOUS, authenticated, SCHEDULER_USER, serviceAccountOf, type Identity } from '../rbac/request.js';
import { ownBindings } from './access.js';
import type { Scope } from './scope.js';

export type CauseKind =
  | MissKind
  | 'startup'
  | 'anonymous'
  | 'default-account'
  | 'default-scheduler'
  | 'node'
  | 'allowed-by-input'
  | 'no-rule';

/** The denials of one user that have one cause. */
export interface Cause {
  readonly kind: CauseKind;
  readonly identity: Identity;
  readonly denials: readonly Denial[];
  readonly miss?: NearMiss;
  readonly isScheduler: boolean;
  /** The input runs or binds this user, so it can be edited for it. */
  readonly inInput: boolean;
  readonly context: Scope;
  readonly log: LogSummary;
}

/** Of the usual controllers, only a scheduler lists several of these. */
const TYPICAL = new Set([
  'csinodes',
  'csidrivers',
  'csistoragecapacities',
  'poddisruptionbudgets',
  'replicationcontrollers',
  'storageclasses',
]);
/** An informer retries at least this often, so a longer silence means that it succeeded. */
const SILENCE_MS = 120_000;

function looksLikeScheduler(
  user: string,
  denials: readonly Denial[],
  { facts, events }: LogSummary,
  { setups }: Scope,
): boolean {
  if (user === SCHEDULER_USER || denials.some(({ fromScheduler }) => fromScheduler)) return true;
  if (setups.some(({ connection }) => connection.identity?.user === user)) return true;
  if (facts.isScheduler && events.every((event) => event.kind !== 'denial' || event.user === user)) return true;
  const resources = new Set(denials.map(({ request }) => request.resource));
  const typical = [...resources].filter((resource) => TYPICAL.has(resource)).length;
  const named = /(?<!de)scheduler/.test(serviceAccountOf(user)?.name ?? user);
  return (
    denials.some(({ request }) => request.subresource === 'binding') ||
    (resources.has('csistoragecapacities') && typical > 2) ||
    (named && (typical > 0 || resources.has('resourceslices') || (resources.has('pods') && resources.has('nodes'))))
  );
}

/** Whether a failure that a client retries is followed by proof that the retry worked. */
export function endedByItself({ last }: LogEvent, { facts }: LogSummary): boolean {
  return (facts.working?.line ?? 0) > last.line;
}

function endedAtStartup(
  denial: Denial,
  all: readonly Denial[],
  isScheduler: boolean,
  log: LogSummary,
  { policy }: Scope,
): boolean {
  const { user, groups, request, last } = denial;
  if (denial.laterAllowed) return true;
  const permit = policy.authorize(authenticated(user, groups), request);
  const builtIn = permit !== undefined && permit !== 'system:masters' && isBuiltIn(permit.binding);
  // A scheduler takes its lease only once its informers have filled their caches.
  const awaited =
    request.resource === 'leases' || (['list', 'watch'].includes(request.verb) && request.resource !== 'configmaps');
  if (((isScheduler && awaited) || builtIn || request.resource === 'leases') && endedByItself(denial, log)) return true;
  if (!builtIn) return false;
  // At boot everything is denied, so a later success shows that the built-in roles have arrived.
  const everything = all.some((other) => ['pods', 'nodes', 'configmaps'].includes(other.request.resource));
  const { success, end } = log.facts;
  return (
    (everything && (success?.line ?? 0) > last.line) || (awaited && (end.ms ?? NaN) - (last.ms ?? NaN) > SILENCE_MS)
  );
}

function classify(
  denial: Denial,
  identity: Identity,
  isScheduler: boolean,
  inInput: boolean,
  { policy }: Scope,
): Pick<Cause, 'kind' | 'miss'> {
  const { user, request } = denial;
  if (user === ANONYMOUS || identity.groups.includes('system:unauthenticated')) return { kind: 'anonymous' };
  if (user.startsWith('system:node:')) return { kind: 'node' };
  if (serviceAccountOf(user)?.name === 'default' && !ownBindings(policy, user).length)
    return { kind: isScheduler ? 'default-scheduler' : 'default-account' };
  const permit = policy.authorize(identity, request);
  if (permit && permit !== 'system:masters' && !isBuiltIn(permit.binding)) return { kind: 'allowed-by-input' };
  const miss = nearMiss(policy, identity, request);
  if (miss && (inInput || !isBuiltIn(miss.binding))) return { kind: miss.kind, miss };
  return { kind: denial.missingRoles?.length ? 'dangling' : 'no-rule' };
}

function knows({ policy, runAs, inventory }: Scope, user: string): boolean {
  const { namespace = '', name = '' } = serviceAccountOf(user) ?? {};
  return (
    runAs(user).length > 0 ||
    ownBindings(policy, user).length > 0 ||
    inventory
      .named('ServiceAccount', name)
      .some((account) => (account.namespace ?? policy.options.namespace) === namespace)
  );
}

/** Groups denials by user and cause. Each user is judged in the first context that knows it. */
export function causesOf(log: LogSummary, contexts: readonly Scope[]): Cause[] {
  const denials = log.events.filter((event) => event.kind === 'denial');
  return [...groupBy(denials, ({ user }) => user)].flatMap(([user, own]) => {
    const context = contexts.find((each) => knows(each, user)) ?? contexts[0];
    if (!context) return [];
    const identity = authenticated(user, own[0]?.groups);
    const [isScheduler, inInput] = [looksLikeScheduler(user, own, log, context), knows(context, user)];
    const judged = own.map((denial) => ({
      denial,
      ...(endedAtStartup(denial, own, isScheduler, log, context)
        ? { kind: 'startup' as const }
        : classify(denial, identity, isScheduler, inInput, context)),
    }));
    // What one edit to the user's rules mends is one cause; each wrong binding is one of its own.
    const keyOf = ({ kind, miss }: (typeof judged)[number]) =>
      ['verb', 'subresource', 'resource-name', 'spelling', 'no-rule'].includes(kind)
        ? ''
        : `${kind} ${miss?.binding.namespace ?? ''} ${miss?.binding.name ?? ''}`;
    return [...groupBy(judged, keyOf).values()].flatMap((same) => {
      const lead = same.find(({ miss }) => miss) ?? same[0];
      return lead
        ? {
            kind: lead.kind,
            miss: lead.miss,
            identity,
            denials: same.map(({ denial }) => denial),
            isScheduler,
            inInput,
            context,
            log,
          }
        : [];
    });
  });
}
