import { isWritten } from '../core/documents/edit.js';
import type { Field } from '../core/documents/field.js';
import { describePlace } from '../core/documents/locate.js';
import { describeObject, distinct } from '../core/documents/objects.js';
import { didYouMean } from '../core/documents/suggest.js';
import { survey } from '../core/engine/survey.js';
import { SchedkitError } from '../core/errors.js';
import { VERBS } from '../core/rbac/grant.js';
import { nearMiss } from '../core/rbac/near-miss.js';
import type { Binding, RoleRule } from '../core/rbac/objects.js';
import type { Policy } from '../core/rbac/policy.js';
import { authenticated, requestFor, type AccessRequest, type Identity } from '../core/rbac/request.js';
import { readReview } from '../core/rbac/review.js';
import { locationOf } from '../core/report/describe.js';
import type { Location } from '../core/report/report.js';
import { groupedByReason } from '../core/report/summary.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';

export interface Question {
  readonly verb: string;
  /** As kubectl takes it: `deploy`, `pods/NAME`, `leases.coordination.k8s.io`, or a `/path`. */
  readonly resource: string;
  readonly name?: string;
  readonly subresource?: string;
  /** Ask at the cluster scope, and not in `namespace` or `default`. */
  readonly allNamespaces?: boolean;
}

export interface Subject {
  readonly as?: string;
  readonly asGroups?: readonly string[];
}

/** The binding and rule that allow something. What is built in, or in the cluster, has no location. */
export interface AccessPath {
  readonly binding: { readonly name: string } & Partial<Location>;
  readonly role: string;
  /** `role` names the role that has the rule written in it, which differs from the bound one under aggregation. */
  readonly rule: { readonly role: string } & Partial<Location>;
}

export interface Answer {
  readonly allowed: boolean;
  /** The request as the API server would see it. */
  readonly request: AccessRequest;
  readonly reason: string;
  readonly path?: AccessPath;
  readonly nearestMiss?: { readonly kind: string } & Partial<Location>;
  readonly notes: readonly string[];
}

export interface Holder extends AccessPath {
  readonly subject: { readonly kind: string; readonly name: string; readonly namespace?: string };
}

export interface HeldRule
  extends AccessPath, Pick<RoleRule, 'verbs' | 'apiGroups' | 'resources' | 'resourceNames' | 'nonResourceURLs'> {}

const where = (at: Field) => (isWritten(at) ? locationOf(at) : {});
const pathOf = (binding: Binding, rule: RoleRule): AccessPath => ({
  binding: { name: describeObject(binding), ...where(binding.at) },
  role: `${binding.roleKind} ${binding.roleName}`,
  rule: { role: describeObject(rule.role), ...where(rule.at) },
});

async function policiesOf(
  options: SessionOptions,
): Promise<{ policies: Policy[]; notes: string[]; isPartial: boolean }> {
  const session = await openSession(options, 'rbac');
  requireRendered(session);
  const { scopes, gaps } = survey(session, { rbacOnly: true });
  const [broken] = scopes.flatMap((scope) => scope.broken);
  if (broken) throw new SchedkitError('unreadable', `${describePlace(broken.at)}: ${broken.cause}. ${broken.remedy}`);
  const notes = groupedByReason(distinct(gaps)).map((line) => `Not read: ${line}`);
  if (options.paths?.length && !scopes.some(({ inventory }) => inventory.objects.length))
    notes.push('The input has no Kubernetes object, so only the built-in policy was asked.');
  return { policies: scopes.map(({ policy }) => policy), notes, isPartial: session.cluster?.wholeRbac === false };
}

/** The one answer that every cluster in the input gives. */
function agreed<T>(policies: readonly Policy[], ask: (policy: Policy) => T, verdictOf: (answer: T) => unknown): T {
  if (policies.length === 1 && policies[0]) return ask(policies[0]);
  const [answer, other] = distinct(policies.map(ask), (each) => JSON.stringify(verdictOf(each)));
  if (answer !== undefined && other === undefined) return answer;
  throw new SchedkitError(
    'usage',
    'the input describes several clusters or overlays, and their answers differ; give the folder of one',
  );
}

function identityOf({ as, asGroups = [] }: Subject): Identity {
  if (!as && !asGroups.length)
    throw new SchedkitError('usage', 'say who is asking, with --as USER or --as-group GROUP');
  return authenticated(as ?? '', asGroups);
}

