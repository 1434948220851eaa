import {
  hasWrongAccount,
  ignoresKubeconfigFlag,
  lacksOf,
  ownBindings,
  rightsInSight,
  wouldAllow,
  type Lack,
} from '../diagnosis/access.js';
import type { Cause } from '../diagnosis/causes.js';
import { describeDenials, grantFor, nearMissFault } from '../diagnosis/grants.js';
import { eachSetup, errorIf, fixOf, listed, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { AUTHENTICATION_READER, isGrantable, readsAuthentication } from '../rbac/grant.js';
import { isBuiltIn } from '../rbac/objects.js';
import { isWritten, repairEdits } from '../rbac/repair.js';
import {
  ANONYMOUS,
  describeRequests,
  ruleResource,
  serviceAccountOf,
  type AccessRequest,
  type Identity,
} from '../rbac/request.js';
import { CONSEQUENCES } from '../setup/needs.js';
import { hasMisplacedKubeconfig, takesDefaultLease, type SchedulerSetup } from '../setup/setup.js';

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

function judge(setup: SchedulerSetup, identity: Identity, context: Scope): Fault[] {
  const { user } = identity;
  const policy = context.policyFor(setup);
  // Another rule reports each of these causes; and a right to the default lease is no way to a lease of one's own.
  const lacks = lacksOf(setup, context).filter(
    ({ miss, request, purpose }) =>
      !['subject-namespace', 'subject-kind', 'refused'].includes(miss?.kind ?? '') &&
      !wouldAllow(policy, user, request) &&
      !(purpose === 'lease' && takesDefaultLease(setup)),
  );
  if (!lacks.length) return [];
  const [blocking, others] = [lacks.filter(({ blocks }) => blocks), lacks.filter(({ blocks }) => !blocks)];
  const inSight = rightsInSight(context, policy, user) && !setup.launch.bare;
  const certain = inSight && setup.release.described && blocking.some((lack) => lack.certain);
  const misses = new Map([...blocking, ...others].flatMap(({ miss }) => (miss ? [[miss.reason, miss] as const] : [])));
  const [closest] = (blocking.length ? blocking : others).flatMap(({ miss }) =>
    miss && isWritten(miss.at) ? miss : [],
  );
  const bindings = ownBindings(policy, user);
  const role = bindings
    .map((binding) => policy.roleOf(binding))
    .find((each) => each?.kind === 'ClusterRole' && !isBuiltIn(each));
  const requests = requestsOf(lacks);
  const grantable = requests.filter((request) => isGrantable(identity, request));
  const beside = setup.launch.pod?.workload.isStatic === false ? setup.launch.pod.workload.object.field : undefined;
  const dangling = bindings.some((binding) => !policy.roleOf(binding));
  return [
    {
      severity: errorIf(certain),
      at:
        closest?.at ??
        role?.at.get('rules') ??
        bindings[0]?.at.get('roleRef') ??
        setup.launch.account?.at ??
        setup.launch.at,
      message: `${inSight ? 'As' : 'Unless the cluster grants more than the input shows, as'} ${user} this ${setup.release.name} scheduler ${describeLacks(blocking, others)}${closest ? ` ${closest.reason}` : ''}`,
      remedy: remedyFor(requests, bindings.length > 0 || !serviceAccountOf(user)),
      chain: [...misses.values()]
        .filter((miss) => miss !== closest && miss.reason !== closest?.reason)
        .slice(0, 5)
        .map(({ at, reason }) => ({ at, text: reason })),
      fix:
        dangling || context.rbac === 'partial'
          ? undefined
          : fixOf(`Grant ${describeRequests(grantable)}.`, repairEdits(policy, identity, grantable, beside), true),
      explains: (denial) =>
        denial.user === user &&
        requests.some(
          (each) => each.group === denial.request.group && ruleResource(each) === ruleResource(denial.request),
        ),
    },
  ];
}

/** With no rule in sight, what the shape of the requests makes likely. */
function likelyCause({ denials, identity, context }: Cause): string {
  const requests = denials.map(({ request }) => request);
  const [authorizer] = denials.flatMap((denial) => denial.authorizer ?? []);
  const clusterWide = requests.filter(({ namespace }) => !namespace);
  const scoped = clusterWide.some(
    ({ group, resource }) => context.policy.resources.find(group, resource)?.namespaced === false,
  );
  const subresource = requests.find((request) => request.subresource);
  const hints = [
    authorizer && `${authorizer} was asked too, and does not allow it either.`,
    requests.some((request) => context.policy.authorize(identity, request)) &&
      'The built-in roles allow some of this, so either the API server had only just started and the log ends too soon to show it passing, or those roles are changed or of an older release.',
    clusterWide.length > 0 &&
      `${scoped ? 'The resource is cluster-scoped' : 'The request is cluster-wide'}, so only a ClusterRole bound by a ClusterRoleBinding can allow it; a Role or RoleBinding for it has no effect.`,
    subresource && `A rule for ${subresource.resource} does not cover ${ruleResource(subresource)}.`,
  ];
  return hints.flatMap((hint) => (hint ? ` ${hint}` : [])).join('');
}

function fromLog(cause: Cause): Fault {
  const { identity, inInput, context, denials, isScheduler } = cause;
  const { remark, ...grant } = grantFor(cause);
  const onlyLookup = denials.every(({ request }) => readsAuthentication(request));
  const doubt = inInput
    ? ' No rule in the input allows it.'
    : ' The log alone cannot tell a missing rule from a binding whose subject has the wrong namespace, or a rule with the wrong API group; pass the manifests too.';
  return {
    severity: errorIf(!onlyLookup),
    at: ownBindings(context.policy, identity.user)[0]?.at.get('roleRef') ?? context.runAs(identity.user)[0]?.accountAt,
    message: `${identity.user} is denied: ${describeDenials(cause)}.${onlyLookup ? ` ${isScheduler ? 'Pods are still bound, but client' : 'Client'} certificates are not accepted on its own port.` : likelyCause(cause) + doubt}`,
    remedy: onlyLookup ? READER : `If that is the identity it should have, grant it these.${remark}`,
    ...grant,
  };
}

const addRule = (cause: Cause) => nearMissFault(cause, 'Allow these in that role.');

export const missingPermission: Rule = {
  name: 'missing-permission',
  summary: 'An identity lacks a right that it needs',
  about:
    "The requests of this release and config (informers, binding, events, its lease by name, delegated authentication, known plugins) are put to an RBAC authorizer with the built-in policy. All that is missing is one finding. It is an error when something blocks scheduling and the identity's bindings are in the input; otherwise a warning.",
  check: eachSetup((setup, context) => {
    const { identity, source, kubeconfig } = setup.connection;
    if (source === 'unknown' && kubeconfig && !hasMisplacedKubeconfig(setup)) {
      const why =
        kubeconfig.lookup && kubeconfig.lookup.state !== 'found'
          ? kubeconfig.lookup.why
          : `${kubeconfig.path} does not show who it is`;
      context.skip({ what: `the identity and permissions of ${setup.launch.name}`, why });
    }
    const misled = ignoresKubeconfigFlag(setup) && !ownBindings(context.policy, identity?.user ?? '').length;
    if (!identity || identity.user === ANONYMOUS || misled || hasWrongAccount(setup, context)) return [];
    return judge(setup, identity, context);
  }),
  causes: {
    'no-rule': fromLog,
    verb: addRule,
    subresource: addRule,
    'resource-name': addRule,
    spelling: addRule,
    'other-namespace': (cause) => nearMissFault(cause, 'Bind a role in that namespace too.'),
    'all-namespaces': (cause) =>
      nearMissFault(
        cause,
        'Use a ClusterRole and a ClusterRoleBinding, or tell the program to watch only its own namespace.',
      ),
  },
  signals: {
    'watch-refused': ({ subject }) => ({
      severity: 'error',
      message: `"unknown (get ${subject})" is how older clients report a refused watch. Likely its role has list on ${subject}, but not watch.`,
      remedy: `Add the verb watch on ${subject}.`,
    }),
  },
};
