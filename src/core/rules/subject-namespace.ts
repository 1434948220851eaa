import { lacksOf } from '../diagnosis/access.js';
import type { Cause } from '../diagnosis/causes.js';
import { nearMissFault } from '../diagnosis/grants.js';
import { errorIf, fixOf, type Fault, type Fix, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { describeObject, groupBy } from '../documents/objects.js';
import { subjectFor } from '../rbac/grant.js';
import { ruleAllows } from '../rbac/matching.js';
import { misdirectedSubjects } from '../rbac/near-miss.js';
import type { BindingSubject } from '../rbac/objects.js';
import { serviceAccountOf } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';

function redirect(subject: BindingSubject, user: string): { remedy: string; fix: Fix | undefined } {
  const { namespace = '', name = '' } = serviceAccountOf(user) ?? {};
  const ofKind = subject.kind === 'ServiceAccount';
  const remedy = ofKind
    ? `Set the subject's namespace to ${namespace}.`
    : `Write the subject as kind: ServiceAccount, name: ${name}, namespace: ${namespace}.`;
  const edit = ofKind
    ? { at: subject.at.get('namespace'), value: namespace }
    : { at: subject.at, value: subjectFor(user) };
  return { remedy, fix: fixOf(remedy, [{ op: 'set', ...edit }], true) };
}

function judge({ user, object, namespace, account }: Workload, alone: boolean, context: Scope): Fault[] {
  const { policy, inventory, runAs, setups } = context;
  const granted = new Set(
    policy
      .bindingsOf({ user, groups: [] })
      .map((binding) => `${binding.namespace ?? ''} ${binding.roleKind} ${binding.roleName}`),
  );
  return misdirectedSubjects(policy, user).flatMap(({ binding, subject }): Fault[] => {
    const someoneElse =
      runAs(subject.key.replace(/^user:/, '')).length > 0 ||
      (subject.kind !== 'ServiceAccount' && subject.name === 'default');
    if (someoneElse || granted.has(`${binding.namespace ?? ''} ${binding.roleKind} ${binding.roleName}`)) return [];
    const setup = setups.find(({ connection }) => connection.identity?.user === user);
    // A chart that is rendered without -n lands in default, which says nothing of where it is installed.
    const stated =
      object.namespace !== undefined &&
      !(namespace === 'default' && object.field.document.source.origin === 'generated');
    const placed = stated || inventory.givenNamespace !== undefined;
    const needed = setup
      ? lacksOf(setup, context).some(({ miss, blocks }) => blocks && miss?.binding.at.value === binding.at.value)
      : inventory.find('ServiceAccount', namespace, account);
    const ofKind = subject.kind === 'ServiceAccount';
    const { remedy, fix } = redirect(subject, user);
    return [
      {
        severity: errorIf(
          placed &&
            alone &&
            Boolean(needed) &&
            (ofKind || setup !== undefined) &&
            (setup !== undefined || !context.live),
        ),
        at: subject.at.get(ofKind ? 'namespace' : 'kind'),
        message: `${describeObject(binding)} grants ${binding.roleName} to the ${subject.kind} ${subject.name}${ofKind ? ` in ${subject.namespace ?? ''}` : ''}, but ${describeObject({ ...object, namespace: undefined })} runs as the ServiceAccount ${account} in ${namespace}.`,
        remedy: placed ? remedy : `${remedy} Or say with -n which namespace this is installed in.`,
        fix: placed && alone ? fix : undefined,
        explains: (denial) =>
          denial.user === user && policy.rulesOf(binding).some((rule) => ruleAllows(rule, denial.request)),
      },
    ];
  });
}

function fromLog(cause: Cause): Fault {
  const redirected = cause.miss?.subject && redirect(cause.miss.subject, cause.identity.user);
  const finding = nearMissFault(cause, '');
  // Only the log says that this user exists, so an edit would be a grant from the log alone.
  return {
    ...finding,
    remedy: redirected?.remedy ?? '',
    fix: cause.inInput ? redirected?.fix : undefined,
    grant: undefined,
  };
}

export const subjectNamespace: Rule = {
  name: 'subject-namespace',
  summary: "A binding names a workload's account in another namespace, or as a User",
  about:
    "`kubectl -n`, Helm and Kustomize move a workload and its account, but a namespace written into a subject stays. It is an error when the workload's namespace is stated and no account of the subject's own name is in the input.",
  check(context) {
    const accounts = [
      ...new Map(
        context.workloads.filter(({ isStatic }) => !isStatic).map((workload) => [workload.user, workload]),
      ).values(),
    ];
    // Of many accounts with one name, none is evidently the one that was meant.
    return [...groupBy(accounts, ({ account }) => account).values()].flatMap((same) =>
      same.length > 3 ? [] : same.flatMap((workload) => judge(workload, same.length === 1, context)),
    );
  },
  causes: { 'subject-namespace': fromLog, 'subject-kind': fromLog },
};