function requestOf(question: Question & SessionOptions, policy: Policy, notes: string[]): AccessRequest {
  const { verb, resource: written, subresource, allNamespaces, namespace = 'default' } = question;
  if (written.startsWith('/')) return { verb, group: '', resource: '', path: written };
  const [type = '', name = question.name] = written.split(/\/(.*)/s);
  const { resources } = policy;
  const known = resources.resolve(type);
  const { resource, group } = known ? { resource: known.name, group: known.group } : requestFor(verb, type);
  if (!known && resource !== '*') {
    const mentioned = [...policy.roles.values()]
      .flatMap(({ rules }) => rules)
      .find((rule) => rule.resources.includes(resource) && isWritten(rule.at));
    if (!group || resources.all.some((each) => each.group === group)) {
      const hint =
        mentioned?.apiGroups[0] && !group
          ? ` Did you mean ${resource}.${mentioned.apiGroups[0]}?`
          : didYouMean(
              resource,
              resources.all.map((each) => each.name),
            );
      throw new SchedkitError('usage', `neither Kubernetes nor a CRD in the input has the resource "${type}".${hint}`);
    }
    notes.push(
      `No CRD in the input defines ${type}, so it is taken to be ${allNamespaces ? 'asked at the cluster scope' : 'namespaced'}.`,
    );
  }
  if (name && known?.subresources?.includes(name))
    notes.push(
      `As with kubectl, ${written} is an object named ${name}; for the subresource, use --subresource=${name}.`,
    );
  if (![...VERBS, '*', 'use', 'bind', 'escalate', 'impersonate', 'approve', 'sign', 'attest', 'proxy'].includes(verb))
    notes.push(`"${verb}" is no verb of Kubernetes' own.${didYouMean(verb, VERBS)}`);
  return resources.asSent({
    verb,
    group: resource === '*' && !group ? '*' : group,
    resource,
    subresource,
    name,
    namespace: allNamespaces ? undefined : namespace,
  });
}

/** Whether a user may make a real request, and why. */
export async function canI(options: Question & Subject & SessionOptions): Promise<Answer> {
  const identity = identityOf(options);
  const { policies, notes: read } = await policiesOf(options);
  const ask = (policy: Policy): Answer => {
    const notes = [...read];
    const request = requestOf(options, policy, notes);
    const permit = policy.authorize(identity, request);
    if (permit === 'system:masters')
      return { allowed: true, request, reason: 'Members of system:masters may do anything.', notes };
    if (permit) {
      const { binding, rule } = permit;
      const reason = `${describeObject(binding)} (${describePlace(binding.at)}) gives a rule of ${describeObject(rule.role)} (${describePlace(rule.at)}).`;
      return { allowed: true, request, reason, path: pathOf(binding, rule), notes };
    }
    const miss = nearMiss(policy, identity, request);
    const reason = miss
      ? `${miss.reason} (${describePlace(miss.at)})`
      : 'No binding of this user or its groups has a rule for it.';
    return { allowed: false, request, reason, nearestMiss: miss && { kind: miss.kind, ...where(miss.at) }, notes };
  };
  return agreed(policies, ask, ({ allowed }) => allowed);
}

/** Every rule that a user has in a namespace. */
export async function listAccess(
  options: Subject & Pick<Question, 'allNamespaces'> & SessionOptions,
): Promise<{ rules: HeldRule[]; notes: string[] }> {
  const identity = identityOf(options);
  const { policies, notes } = await policiesOf(options);
  const ask = (policy: Policy) =>
    policy
      .bindingsFor(identity, options.allNamespaces ? undefined : (options.namespace ?? 'default'))
      .flatMap((binding) =>
        policy.rulesOf(binding).map((rule) => {
          const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } = rule;
          return { verbs, apiGroups, resources, resourceNames, nonResourceURLs, ...pathOf(binding, rule) };
        }),
      );
  if (identity.groups.includes('system:masters')) notes.push('Members of system:masters may do anything.');
  return { rules: agreed(policies, ask, (rules) => rules.map(({ verbs, resources }) => [verbs, resources])), notes };
}

/** Who may make a real request, and by which binding. */
export async function whoCan(
  options: Question & SessionOptions,
): Promise<{ request: AccessRequest; holders: Holder[]; notes: string[] }> {
  const { policies, notes: read } = await policiesOf(options);
  const ask = (policy: Policy) => {
    const notes = [...read];
    const request = requestOf(options, policy, notes);
    const holders = policy.permitsFor(request).flatMap(({ binding, rule }) =>
      binding.subjects.map(({ kind, name, namespace }) => ({
        subject: { kind, name, namespace },
        ...pathOf(binding, rule),
      })),
    );
    return { request, holders, notes };
  };
  return agreed(policies, ask, ({ holders }) => holders.map(({ subject }) => subject));
}

/**
 * Reads a policy once, and returns a function that answers a SubjectAccessReview literally, as the API server does.
 * `onNote` hears what was not read. If that is some of a cluster's RBAC, the function throws where it would answer no.
 */
export async function accessReviewer(
  options: SessionOptions & { readonly onNote?: (note: string) => void },
): Promise<(review: unknown) => boolean> {
  const { policies, notes, isPartial } = await policiesOf(options);
  for (const note of notes) options.onNote?.(note);
  return (review) => {
    const read = readReview(review);
    if (typeof read === 'string') throw new SchedkitError('usage', read);
    const allowed = agreed(policies, (policy) => policy.authorize(read.identity, read.request) !== undefined, Boolean);
    if (allowed || !isPartial) return allowed;
    throw new SchedkitError(
      'cluster',
      "the answer is not known, since the cluster's roles and bindings could not all be read",
    );
  };
}
