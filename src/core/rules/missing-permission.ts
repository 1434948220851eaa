import { accountRefusal } from '../diagnosis/accounts.js';
import type { Cause } from '../diagnosis/causes.js';
import { anyOf, denialOf, denialsOf, symptom } from '../diagnosis/failure.js';
import { fixByRules } from '../diagnosis/granting-fix.js';
import { deniedError, nearMissWording, withGrant } from '../diagnosis/grants.js';
import { lacksOf, ownBindings, rightsAssumed, type Lack } from '../diagnosis/rights.js';
import { eachSetup, type CauseWording, type Fault, type Rule } from '../diagnosis/rule.js';
import { failedScrapeWithout } from '../diagnosis/scraped.js';
import type { Scope } from '../diagnosis/scope.js';
import { isWritten } from '../documents/edit.js';
import { keyOfPlace, type Place } from '../documents/locate.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { AUTHENTICATION_READER, isGrantable, readsAuthentication } from '../rbac/grant.js';
import type { NearMiss } from '../rbac/near-miss.js';
import { isBuiltIn, type Binding } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { repair } from '../rbac/repair.js';
import {
  describeRequests,
  describeTarget,
  isSameAction,
  ruleResource,
  serviceAccountOf,
  type AccessRequest,
  type Identity,
} from '../rbac/request.js';
import { CONSEQUENCES } from '../setup/needs.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming } from '../statement.js';
import { clusterScopedResourceInRole } from './cluster-scoped-resource-in-role.js';
import { unknownResource } from './unknown-resource.js';
import { unknownVerb } from './unknown-verb.js';
import { unmatchedResourceName } from './unmatched-resource-name.js';
import { wrongApiGroup } from './wrong-api-group.js';

const requestsOf = (lacks: readonly Lack[]) => lacks.map(({ request }) => request);
const READER = `In kube-system, bind the built-in Role ${AUTHENTICATION_READER} to it.`;

function describeLacks(blocking: readonly Lack[], others: readonly Lack[]): string {
  const consequences = listed([...new Set(others.flatMap(({ purpose }) => CONSEQUENCES[purpose] ?? []))]);
  const rest = `${describeRequests(requestsOf(others))}, without which ${consequences}`;
  if (!blocking.length) return `can bind pods, but lacks: ${rest}.`;
  return `will bind no pod, since it lacks: ${describeRequests(requestsOf(blocking))}.${others.length ? ` It also lacks: ${rest}.` : ''}`;
}

function remedyFor(requests: readonly AccessRequest[], bound: boolean): string {
  const grant = bound
    ? 'Add rules for these: cluster-wide ones to a ClusterRole that a ClusterRoleBinding gives it, and those in a namespace to a Role there.'
    : 'Grant these, or bind the built-in ClusterRoles system:kube-scheduler and system:volume-scheduler and grant the rest. If its bindings exist elsewhere, add them to the input or use --live.';
  if (requests.every(readsAuthentication)) return READER;
  return requests.some(readsAuthentication) ? `${grant} ${READER}` : grant;
}

/** A lack that rests on where an object without a namespace lands assumes that too. */
function withNamespaceAssumed(lack: Lack, scope: Scope): Lack {
  const { miss, assumes } = lack;
  return miss?.kind === 'other-namespace'
    ? { ...lack, assumes: [...assumes, ...scope.namespaceAssumed(miss.binding.at)] }
    : lack;
}

/** The rule that comes closest, or else the identity's own role, its binding, or its account. */
function placeOf(
  closest: NearMiss | undefined,
  bindings: readonly Binding[],
  policy: Policy,
  { launch }: SchedulerSetup,
): Place {
  const role = bindings
    .map((binding) => policy.roleOf(binding))
    .find((each) => each?.kind === 'ClusterRole' && !isBuiltIn(each));
  return closest?.at ?? role?.at.get('rules') ?? bindings[0]?.at.get('roleRef') ?? launch.account?.at ?? launch.at;
}

