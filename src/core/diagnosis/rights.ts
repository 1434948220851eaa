import posix from 'path-browserify';
import { isWritten } from '../documents/edit.js';
import { hasPlaceholder, literally, placeholderIn, type Placeholder } from '../documents/placeholders.js';
import { meantRole } from '../rbac/meant-role.js';
import { nearMiss, type NearMiss } from '../rbac/near-miss.js';
import { isBuiltIn, namesUser, readBinding, type Binding, type BindingSubject } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, requestFor, serviceAccountOf, serviceAccountUser } from '../rbac/request.js';
import { isWithin } from '../setup/files.js';
import type { Need } from '../setup/needs.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Workload } from '../setup/workload.js';
import { assuming, type Assumption } from '../statement.js';
import { omissionsOf } from './omissions.js';
import type { Scope, UnreadRbac } from './scope.js';

/** The bindings of the input, or of the cluster, that name a user itself. */
export const ownBindings = (policy: Policy, user: string): Binding[] =>
  policy.bindingsOf({ user, groups: [] }).filter((binding) => !isBuiltIn(binding));

/** A service account's own name, or else the whole name of the user. */
export const shortNameOf = (user: string): string => serviceAccountOf(user)?.name ?? user;

/** Whether a text that cannot be parsed has RBAC, and has a name in it. */
export const mayHoldRbacFor = (text: string, name: string): boolean => holdsRbac(text) && text.includes(name);

export const holdsRbac = (text: string): boolean => /kind\W+(Cluster)?Role/.test(text);

/** Whether RBAC outside the policy may give a user rights: it names the user, or it is unreadable and lies beside its files. */
function mayGrant({ source, objects }: UnreadRbac, user: string, { policy, runAs }: Scope): boolean {
  const bindings = ownBindings(policy, user);
  if (objects) {
    const dangling = bindings.filter((binding) => !policy.roleOf(binding));
    return objects.some((object) =>
      object.kind.endsWith('Binding')
        ? namesUser(readBinding(object, policy.options.namespace), user)
        : dangling.some(({ roleKind, roleName }) => roleKind === object.kind && roleName === object.name),
    );
  }
  const folders = [...bindings.map(({ at }) => at), ...runAs(user).map(({ spec }) => spec)].flatMap(({ document }) =>
    document.source.origin === 'file' ? posix.dirname(document.source.path ?? '') : [],
  );
  return (
    mayHoldRbacFor(source.text, shortNameOf(user)) || folders.some((folder) => isWithin(folder, source.path ?? ''))
  );
}

const withPlaceholderSubject = new WeakMap<Policy, BindingSubject[]>();

/** A placeholder in a user's own roles, or in a subject that it may turn out to be. */
function placeholderInRights(policy: Policy, user: string): Placeholder | undefined {
  const open =
    withPlaceholderSubject.get(policy) ??
    policy.bindings.flatMap(({ subjects }) =>
      subjects.filter(({ name, namespace }) => hasPlaceholder(name) || hasPlaceholder(namespace)),
    );
  withPlaceholderSubject.set(policy, open);
  const name = shortNameOf(user);
  const others = open.filter(
    (subject) => subject.user !== user && (subject.name === name || hasPlaceholder(subject.name)),
  );
  const bindings = ownBindings(policy, user);
  const texts = [
    ...others.flatMap((subject) => [subject.name, subject.namespace]),
    // Its bindings may spell out what its own name leaves open.
    bindings.length ? undefined : user,
    ...bindings.flatMap((binding) =>
      policy.rulesOf(binding).flatMap(({ at }) => (isWritten(at) ? at.leaves.map(({ text }) => text) : [])),
    ),
  ];
  return texts.map((text) => placeholderIn(text)).find(Boolean);
}

/** What must be true for the input to show all the rights that it gives a user. */
export function inputRightsAssumed(scope: Scope, policy: Policy, user: string): Assumption[] {
  const unread = scope.unreadRbac.find((each) => mayGrant(each, user, scope));
  const placeholder = placeholderInRights(policy, user);
  const assumes = assuming(scope, 'unread-rbac');
  const places = [...ownBindings(policy, user).map(({ at }) => at), ...scope.runAs(user).map(({ spec }) => spec)];
  assumes.push(...places.flatMap(({ document }) => omissionsOf(document.source)?.assumption ?? []).slice(0, 1));
  if (unread) {
    const settle = unread.objects ? 'check only the paths that go together' : 'check it as it is rendered';
    assumes.push({ kind: 'unread-rbac', assumed: `${unread.source.name} gives ${user} no rights`, settle });
  }
  return placeholder ? [...assumes, literally(placeholder)] : assumes;
}

/** What must be true for a right that a user is not seen to have to be really missing. */
export function rightsAssumed(scope: Scope, policy: Policy, user: string): Assumption[] {
  const bindings = policy.bindingsOf(authenticated(user)).filter((binding) => !isBuiltIn(binding));
  const inSight =
    scope.live !== undefined ||
    (ownBindings(policy, user).length > 0 &&
      bindings.every((binding) => policy.roleOf(binding) ?? meantRole(policy, binding)));
  const elsewhere: Assumption = {
    kind: 'cluster-objects',
    assumed: `the cluster gives ${user} no more rights than the input does`,
    settle: 'add its bindings and roles to the input, or use --live',
  };
  return [...(inSight ? [] : [elsewhere]), ...inputRightsAssumed(scope, policy, user)];
}

/** An account beside a workload that has rights, and that nothing runs as. */
export function spareAccount(
  { namespace, object, user }: Workload,
  { policy, inventory, runAs }: Scope,
  isScheduler: boolean,
): string | undefined {
  if (ownBindings(policy, user).length) return undefined;
  const related = [object.name, object.name.replace(/-[^-]+$/, ''), `${object.name}-sa`];
  const names = isScheduler
    ? policy.bindings.flatMap((binding) => (isBuiltIn(binding) ? [] : binding.subjects.map(({ name }) => name)))
    : related;
  const spare = [...new Set(names)].filter((name) => {
    const other = serviceAccountUser(namespace, name);
    if (runAs(other).length || !ownBindings(policy, other).length) return false;
    return isScheduler
      ? policy.authorize(authenticated(other), requestFor('list', 'nodes'))
      : inventory.find('ServiceAccount', namespace, name);
  });
  return spare.length === 1 ? spare[0] : spare.find((name) => related.includes(name));
}

export interface Lack extends Need {
  readonly miss?: NearMiss;
}

/** The requests of a scheduler that the policy denies. */
export function lacksOf(setup: SchedulerSetup, scope: Scope): Lack[] {
  const { identity, cluster } = setup.connection;
  if (!identity || cluster !== 'own') return [];
  const policy = scope.policyFor(setup);
  const denied = setup.needs.filter(({ request }) => !policy.authorize(identity, request));
  // A pod whose binding failed is tried again with the claim that it still holds, so that lack alone does no harm.
  const matters = ({ purpose }: Need) =>
    purpose !== 'failed-devices' || denied.some((need) => need.purpose === 'devices');
  return denied.filter(matters).map((need) => ({ ...need, miss: nearMiss(policy, identity, need.request) }));
}

/** Whether one template could have made both accounts: their names agree, but for the words of their namespaces. */
export function areSiblings(...users: readonly [string, string]): boolean {
  const [one, other] = users.map(serviceAccountOf);
  const stem = ({ namespace, name }: { namespace: string; name: string }) =>
    name
      .split('-')
      .filter((word) => !namespace.split('-').includes(word))
      .join('-');
  return one !== undefined && other !== undefined && (one.name === other.name || stem(one) === stem(other));
}
