// Whose requests are kept while a log is read, and who is audited afterwards.
import { ownBindings, shortNameOf } from '../diagnosis/rights.js';
import type { Scope } from '../diagnosis/scope.js';
import { isWritten } from '../documents/edit.js';
import { fileOf } from '../documents/locate.js';
import { hasFile } from '../documents/source.js';
import { listedFew, nearest } from '../documents/suggest.js';
import { SchedkitError } from '../errors.js';
import { isBuiltIn } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { SCHEDULER_USER, serviceAccountOf, serviceAccountUser } from '../rbac/request.js';
import type { AuditLedger } from './ledger.js';

/** More roles than this are not printed unasked. */
const MOST_UNASKED = 10;
/** An account of the input that states no namespace may be any of this many namesakes in the log. */
const MOST_NAMESAKES = 100;

/** The users that the files define, run or bind. */
export function usersOfInput(scopes: readonly Scope[]): Set<string> {
  return new Set(
    scopes.flatMap(({ inventory, workloads, setups, policy }) => [
      ...inventory
        .ofKind('ServiceAccount')
        .flatMap(({ field, name, namespace = policy.options.namespace }) =>
          isWritten(field) ? serviceAccountUser(namespace, name) : [],
        ),
      ...workloads.flatMap(({ spec, user, staticPod }) => (isWritten(spec) && !staticPod ? user : [])),
      ...setups.flatMap(({ connection, launch }) =>
        hasFile(fileOf(launch.at)) ? (connection.identity?.user ?? []) : [],
      ),
      ...policy.bindings.flatMap(({ at, subjects }) =>
        isWritten(at) ? subjects.flatMap(({ user }) => user ?? []) : [],
      ),
    ]),
  );
}

function isKubernetesOwn(user: string, builtIn: Policy): boolean {
  if (!serviceAccountOf(user)) return user.startsWith('system:');
  return builtIn.bindingsOf({ user, groups: [] }).some(isBuiltIn);
}

/** Says of each new user of a log whether it may turn out to be audited, or to share a role with one who is. */
export function followerOf(
  as: string | undefined,
  ofInput: ReadonlySet<string>,
  builtIn: Policy,
): (user: string) => boolean {
  if (as !== undefined || ofInput.size) {
    const names = new Set([...ofInput].map(shortNameOf));
    let namesakes = as === undefined ? MOST_NAMESAKES : 0;
    return (user) => user === as || ofInput.has(user) || (names.has(shortNameOf(user)) && namesakes-- > 0);
  }
  let [all, others] = [0, 0];
  return (user) => {
    const isOther = !isKubernetesOwn(user, builtIn) && others++ < MOST_UNASKED;
    return all++ === 0 || isOther || user === SCHEDULER_USER;
  };
}

/** The users of a log, the busiest first. */
export const busiestUsers = ({ users }: AuditLedger): { user: string; requests: number }[] =>
  [...users].map(([user, { requests }]) => ({ user, requests })).sort((a, b) => b.requests - a.requests);

/** The users of a log whose names are like this one. */
export function usersLike(user: string, { users }: AuditLedger): string[] {
  const short = user.split(/[:/]/).at(-1) ?? user;
  const namesakes = [...users.keys()].filter((other) => other.split(':').at(-1) === short);
  if (namesakes.length) return namesakes;
  const near = nearest(user, users.keys());
  return near === undefined ? [...users.keys()].filter((other) => other.includes(short)) : [near];
}

export function requireUser(user: string, ledger: AuditLedger): void {
  if (ledger.users.has(user)) return;
  const like = usersLike(user, ledger);
  const hint = like.length
    ? `Did you mean ${like.slice(0, 5).join(' or ')}?`
    : `It has ${
        listedFew(
          busiestUsers(ledger).map((each) => each.user),
          5,
        ) || 'no user'
      }.`;
  throw new SchedkitError('usage', `${ledger.name} has no request of ${user}. ${hint}`);
}

/** With nothing to go by: the only user, or the few that are not Kubernetes' own, or else its scheduler. */
export function usersOfInterest({ users, hasMoreUsers }: AuditLedger, builtIn: Policy): string[] {
  const all = [...users.keys()];
  const others = all.length === 1 ? all : all.filter((user) => !isKubernetesOwn(user, builtIn));
  if (others.length > MOST_UNASKED || hasMoreUsers) return [];
  return others.length ? others : all.filter((user) => user === SCHEDULER_USER);
}

export const isBound = (user: string, scopes: readonly Scope[]): boolean =>
  scopes.some(({ policy }) => ownBindings(policy, user).length);
