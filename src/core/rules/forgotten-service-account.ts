import type { Cause } from '../diagnosis/causes.js';
import { electionFlag } from '../diagnosis/controllers.js';
import { denialOf, denialsOf } from '../diagnosis/failure.js';
import { fixByBindings } from '../diagnosis/granting-fix.js';
import { deniedError } from '../diagnosis/grants.js';
import { inputRightsAssumed, ownBindings, rightsAssumed, spareAccount } from '../diagnosis/rights.js';
import type { CauseWording, Fault, IsExplained, Rule } from '../diagnosis/rule.js';
import { togetherAssumed, type Scope } from '../diagnosis/scope.js';
import { fileOf } from '../documents/locate.js';
import { describeObject } from '../documents/objects.js';
import { nearest, plural } from '../documents/suggest.js';
import { authenticated, requestFor, serviceAccountUser } from '../rbac/request.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';
import type { Assumption } from '../statement.js';
import { missingPermission } from './missing-permission.js';
import { serviceAccountNotFound } from './service-account-not-found.js';

const LIST_NODES = requestFor('list', 'nodes');

/** Whether a scheduler runs as an account that has no rights, and was never meant for it. More rights are no answer to that. */
function hasWrongAccount(
  { user, account }: Workload,
  setup: SchedulerSetup,
  spare: string | undefined,
  scope: Scope,
): boolean {
  if (setup.connection.source !== 'in-cluster' || ownBindings(scope.policy, user).length) return false;
  if (scope.policyFor(setup).authorize(authenticated(user), LIST_NODES)) return false;
  return account === 'default' || spare !== undefined;
}

/** An account that is named on purpose, or that has no evident stand-in, may get its rights elsewhere. */
function assumptionsOf(
  { user, account, namespace, object }: Workload,
  spare: string | undefined,
  scope: Scope,
): Assumption[] {
  const isSlip =
    spare !== undefined &&
    (account === 'default' ||
      (!scope.inventory.find('ServiceAccount', namespace, account) && nearest(account, [spare]) !== undefined));
  const [binding] = spare === undefined ? [] : ownBindings(scope.policy, serviceAccountUser(namespace, spare));
  const isNamedAlike = spare !== undefined && (spare.includes(object.name) || object.name.includes(spare));
  return [
    ...(isSlip ? inputRightsAssumed : rightsAssumed)(scope, scope.policy, user),
    ...(binding && !isNamedAlike ? togetherAssumed(scope, object.field, binding.at) : []),
  ];
}

function judge(workload: Workload, setup: SchedulerSetup | undefined, scope: Scope, isExplained: IsExplained): Fault[] {
  const { accountAt: at, account, namespace, spec, user, object, staticPod } = workload;
  if (staticPod || (!setup && account !== 'default')) return [];
  const spare = spareAccount(workload, scope, setup !== undefined);
  if (
    setup ? !hasWrongAccount(workload, setup, spare, scope) || isExplained(denialOf(user, LIST_NODES), setup) : !spare
  )
    return [];
  // A patch may lack the field too, but no patch has the account with it.
  const meant = scope.inventory.find('ServiceAccount', namespace, spare ?? '');
  const needsRights = meant && fileOf(meant.field) === fileOf(spec) && electionFlag(spec.get('containers').items);
  const reason = at.nonEmpty ? `names the account ${at.nonEmpty}` : 'has no serviceAccountName';
  const unused = spare ? `, while the account ${spare} has the rights and nothing uses it` : '';
  const summary = `Set serviceAccountName: ${spare ?? ''}`;
  return [
    {
      code: at.nonEmpty ? 'wrong-account' : 'no-account',
      args: { workload: describeObject(object), user, meant: spare },
      severity: (setup ?? needsRights) ? 'error' : 'warning',
      at,
      label: at.exists ? undefined : 'no serviceAccountName here',
      message: `${describeObject(object)} ${reason}, so it runs as ${user}, which is given no rights${unused}.`,
      remedy: spare
        ? summary
        : 'Give the scheduler an account of its own with serviceAccountName, and grant nothing to default. schedkit render deployment writes the account and its roles.',
      assumes: assumptionsOf(workload, spare, scope),
      values: [at.text],
      fix: spare
        ? fixByBindings(
            summary,
            [{ op: 'set', at, value: spare }],
            describeObject(object),
            ownBindings(scope.policy, serviceAccountUser(namespace, spare)),
            scope.policy,
          )
        : undefined,
      setup,
      predicts: denialsOf(user),
    },
  ];
}