/** One fault for `lacks`. `aside` are further lacks that are only mentioned, since they are less certain. */
function lackFault(
  lacks: readonly Lack[],
  aside: readonly Lack[],
  identity: Identity,
  setup: SchedulerSetup,
  scope: Scope,
): Fault {
  const { user } = identity;
  const { launch, release, releaseChoice } = setup;
  const policy = scope.policyFor(setup);
  const [blocking, others] = [lacks.filter(({ blocks }) => blocks), lacks.filter(({ blocks }) => !blocks)];
  const misses = distinct(
    [...blocking, ...others].flatMap(({ miss }) => miss ?? []),
    ({ at }) => keyOfPlace(at),
  );
  const closest = (blocking.length ? blocking : others)
    .map(({ miss }) => miss)
    .find((miss) => miss && isWritten(miss.at));
  const bindings = ownBindings(policy, user);
  const requests = requestsOf(lacks);
  const all = requestsOf([...lacks, ...aside]);
  const grantable = requests.filter((request) => isGrantable(identity, request));
  const beside = launch.pod && !launch.pod.workload.staticPod ? launch.pod.workload.object.field : undefined;
  const fix = bindings.every((binding) => policy.roleOf(binding))
    ? fixByRules(new Map([[user, repair(policy, identity, grantable, beside)]]))
    : undefined;
  const sentences = [
    `As ${user} this ${releaseChoice.assumption ? '' : `${release.name} `}scheduler ${describeLacks(blocking, others)}`,
    closest?.reason,
    aside.length ? `It may lack more: ${describeRequests(requestsOf(aside))}.` : undefined,
  ];
  return {
    code: blocking.length ? 'blocks-scheduling' : 'degrades-scheduling',
    args: { user, requests: requests.map((request) => `${request.verb} ${describeTarget(request)}`).sort() },
    severity: blocking.length ? 'error' : 'warning',
    at: placeOf(closest, bindings, policy, setup),
    message: sentences.filter(Boolean).join(' '),
    remedy: remedyFor(requests, bindings.length > 0 || !serviceAccountOf(user)),
    assumes: [
      ...assuming(launch, 'launcher'),
      ...rightsAssumed(scope, policy, user),
      ...lacks.flatMap(({ assumes }) => assumes),
    ],
    chain: misses
      .filter(({ at }) => keyOfPlace(at) !== keyOfPlace(closest?.at))
      .slice(0, 5)
      .map(({ at, reason }) => ({ at, text: reason })),
    fix: fix && { ...fix, isKnownNeed: true },
    predicts: anyOf(
      denialsOf(user, (denied) => all.some((request) => isSameAction(request, denied))),
      ...all.map((request) => symptom('inner-right', `${ruleResource(request)} ${request.verb}`)),
      ...all.map(failedScrapeWithout),
    ),
  };
}

/** What is certain is kept apart from what rests on an assumption, so that it stays an error and keeps its fix. */
function judge(lacks: readonly Lack[], identity: Identity, setup: SchedulerSetup, scope: Scope): Fault[] {
  const [certain, assumed] = [
    lacks.filter(({ assumes }) => !assumes.length),
    lacks.filter(({ assumes }) => assumes.length),
  ];
  if (certain.some(({ blocks }) => blocks)) return [lackFault(certain, assumed, identity, setup, scope)];
  return [certain, assumed].flatMap((some) => (some.length ? lackFault(some, [], identity, setup, scope) : []));
}

/** What the shape of the requests makes likely. With the user's roles in the input, no such role is there to blame. */
function hintsOn({ denials, identity, scope, inInput }: Cause): string[] {
  const requests = denials.map(({ request }) => request);
  const [authorizer] = denials.flatMap((denial) => denial.authorizer ?? []);
  const clusterWide = requests.filter(({ namespace }) => !namespace);
  const scoped = clusterWide.some(
    ({ group, resource }) => scope.policy.resources.find(group, resource)?.namespaced === false,
  );
  const subresource = inInput ? undefined : requests.find((request) => request.subresource);
  const hints = [
    authorizer && `${authorizer} was asked too, and does not allow it either.`,
    requests.some((request) => scope.policy.authorize(identity, request)) &&
      'The built-in roles allow some of this, so either the API server had only just started and the log ends too soon to show it passing, or those roles are changed or of an older release.',
    clusterWide.length > 0 &&
      `${scoped ? 'The resource is cluster-scoped' : 'The request is cluster-wide'}, so only a ClusterRole bound by a ClusterRoleBinding can allow it${inInput ? '' : '; a Role or RoleBinding for it has no effect'}.`,
    subresource && `A rule for ${subresource.resource} does not cover ${ruleResource(subresource)}.`,
  ];
  return hints.filter((hint) => typeof hint === 'string');
}

/** What the input says of a denied user. */
function standingOf({ identity, inInput, scope }: Cause): string {
  if (inInput) return 'No rule in the input allows it.';
  const name = serviceAccountOf(identity.user)?.name;
  const namesake = scope.workloads.find(({ account }) => account === name);
  if (namesake)
    return `In the input, ${describeObject(namesake.object)} runs as that account in ${namesake.namespace}. So either it was installed in another namespace than its bindings name, or the log is from another installation.`;
  if (scope.inventory.objects.length) return 'Nothing in the input runs as this user or binds it.';
  return 'The log alone cannot tell a missing rule from a binding whose subject has the wrong namespace, or a rule with the wrong API group; pass the manifests too.';
}

