import { accountRefusal } from '../diagnosis/accounts.js';
import type { Cause } from '../diagnosis/causes.js';
import { denialsOf } from '../diagnosis/failure.js';
import { fixByBindings } from '../diagnosis/granting-fix.js';
import { deniedError } from '../diagnosis/grants.js';
import { lacksOf } from '../diagnosis/rights.js';
import type { CauseWording, Fault, Fix, Rule } from '../diagnosis/rule.js';
import { pairing, togetherAssumed, type Scope } from '../diagnosis/scope.js';
import { fileOf } from '../documents/locate.js';
import { describeObject, groupBy } from '../documents/objects.js';
import { subjectFor } from '../rbac/grant.js';
import { ruleAllows } from '../rbac/matching.js';
import { misdirectedSubjects } from '../rbac/near-miss.js';
import type { Binding, BindingSubject } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { serviceAccountOf } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { missingPermission } from './missing-permission.js';

function redirect(
  binding: Binding,
  subject: BindingSubject,
  user: string,
  policy: Policy,
): { remedy: string; fix: Fix | undefined } {
  const { namespace = '', name = '' } = serviceAccountOf(user) ?? {};
  const ofKind = subject.kind === 'ServiceAccount';
  const remedy = ofKind
    ? `Set the subject's namespace to ${namespace}.`
    : `Write the subject as kind: ServiceAccount, name: ${name}, namespace: ${namespace}.`;
  const edit = ofKind
    ? { at: subject.at.get('namespace'), value: namespace }
    : { at: subject.at, value: subjectFor(user) };
  return {
    remedy,
    fix: fixByBindings(
      remedy,
      [{ op: 'set', ...edit }],
      `${user}, in place of the ${describeObject(subject)},`,
      [binding],
      policy,
    ),
  };
}

/**
 * The subjects that may miss a workload's account. One that states no namespace is installed where the bindings beside
 * it say, if they agree, and other bindings say nothing of it. A chart is installed wherever its user likes.
 */
function missesOf(
  { user, object: { field }, account }: Workload,
  scope: Scope,
): ReturnType<typeof misdirectedSubjects> {
  const misses = misdirectedSubjects(scope.policy, user);
  if (!misses.length || !scope.namespaceAssumed(field).some(({ kind }) => kind === 'namespace')) return misses;
  const isBeside = ({ binding }: { binding: Binding }) => !togetherAssumed(scope, binding.at, field).length;
  const named = scope.policy.subjectsNamed(account).filter(isBeside);
  const namespaces = new Set(named.flatMap(({ subject }) => subject.at.get('namespace').nonEmpty ?? []));
  const isOpen = namespaces.size > 1 || fileOf(field).renderer === 'helm';
  return misses.filter((miss) => miss.subject.kind !== 'ServiceAccount' || (isOpen && isBeside(miss)));
}

function judge(workload: Workload, alone: boolean, scope: Scope): Fault[] {
  const { user, object, namespace, account } = workload;
  const { policy, inventory, runAs, setups } = scope;
  const granted = new Set(
    policy
      .bindingsOf({ user, groups: [] })
      .map((binding) => `${binding.namespace ?? ''} ${binding.roleKind} ${binding.roleName}`),
  );
  return missesOf(workload, scope).flatMap(({ binding, subject }): Fault[] => {
    const someoneElse =
      runAs(subject.user ?? '').length > 0 || (subject.kind !== 'ServiceAccount' && subject.name === 'default');
    if (someoneElse || granted.has(`${binding.namespace ?? ''} ${binding.roleKind} ${binding.roleName}`)) return [];
    const setup = setups.find(({ connection }) => connection.identity?.user === user);
    const needed = setup
      ? lacksOf(setup, scope).some(({ miss, blocks }) => blocks && miss?.binding.at.value === binding.at.value)
      : inventory.find('ServiceAccount', namespace, account) !== undefined && !scope.live;
    const ofKind = subject.kind === 'ServiceAccount';
    const assumes = [
      ...scope.namespaceAssumed(object.field),
      ...(ofKind && !subject.at.get('namespace').nonEmpty ? scope.namespaceAssumed(binding.at) : []),
      // Among namesakes, or beside bindings that do reach it, a binding from elsewhere may be for someone else.
      ...(alone ? [] : [pairing(describeObject(binding), describeObject({ ...object, namespace }))]),
      ...(granted.size && !setup ? togetherAssumed(scope, binding.at, object.field) : []),
    ];
    return [
      {
        code: ofKind ? 'other-namespace' : 'other-kind',
        args: { binding: describeObject(binding), user },
        severity: needed && (ofKind || setup) ? 'error' : 'warning',
        at: subject.at.get(ofKind ? 'namespace' : 'kind'),
        message: `${describeObject(binding)} grants ${binding.roleName} to the ${subject.kind} ${subject.name}${ofKind ? ` in ${subject.namespace ?? ''}` : ''}, but ${describeObject({ ...object, namespace: undefined })} runs as the ServiceAccount ${account} in ${namespace}.`,
        ...redirect(binding, subject, user, policy),
        assumes,
        values: [subject.namespace, namespace],
        predicts: denialsOf(
          user,
          (request) =>
            [undefined, request.namespace].includes(binding.namespace) &&
            policy.rulesOf(binding).some((rule) => ruleAllows(rule, request)),
        ),
      },
    ];
  });
}

function fromLog(cause: Cause): ReturnType<CauseWording> {
  const { miss, identity, scope } = cause;
  const redirected = miss?.subject && redirect(miss.binding, miss.subject, identity.user, scope.policy);
  // Where only the log says that this user exists, an edit would be a grant from the log alone.
  return { ...deniedError(cause), remedy: redirected?.remedy ?? '', fix: cause.inInput ? redirected?.fix : undefined };
}

export const subjectNamespace = {
  name: 'subject-namespace',
  summary: "A binding names a workload's account in another namespace, or as a User",
  about:
    "`kubectl -n`, Helm and Kustomize move a workload and its account, but they may leave the namespace that is written in a subject unchanged. It is an error when the workload's namespace is stated and no account of the subject's own name is in the input.",
  supersedes: [missingPermission, controllerLease, controllerPermission],
  check(scope, isExplained) {
    const accounts = [
      ...new Map(
        scope.workloads.filter(({ staticPod }) => !staticPod).map((workload) => [workload.user, workload]),
      ).values(),
    ];
    // Of many accounts with one name, none is evidently the one that was meant.
    return [...groupBy(accounts, ({ account }) => account).values()].flatMap((same) =>
      same.length > 3
        ? []
        : same.flatMap((workload) => {
            const faults = judge(workload, same.length === 1, scope);
            return faults.length && isExplained(accountRefusal(workload)) ? [] : faults;
          }),
    );
  },
  causes: { 'subject-namespace': fromLog, 'subject-kind': fromLog },
} satisfies Rule;
