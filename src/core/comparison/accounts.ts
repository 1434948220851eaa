// Which service accounts were renamed, and which workloads run as another account.
import type { Scope } from '../diagnosis/scope.js';
import { describeObject } from '../documents/objects.js';
import { serviceAccountOf, serviceAccountUser } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';
import type { SideName } from './comparison.js';
import { userKey, type Holdings } from './holdings.js';
import { onBoth, pairUp, type Both } from './pair-up.js';

/** The users that a scope has a ServiceAccount object for. */
export const declaredAccounts = ({ inventory, policy }: Scope): string[] =>
  inventory
    .ofKind('ServiceAccount', '')
    .map(({ namespace = policy.options.namespace, name }) => serviceAccountUser(namespace, name));

/** Without their tags and digests. */
const imagesOf = ({ spec }: Workload) =>
  spec
    .get('containers')
    .items.map((container) => container.get('image').text?.replace(/(:[^:/@]*)?(@.*)?$/, ''))
    .join();

const rolesKeyOf = (holdings: Holdings, user: string) =>
  [...holdings.rolesOf(userKey(user))]
    .map(([namespace, { signature }]) => `${namespace ?? ''} ${signature}`)
    .sort()
    .join();

function pairedWorkloads(scopes: Both<Scope>, holdings: Both<Holdings>): Both<Workload>[] {
  // A new prefix leaves the order of names as it is.
  const inOrder = onBoth(scopes, ({ workloads }) =>
    workloads.filter(({ staticPod }) => !staticPod).sort((a, b) => (a.object.name < b.object.name ? -1 : 1)),
  );
  return pairUp(
    inOrder,
    ({ object, namespace }) => describeObject({ ...object, namespace }),
    ({ object, namespace }) => `${namespace}/${object.name}`,
    (workload) => `${imagesOf(workload)} ${workload.object.name}`,
    (workload) => `${imagesOf(workload)} ${workload.user}`,
    (workload, side) => `${imagesOf(workload)} ${rolesKeyOf(holdings[side], workload.user)}`,
    (workload) => `${imagesOf(workload)} ${workload.object.kind}`,
  ).pairs;
}

/**
 * An account is renamed if nothing is left of the old name, nothing had the new one, and its workloads have gone over.
 * One without a workload must be declared on both sides with the same roles, and keep its name or its namespace.
 */
export function accountChanges(
  scopes: Both<Scope>,
  holdings: Both<Holdings>,
): { renames: Both<string>[]; switches: Both<Workload>[] } {
  const declared = onBoth(scopes, (scope) => new Set(declaredAccounts(scope)));
  const isAbsent = (user: string, side: SideName) =>
    !declared[side].has(user) && !scopes[side].runAs(user).length && !holdings[side].rolesOf(userKey(user)).size;
  const isOnlyOn = (user: string, side: SideName) => isAbsent(user, side === 'old' ? 'new' : 'old');

  const moved = pairedWorkloads(scopes, holdings).filter((pair) => pair.old.user !== pair.new.user);
  const newNames = new Map<string, string>();
  const taken = new Set<string>();
  for (const { old, new: next } of moved) {
    // Every namespace has its account `default`, and any pod there may run as it.
    const isAlike = (old.account === 'default') === (next.account === 'default');
    const isFree = !newNames.has(old.user) && !taken.has(next.user);
    if (!isAlike || !isFree || !isOnlyOn(old.user, 'old') || !isOnlyOn(next.user, 'new')) continue;
    newNames.set(old.user, next.user);
    taken.add(next.user);
  }

  const idle = onBoth(declared, (users, side) =>
    [...users].filter((user) => isOnlyOn(user, side) && !scopes[side].runAs(user).length).sort(),
  );
  const keeping = (part: 'name' | 'namespace') => (user: string, side: SideName) => {
    const [account, roles] = [serviceAccountOf(user), rolesKeyOf(holdings[side], user)];
    return roles && account && account.name !== 'default' ? `${account[part]} ${roles}` : undefined;
  };
  return {
    renames: [
      ...[...newNames].map(([old, next]) => ({ old, new: next })),
      ...pairUp(idle, keeping('namespace'), keeping('name')).pairs,
    ],
    switches: moved.filter((pair) => newNames.get(pair.old.user) !== pair.new.user),
  };
}