/** The other way round: the workload has moved to an account of its own, and its bindings still name default. */
function leftOnDefault({ user, account, namespace, object, spec }: Workload, scope: Scope): Fault[] {
  const { policy, inventory, runAs } = scope;
  const former = serviceAccountUser(namespace, 'default');
  const isMeantForRights =
    inventory.find('ServiceAccount', namespace, account) && spec.get('automountServiceAccountToken').value !== false;
  if (!isMeantForRights || runAs(former).length || ownBindings(policy, user).length) return [];
  const subjects = ownBindings(policy, former)
    .filter(({ at }) => fileOf(at).origin !== 'cluster' && !togetherAssumed(scope, object.field, at).length)
    .flatMap((binding) => binding.subjects.filter((subject) => subject.user === former));
  const [first] = subjects;
  if (!first) return [];
  return [
    {
      code: 'bound-to-default',
      args: { workload: describeObject(object), user },
      severity: 'warning',
      at: first.at.get('name'),
      message: `${describeObject(object)} runs as ${user}, which is given no rights, while ${plural(subjects.length, 'binding')} beside it ${subjects.length > 1 ? 'name' : 'names'} the account default, which nothing uses.`,
      remedy: `Write name: ${account} in those subjects.`,
      assumes: inputRightsAssumed(scope, policy, user),
      values: [account],
      predicts: denialsOf(user, (request) => Boolean(policy.authorize(authenticated(former), request))),
    },
  ];
}

function fromLog(cause: Cause): ReturnType<CauseWording> {
  const at = cause.scope.runAs(cause.identity.user)[0]?.accountAt;
  const remedy =
    'Give the pod an account of its own with serviceAccountName, and bind the role to that. A grant to default would reach every pod in the namespace.';
  const fact = "That is the namespace's default account";
  if (!cause.mayBeScheduler)
    return { ...deniedError(cause, `${fact}, so likely the pod has no serviceAccountName.`), at, remedy };
  return {
    ...deniedError(
      cause,
      `${fact}, and two causes fit: the pod has no serviceAccountName, or it is a kube-scheduler whose --config names no kubeconfig, so that it uses the token of its pod.`,
    ),
    remedy: `If it is the scheduler of a hosted control plane, set clientConnection.kubeconfig in its config, and grant nothing. Otherwise: ${remedy}`,
  };
}

export const forgottenServiceAccount = {
  name: 'forgotten-service-account',
  summary: 'A workload runs as default, while the rights are given to another account',
  about:
    'Creating a ServiceAccount does not make a pod use it. This is an error for a scheduler whose account is in the input, and for a workload that turns leader election on and ships with its account. For other workloads, whose needs are unknown, it is a warning, or a note if the two files are not known to go together. It also warns of bindings that still name `default` beside a workload that has an account of its own, without rights.',
  supersedes: [missingPermission, serviceAccountNotFound],
  traits: { guessesIntent: true },
  check(scope, isExplained) {
    const setups = new Map(scope.setups.map((setup) => [setup.launch.pod?.workload, setup]));
    return scope.workloads.flatMap((workload) => {
      const faults = judge(workload, setups.get(workload), scope, isExplained);
      return faults.length ? faults : leftOnDefault(workload, scope);
    });
  },
  causes: { 'default-account': fromLog },
} satisfies Rule;
