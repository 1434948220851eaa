import { hasWrongAccount, ignoresKubeconfigFlag, spareAccount } from '../diagnosis/access.js';
import { describeDenials } from '../diagnosis/grants.js';
import { errorIf, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { describeObject } from '../documents/objects.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';

function judge(workload: Workload, setup: SchedulerSetup | undefined, context: Scope): Fault[] {
  const { accountAt: at, user, object, isStatic } = workload;
  if (setup ? !hasWrongAccount(setup, context) || ignoresKubeconfigFlag(setup) : isStatic || at.nonEmpty) return [];
  const spare = spareAccount(workload, context, setup !== undefined);
  if (!spare && !setup) return [];
  const reason = at.nonEmpty ? `names the account ${at.nonEmpty}` : 'has no serviceAccountName';
  const unused = spare ? `, while the account ${spare} has the rights and nothing uses it` : '';
  const summary = `Set serviceAccountName: ${spare ?? ''}`;
  return [
    {
      severity: errorIf(setup && (spare !== undefined || context.rbac === 'whole')),
      at,
      label: at.exists ? undefined : 'no serviceAccountName here',
      message: `${describeObject(object)} ${reason}, so it runs as ${user}, which is given no rights${unused}.`,
      remedy: spare
        ? summary
        : 'Give the scheduler an account of its own with serviceAccountName, and grant nothing to default. schedkit render deployment writes the account and its roles.',
      fix: spare ? fixOf(summary, [{ op: 'set', at, value: spare }], true) : undefined,
      setup,
      explains: (denial) => denial.user === user,
    },
  ];
}

export const forgottenServiceAccount: Rule = {
  name: 'forgotten-service-account',
  summary: 'A workload runs as default, while the rights are given to another account',
  about:
    'Creating a ServiceAccount does not make a pod use it. For a scheduler whose account is in the input this is an error; for other workloads, whose needs are unknown, a warning.',
  check(context) {
    const setups = new Map(context.setups.map((setup) => [setup.launch.pod?.workload, setup]));
    return context.workloads.flatMap((workload) => judge(workload, setups.get(workload), context));
  },
  causes: {
    'default-account': (cause) => ({
      severity: 'error',
      at: cause.context.runAs(cause.identity.user)[0]?.accountAt,
      message: `${cause.identity.user} is denied: ${describeDenials(cause)}. That is the namespace's default account, so likely the pod has no serviceAccountName.`,
      remedy:
        'Give the pod an account of its own with serviceAccountName, and bind the role to that. A grant to default would reach every pod in the namespace.',
    }),
  },
};