function fromLog(cause: Cause): ReturnType<CauseWording> {
  const { identity, scope, denials, isScheduler } = cause;
  const at = ownBindings(scope.policy, identity.user)[0]?.at.get('roleRef') ?? scope.runAs(identity.user)[0]?.accountAt;
  if (denials.every(({ request }) => readsAuthentication(request))) {
    const effect = `${isScheduler ? 'Pods are still bound, but client' : 'Client'} certificates are not accepted on its own port.`;
    return { ...deniedError(cause, effect), ...withGrant(cause, READER), at, severity: 'warning' };
  }
  const explanation = [...hintsOn(cause), standingOf(cause)].join(' ');
  return {
    ...deniedError(cause, explanation),
    ...withGrant(cause, 'If that is the identity it should have, grant it these.'),
    at,
  };
}

const addRule = nearMissWording('Allow these in that role.');

function addVerb(cause: Cause): ReturnType<CauseWording> {
  const opensSocket = cause.denials.some(
    ({ request: { verb, subresource = '' } }) =>
      verb === 'get' && ['exec', 'attach', 'portforward'].includes(subresource),
  );
  const hint = opensSocket ? ' A client that opens a WebSocket asks with get, where others ask with create.' : '';
  return nearMissWording(`Allow these in that role.${hint}`)(cause);
}

export const missingPermission = {
  name: 'missing-permission',
  summary: 'An identity lacks a right that it needs',
  about:
    "The requests of this release and config (informers, binding, events, its lease by name, delegated authentication, known plugins) are put to an RBAC authorizer with the built-in policy. It is an error when something blocks scheduling and the identity's bindings are in the input; otherwise it is a warning. Where no release is stated, only a right that every possible release needs gives an error or a fix.",
  supersedes: [clusterScopedResourceInRole, wrongApiGroup, unknownResource, unknownVerb, unmatchedResourceName],
  check: eachSetup((setup, scope, isExplained) => {
    const { identity, source, kubeconfig } = setup.connection;
    const what = `the identity and permissions of ${setup.launch.name}`;
    if (source === 'unknown' && setup.configKnown && (kubeconfig ?? !setup.launch.bare)) {
      const unfound = kubeconfig?.lookup?.state === 'found' ? undefined : kubeconfig?.lookup?.why;
      return [{ code: 'identity', what, why: unfound ?? `${kubeconfig?.path ?? 'the input'} does not show who it is` }];
    }
    const workload = setup.launch.pod?.workload;
    if (!identity || (workload && isExplained(accountRefusal(workload)))) return [];
    const lacks = lacksOf(setup, scope).filter(({ request }) => !isExplained(denialOf(identity.user, request)));
    const election = {
      code: 'placeholder',
      what: `the leader election of ${setup.launch.name}`,
      why: 'a placeholder may change it',
    };
    return [
      ...judge(
        lacks.map((lack) => withNamespaceAssumed(lack, scope)),
        identity,
        setup,
        scope,
      ),
      ...(setup.electionKnown || setup.loaded?.partial ? [] : [election]),
    ];
  }),
  causes: {
    'no-rule': fromLog,
    verb: addVerb,
    subresource: addRule,
    'resource-name': addRule,
    spelling: addRule,
    'other-namespace': nearMissWording('Bind a role in that namespace too.'),
    'all-namespaces': nearMissWording(
      'Use a ClusterRole and a ClusterRoleBinding, or tell the program to watch only its own namespace.',
    ),
  },
  signals: {
    'inner-right': ({ subject }) => {
      const [resource = '', ...verbs] = subject.split(/;? /).filter((word, index) => !index || !word.includes('/'));
      const isBinding = resource === 'resourceclaims/binding';
      return {
        message: `A write to a claim's status was refused for lack of ${distinct(verbs).join(' or ')} on ${resource}. From Kubernetes 1.36 the API server demands that beside the right to write the status, and this line names no user.${isBinding ? ' A pod with a resource claim stays pending.' : ''}`,
        remedy: isBinding
          ? 'Allow update and patch on resourceclaims/binding (resource.k8s.io) in the ClusterRole of the program that wrote this log. The check is cluster-wide, so a Role has no effect.'
          : `Allow that on ${resource} (resource.k8s.io) in the role of the program that wrote this log, with the driver's name in resourceNames.`,
      };
    },
    'watch-refused': ({ subject }) => ({
      message: `"unknown (get ${subject})" is how older clients report a refused watch. Likely its role has list on ${subject}, but not watch.`,
      remedy: `Add the verb watch on ${subject}.`,
    }),
  },
} satisfies Rule;
