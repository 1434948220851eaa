import type { RaisedFault } from '../diagnosis/rule.js';
import { freeName } from '../documents/names.js';
import { groupBy } from '../documents/objects.js';
import { plural } from '../documents/suggest.js';
import { callOut } from '../rbac/escalation.js';
import { AUTHENTICATION_READER, grantName, isGrantable, readsAuthentication, roleAndBinding } from '../rbac/grant.js';
import { describeRequests, describeTarget, requestFor, type AccessRequest } from '../rbac/request.js';
import { leastRole } from '../rules/least-role.js';
import { compactRules } from './narrowing.js';
import type { Usage } from './usage.js';

const sortKey = (right: AccessRequest) =>
  [right.namespace ?? '', right.path ?? '', right.group, describeTarget(right)].join('\0');

/** Roles and bindings that give a user these rights, under a name that it adds to `taken`. */
export function leastObjects({ identity, rights }: Usage, taken: Set<string>): object[] {
  const { user } = identity;
  // Nothing is granted to strangers.
  if (!isGrantable(identity, requestFor('get', 'pods'))) return [];
  const name = freeName(grantName(user).replace(/-extra$/, '-least'), (each) => taken.has(each));
  taken.add(name);
  const reads = rights.filter((right) => readsAuthentication(right) && ['get', 'list', 'watch'].includes(right.verb));
  const byReader = new Set(reads.length === 3 ? reads : []);
  const sorted = rights
    .filter((right) => !byReader.has(right))
    .map((right) => ({ right, key: sortKey(right) }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ right }) => right);
  return [
    ...[...groupBy(sorted, ({ namespace }) => namespace)].flatMap(([namespace, own]) =>
      roleAndBinding(user, name, namespace, compactRules(own)),
    ),
    ...(byReader.size ? roleAndBinding(user, `${name}-authentication`, 'kube-system', AUTHENTICATION_READER) : []),
  ];
}

/** Sentences on where the role is wider than the log, and where it may be too narrow. */
function remarksOn({ kept, rights, conduct, identity }: Usage): string[] {
  const widened = [...conduct.actions.allowed.values()].flatMap(({ request, hasMore }) => (hasMore ? request : []));
  const watched = rights.filter(({ verb, namespace, name }) => verb === 'watch' && !namespace && !name);
  const local = rights.filter(({ namespace, name, resource }) => namespace && !name && resource !== 'leases');
  return [
    ...[...groupBy(kept, ({ why }) => why)].map(
      ([why, same]) => `Kept without being seen, ${why}: ${describeRequests(same, 20)}.`,
    ),
    ...(widened.length
      ? [`Given cluster-wide, since it was done in too many namespaces to list: ${describeRequests(widened, 20)}.`]
      : []),
    ...(watched.length && local.length
      ? ['It watches the whole cluster, so it may come to need its Roles in further namespaces.']
      : []),
    ...(identity.groups.includes('system:masters')
      ? ['As a member of system:masters it may do anything, whatever its roles.']
      : []),
    ...callOut(rights),
  ];
}

export function leastRoleFault(
  usage: Usage,
  objects: readonly object[],
  requests: number,
  period: string,
): RaisedFault {
  const { user } = usage.identity;
  const made = `${user} made ${plural(requests, 'request')} ${period}.`;
  const fault = { rule: leastRole, args: { user }, severity: 'info' } as const;
  if (!objects.length) {
    const why = usage.rights.length
      ? 'No role is made for those who are not authenticated.'
      : 'It was allowed nothing that takes a role.';
    return { ...fault, code: 'no-role', message: `${made} ${why}`, remedy: 'There is nothing to apply.' };
  }
  return {
    ...fault,
    code: 'least-role',
    message: [made, 'This is the least role for that.', ...remarksOn(usage)].join(' '),
    remedy:
      'Apply it, and remove the bindings that it replaces. What the program does more rarely than that is not in it.',
    grant: objects,
  };
}
