import { allowsSome, meantRulesOf, ownWords } from '../diagnosis/controllers.js';
import { crdLacks, type CrdLack } from '../diagnosis/crd-lacks.js';
import { denialOf } from '../diagnosis/failure.js';
import { rightsAssumed } from '../diagnosis/rights.js';
import type { Fault, IsExplained, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { isWritten } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import { listed, listedFew } from '../documents/suggest.js';
import { requestFor, type AccessRequest } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';

function crdFault(lead: CrdLack, lacks: readonly CrdLack[], { policy }: Scope): Fault {
  const { code, workload, rule, spec } = lead;
  const { user } = workload;
  const resources = lacks.map(({ resource }) => resource.name);
  const verbs = distinct(lacks.flatMap(({ requests }) => requests.map(({ verb }) => verb)));
  const [who, what] = [describeObject(workload.object), listedFew(resources)];
  const defined = spec.get('names', 'plural');
  const fault = {
    code,
    args: { user, resources },
    severity: 'warning',
    at: rule?.at.get('resources') ?? defined,
  } as const;
  if (code === 'crd-not-watched')
    return {
      ...fault,
      message: `${who} has a controller's rights to the status or the finalizers of ${what}, but may not ${verbs.join(' or ')} the objects, so its cache would never fill.`,
      remedy: `Allow get, list and watch on ${what}.`,
    };
  if (code === 'status-not-written')
    return {
      ...fault,
      message: `${who} has a controller's right to the finalizers of ${what}, but nothing in the input may write the status, which is a subresource of its own.`,
      remedy: `Allow update and patch on ${listedFew(resources.map((name) => `${name}/status`))}, if the controller reports a status.`,
    };
  if (code === 'status-not-served')
    return {
      ...fault,
      at: defined,
      message: `${who} may write the status of ${what}, but the CustomResourceDefinition has a status without that subresource, so such a request gets "not found".`,
      remedy:
        'Add subresources: {status: {}} to its versions, which is the marker +kubebuilder:subresource:status. If the controller updates the whole object, remove the right.',
      chain: rule && [{ at: rule.at.get('resources'), text: 'the right to the status' }],
    };
  const [binding] = rule ? policy.bindingsTo(rule.role) : [];
  const message = `${who} ships with the CustomResourceDefinition of ${what}, for which neither it nor any other account of the input has a right.`;
  const { name, group } = lead.resource;
  const misgrouped = meantRulesOf(policy, user).find(
    (own) => own.resources.includes(name) && !own.apiGroups.some((each) => policy.resources.find(each, name)),
  );
  if (!rule && misgrouped)
    return {
      ...fault,
      at: misgrouped.at.get('apiGroups'),
      message: `${message} ${describeObject(misgrouped.role)} lists ${name} under another group.`,
      remedy: `List ${name} under ${JSON.stringify(group)}.`,
      chain: [{ at: spec.get('group'), text: 'the group of the CustomResourceDefinition' }],
    };
  if (!rule)
    return {
      ...fault,
      // Beside CRDs that are served, one may be for a controller that is still to be written.
      severity: lacks.length < lead.shipped ? 'info' : 'warning',
      at: defined,
      message,
      remedy: `Allow ${user} to get, list and watch ${what}, if it is their controller. With kubebuilder, add the RBAC markers and run make manifests.`,
    };
  const subjects = binding?.at.get('subjects');
  return {
    ...fault,
    at: subjects?.items[0] ?? subjects ?? rule.role.at.get('metadata', 'name'),
    message: `${message} ${describeObject(rule.role)} has a controller's rights to ${name}, but ${binding ? `${describeObject(binding)} names no account of the input` : 'nothing binds it'}.`,
    remedy: `Bind ${describeObject(rule.role)} to the ServiceAccount ${workload.account} in ${workload.namespace}.`,
    chain: [{ at: defined, text: 'the CustomResourceDefinition' }],
  };
}

/** Whether a workload is sure to be denied all of some requests, for no reason that another finding gives. */
function isDenied(workload: Workload, requests: readonly AccessRequest[], scope: Scope, isExplained: IsExplained) {
  const { user, namespace, staticPod, spec } = workload;
  const rules = meantRulesOf(scope.policy, user);
  return (
    !staticPod &&
    isWritten(spec) &&
    !requests.some((request) => rules.some((rule) => allowsSome(rule, request))) &&
    !rightsAssumed(scope, scope.policy, user).length &&
    !requests.some((request) => isExplained(denialOf(user, { ...request, namespace })))
  );
}

function crdFaults(scope: Scope, isExplained: IsExplained): Fault[] {
  // An operator that may make any role can give the rights to a workload that it starts.
  const escalation = requestFor('escalate', 'roles.rbac.authorization.k8s.io');
  const delegates = ({ code, rule, workload }: CrdLack) =>
    code === 'crd-unreachable' &&
    !rule &&
    meantRulesOf(scope.policy, workload.user).some((own) => allowsSome(own, escalation));
  const denied = crdLacks(scope).filter(
    (lack) => !delegates(lack) && isDenied(lack.workload, lack.requests, scope, isExplained),
  );
  return [...groupBy(denied, ({ code, workload }) => `${code} ${workload.user}`).values()].flatMap((same) => {
    const lead = same.find(({ rule }) => rule) ?? same[0];
    return lead ? crdFault(lead, same, scope) : [];
  });
}

const REVIEWS = ['tokenreviews.authentication.k8s.io', 'subjectaccessreviews.authorization.k8s.io'];

/** What makes a container ask the API server who reads its metrics: kube-rbac-proxy, or the flags of kubebuilder's scaffold. */
function reviewsAt(container: Field): Field | undefined {
  const words = ownWords([container]);
  const find = (pattern: RegExp) => words.find(({ text }) => pattern.test(text ?? ''));
  if (container.get('image').text?.includes('kube-rbac-proxy'))
    return find(/^--(client-ca-file|oidc-issuer|config-file|ignore-paths)/) ? undefined : find(/^--upstream/);
  return find(/^--metrics-secure=false/) || !find(/^--health-probe-bind-address/)
    ? undefined
    : find(/^--metrics-bind-address=[\d.]*:8443$/);
}

function metricsFaults(workload: Workload, scope: Scope, isExplained: IsExplained): Fault[] {
  const { spec, user, object } = workload;
  const at = spec.get('containers').items.map(reviewsAt).find(Boolean);
  const lacking = at
    ? REVIEWS.filter((each) => isDenied(workload, [requestFor('create', each)], scope, isExplained))
    : [];
  if (!lacking.length) return [];
  return [
    {
      code: 'no-reviews',
      args: { user, resources: lacking },
      severity: 'warning',
      at,
      message: `${describeObject(object)} serves its metrics in the way that checks who asks, but ${user} may not create ${listed(lacking)}, so every scrape would fail.`,
      remedy: 'Bind the built-in ClusterRole system:auth-delegator to the account with a ClusterRoleBinding.',
    },
  ];
}

export const controllerPermission = {
  name: 'controller-permission',
  summary: 'A controller lacks a right that its own manifests call for',
  about:
    "A controller's needs are in its code, so this is at most a warning, and has no fix. It is reported for a workload that turns leader election on and ships in one file, chart or kustomization with a CRD: if no account has a right to that CRD, which is only a note beside CRDs that are served, or if the workload has rights to its status or finalizers, while no account may list and watch it or write its status, or the CRD does not serve that status. It is also reported if metrics are served through kube-rbac-proxy, or on kubebuilder's port 8443, without the right to create token and access reviews.",
  check: (scope, isExplained) => [
    ...crdFaults(scope, isExplained),
    ...scope.workloads.flatMap((workload) => metricsFaults(workload, scope, isExplained)),
  ],
} satisfies Rule;
