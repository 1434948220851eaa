import { accountsOf, type Account } from '../diagnosis/accounts.js';
import { electionFlag } from '../diagnosis/controllers.js';
import { denialOf } from '../diagnosis/failure.js';
import { fixByBindings } from '../diagnosis/granting-fix.js';
import { ownBindings } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { togetherAssumed, type Scope } from '../diagnosis/scope.js';
import { isWritten } from '../documents/edit.js';
import { fileOf } from '../documents/locate.js';
import { describeObject, distinct } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { nearest } from '../documents/suggest.js';
import { areOfSeries } from '../documents/typos.js';
import { requestFor, serviceAccountUser } from '../rbac/request.js';
import { absentFromCluster } from '../setup/volumes.js';
import type { Workload } from '../setup/workload.js';
import { missingPermission } from './missing-permission.js';
import { subjectNamespace } from './subject-namespace.js';

/** Among more accounts than this, none is evidently meant by a name that is not close to its own. */
const FEW = 20;

interface MeantAccount extends Account {
  /** The names are too close for the written one to be another account's. */
  readonly isEvident: boolean;
}

/** A release's name goes in front of a name, and a word such as `sa` after it. */
const isPartOf = (part: string, name: string) => name.replace(/-[^-]+$/, '') === part || name.endsWith(`-${part}`);

function meantAccount({ account, namespace, object, spec, user }: Workload, scope: Scope): MeantAccount | undefined {
  const { inventory, policy, runAs } = scope;
  const accounts = accountsOf(scope);
  const isBeside = (each: Account) => !togetherAssumed(scope, object.field, each.object.field).length;
  const isSpare = (each: Account) => !runAs(each.user).length && isBeside(each);
  const only = (some: readonly Account[], isEvident: boolean) =>
    some[0] && distinct(some, ({ user }) => user).length === 1 ? { ...some[0], isEvident } : undefined;
  const isPlaced = ({ field }: Workload['object']) => !scope.namespaceAssumed(field).length;
  const few = <T>(all: readonly T[]) => (all.length > FEW ? [] : all);

  // A workload without a namespace may be applied to that of its account.
  if (!isPlaced(object) && inventory.named('ServiceAccount', account).length) return undefined;

  const near = accounts.near(namespace, account);
  const renamed = accounts.renamed(object.field, account).filter((each) => each.namespace === namespace);
  const elsewhere = few(isPlaced(object) ? inventory.named('ServiceAccount', account) : [])
    .filter(isPlaced)
    // Another file with several accounts is an installation of its own.
    .filter(({ field }) => fileOf(field) === fileOf(object.field) || accounts.beside(field).length === 1)
    .map((other) => ({ name: account, namespace: other.namespace ?? policy.options.namespace, object: other }))
    .map((each) => ({ ...each, user: serviceAccountUser(each.namespace, account) }));
  const spare = few(accounts.in(namespace)).filter(isSpare);
  const isLike = ({ name }: Account) =>
    isPartOf(account, name) ||
    isPartOf(name, account) ||
    (!areOfSeries(account, name) && nearest(account, [name]) !== undefined);
  const isBound = (each: Account) => ownBindings(policy, each.user).length > 0;
  const together = spare.filter((each) => fileOf(each.object.field) === fileOf(object.field));
  // The bindings agree with the workload, or else with the account.
  const isOutOfStep = (each: Account) => isBound(each) !== policy.subjectsNamed(account).length > 0;
  const lacksRights = () => electionFlag(spec.get('containers').items) && !ownBindings(policy, user).length;
  return (
    only([...near, ...renamed].filter(isSpare), true) ??
    only(elsewhere.filter(isSpare), true) ??
    only(near, false) ??
    only(spare.filter(isLike), false) ??
    only(together.filter(isOutOfStep), false) ??
    only(lacksRights() ? elsewhere.filter((each) => !runAs(each.user).length) : [], false)
  );
}

function judge(workload: Workload, scope: Scope): Fault[] {
  const { account, accountAt: at, namespace, object, user } = workload;
  const { policy, unreadRbac } = scope;
  const meant = meantAccount(workload, scope);
  if (!meant) return [];
  const unread = unreadRbac.filter(
    ({ source }) =>
      !togetherAssumed(scope, at, { source, start: 0, end: 0 }).length && source.text.includes('ServiceAccount'),
  );
  // A template or a variant beside the workload has the name.
  const namesIn = (text: string) => Array.from(text.matchAll(/\bname"?: *["']?([\w.-]+)/g), ([, name]) => name);
  if (unread.some(({ source }) => source !== fileOf(at) && namesIn(source.text).includes(account))) return [];
  const bindings = ownBindings(policy, meant.user);
  const isHere = meant.namespace === namespace;
  // Where bindings agree with the workload, it is the account that is out of step, or there are two.
  const isNamedByBindings = ownBindings(policy, user).length > 0;
  const isAccountWrong = !bindings.length && policy.subjectsNamed(account).length > 0;
  const mayExist = !meant.isEvident || (isNamedByBindings && bindings.length > 0) || unread.length > 0;
  const remedy = !isHere
    ? 'A pod can use only an account of its own namespace: move one of the two.'
    : isAccountWrong
      ? `The bindings name ${account} too, so correct the name of the ServiceAccount.`
      : `Set ${String(at.key)}: ${meant.name}`;
  return [
    {
      code: isHere ? 'other-name' : 'other-namespace',
      args: { workload: describeObject(object), account, meant: describeObject({ ...meant, kind: 'ServiceAccount' }) },
      severity: 'error',
      at,
      message: `${describeObject(object)} names the ServiceAccount ${account}, which the input does not have in ${namespace}, so the API server refuses its pods. There is ${isHere ? `one named ${meant.name}` : `one in ${meant.namespace}`}.`,
      remedy,
      chain: [{ at: meant.object.field.get('metadata', isHere ? 'name' : 'namespace'), text: 'the ServiceAccount' }],
      assumes: mayExist && !scope.live ? [absentFromCluster(`ServiceAccount ${namespace}/${account}`)] : [],
      values: [meant.name, meant.namespace],
      fix:
        isHere && meant.isEvident && !isAccountWrong && !isNamedByBindings
          ? fixByBindings(remedy, [{ op: 'set', at, value: meant.name }], describeObject(object), bindings, policy)
          : undefined,
      predicts: (failure) =>
        failure.kind === 'create-account' && failure.subject.split(/[\s:]+/).includes(`${namespace}/${account}`),
    },
  ];
}

export const serviceAccountNotFound = {
  name: 'service-account-not-found',
  summary: 'A workload names a ServiceAccount that narrowly misses one in the input',
  about:
    'The workload is accepted, and each of its pods is refused. An account may exist only in the cluster, so this is reported only where the input shows which one was meant. It is an error if an account that nothing uses stands beside the workload, and its name differs by one slip or by what kustomize added, or it is in another namespace. A weaker likeness gives a warning.',
  supersedes: [missingPermission, subjectNamespace],
  check: (scope, isExplained) =>
    scope.workloads.flatMap((workload) => {
      const { account, accountAt, namespace, staticPod, user } = workload;
      const isSound =
        staticPod !== undefined || account === 'default' || scope.inventory.find('ServiceAccount', namespace, account);
      if (isSound || !isWritten(accountAt) || hasPlaceholder(account) || hasPlaceholder(namespace)) return [];
      return judge(workload, scope).filter(() => !isExplained(denialOf(user, requestFor('list', 'nodes'))));
    }),
} satisfies Rule;
