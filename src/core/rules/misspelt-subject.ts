import { accountsOf, type Account } from '../diagnosis/accounts.js';
import { denialsOf, type Prediction } from '../diagnosis/failure.js';
import { fixByBindings } from '../diagnosis/granting-fix.js';
import { ownBindings } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { togetherAssumed, type Scope } from '../diagnosis/scope.js';
import { isWritten, type Edit } from '../documents/edit.js';
import { describeObject, distinct } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { distance } from '../documents/suggest.js';
import { subjectFor } from '../rbac/grant.js';
import { ruleAllows } from '../rbac/matching.js';
import type { Binding, BindingSubject } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { serviceAccountUser } from '../rbac/request.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { missingPermission } from './missing-permission.js';

const ACCOUNTS = 'system:serviceaccounts';

const deniedThrough = (binding: Binding, user: string, policy: Policy): Prediction =>
  denialsOf(
    user,
    (request) =>
      [undefined, request.namespace].includes(binding.namespace) &&
      policy.rulesOf(binding).some((rule) => ruleAllows(rule, request)),
  );

const hasRole = (user: string, { roleKind, roleName, namespace }: Binding, policy: Policy) =>
  ownBindings(policy, user).some(
    (other) =>
      other.roleKind === roleKind && other.roleName === roleName && [undefined, namespace].includes(other.namespace),
  );

function nearAccount(binding: Binding, subject: BindingSubject, scope: Scope): Fault[] {
  const { inventory, policy, runAs } = scope;
  const { name, namespace = '', user = '', at } = subject;
  if (name === 'default' || runAs(user).length || inventory.find('ServiceAccount', namespace, name)) return [];
  const accounts = accountsOf(scope);
  // kustomize moves a subject only with the account that it names, so the namespace may be the one from before.
  const candidates = [...accounts.near(namespace, name), ...accounts.renamed(binding.at, name)];
  const isInUse = (each: Account) => each.name !== name && runAs(each.user).some(({ staticPod }) => !staticPod);
  const [meant, rival] = distinct(candidates.filter(isInUse), (each) => each.user);
  const [workload] = runAs(meant?.user ?? '');
  if (!meant || !workload || rival || hasRole(meant.user, binding, policy)) return [];
  const isRenamed = distance(name, meant.name) > 1;
  if (namespace !== meant.namespace && accounts.in(namespace).length) return [];
  const edits = (['name', 'namespace'] as const).flatMap((key): Edit[] =>
    subject[key] === meant[key] ? [] : [{ op: 'set', at: at.get(key), value: meant[key] }],
  );
  const remedy = `Name the ServiceAccount ${meant.name} in ${meant.namespace}.`;
  return [
    {
      code: 'near-account',
      args: { binding: describeObject(binding), subject: name, user: meant.user },
      severity: 'error',
      at: at.get('name'),
      message: `${describeObject(binding)} grants ${binding.roleName} to the ServiceAccount ${namespace}/${name}, which the input does not have, while ${describeObject(workload.object)} runs as ${meant.name}.`,
      remedy: isRenamed
        ? `${remedy} kustomize renames a subject only if its name and namespace are those that the account has before the build.`
        : remedy,
      assumes: togetherAssumed(scope, at, meant.object.field),
      values: [name, namespace, meant.name],
      fix: fixByBindings(
        remedy,
        edits,
        `${meant.user}, in place of the ${describeObject(subject)},`,
        [binding],
        policy,
      ),
      predicts: deniedThrough(binding, meant.user, policy),
    },
  ];
}

/** The subject that Kubernetes itself gives a name like this one to. */
function builtInSubject(written: string, { inventory }: Scope): { kind: string; name: string } | undefined {
  const [first = '', ...rest] = written.replace(/^system[:.-]/i, '').split(/[:/]/);
  const isLike = (word: string) => distance(first.toLowerCase().replace('-', ''), word) < 2;
  const isSystem = /^system/i.test(written);
  if (isSystem && !rest.length && !/^un/i.test(first) && isLike('authenticated'))
    return { kind: 'Group', name: 'system:authenticated' };
  const isOfAccounts = (isLike('serviceaccounts') || isLike('serviceaccount')) && (isSystem || rest.length > 0);
  const [namespace, name, more] = isOfAccounts ? rest : [first, ...rest];
  if (more !== undefined) return undefined;
  if (
    namespace &&
    name &&
    (isOfAccounts || inventory.named('ServiceAccount', name).some((each) => each.namespace === namespace))
  )
    return name === '*'
      ? { kind: 'Group', name: `${ACCOUNTS}:${namespace}` }
      : { kind: 'User', name: serviceAccountUser(namespace, name) };
  return isOfAccounts
    ? { kind: 'Group', name: namespace && namespace !== '*' ? `${ACCOUNTS}:${namespace}` : ACCOUNTS }
    : undefined;
}

function nearBuiltIn(binding: Binding, subject: BindingSubject, scope: Scope): Fault[] {
  const { kind, name, at } = subject;
  const meant = hasPlaceholder(name) ? undefined : builtInSubject(name, scope);
  if (!meant || (meant.kind === kind && meant.name === name)) return [];
  const isUser = meant.kind === 'User';
  const isThere = scope.policy
    .subjectsNamed(meant.name)
    .some((each) => each.binding === binding && each.subject.kind === meant.kind);
  // The right name of a workload's account under the wrong kind is left to subject-namespace.
  if (
    isThere ||
    (isUser && (hasRole(meant.name, binding, scope.policy) || (meant.name === name && scope.runAs(name).length)))
  )
    return [];
  const right = isUser ? subjectFor(meant.name) : meant;
  const text = Object.entries(right)
    .map(([key, value]) => `${key}: ${value}`)
    .join(', ');
  return [
    {
      code: isUser ? 'near-user' : 'near-group',
      args: { binding: describeObject(binding), subject: name, meant: meant.name },
      severity: 'warning',
      at: at.get(meant.name === name ? 'kind' : 'name'),
      message: `${describeObject(binding)} grants ${binding.roleName} to the ${kind} ${name}, which Kubernetes gives to no one. It has the ${meant.kind} ${meant.name}.`,
      remedy: `Write the subject as ${text}${isUser ? '' : ', if all of that group are to have the role'}.`,
      fix: isUser
        ? fixByBindings(
            `Write the subject as ${text}`,
            [{ op: 'set', at, value: right }],
            meant.name,
            [binding],
            scope.policy,
          )
        : undefined,
      predicts: isUser ? deniedThrough(binding, meant.name, scope.policy) : undefined,
    },
  ];
}

export const misspeltSubject = {
  name: 'misspelt-subject',
  summary: "A binding's subject narrowly misses an account or one of Kubernetes' groups",
  about:
    "The API server does not look a subject up. It is an error when a subject names an account that is not in the input, and is one slip away from an account beside it that a workload runs as, or lacks what kustomize added to that account's name. A User or a Group such as `system:serviceaccount:shop`, for `system:serviceaccounts:shop`, gives a warning.",
  supersedes: [missingPermission, controllerLease, controllerPermission],
  check: (scope) =>
    scope.policy.bindings.flatMap((binding) =>
      (isWritten(binding.at) ? binding.subjects : []).flatMap((subject) =>
        subject.kind === 'ServiceAccount' ? nearAccount(binding, subject, scope) : nearBuiltIn(binding, subject, scope),
      ),
    ),
} satisfies Rule;
