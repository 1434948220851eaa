import type { Field } from '../documents/field.js';
import { isBootstrapped, type KubeObject } from '../documents/objects.js';
import { serviceAccountUser } from './request.js';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export interface RoleRule {
  readonly verbs: readonly string[];
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames: readonly string[];
  readonly nonResourceURLs: readonly string[];
  readonly at: Field;
  /** The role that has this rule written in it, which an aggregated role has not. */
  readonly role: Role;
}

interface Named {
  readonly kind: string;
  readonly name: string;
  /** Absent for the cluster-wide kinds. */
  readonly namespace: string | undefined;
  readonly at: Field;
}

export interface Role extends Named {
  readonly rules: readonly RoleRule[];
}

export interface BindingSubject extends Named {
  /** The user that a User or a ServiceAccount is; absent for a Group. */
  readonly user: string | undefined;
}

export interface Binding extends Named {
  readonly roleKind: string;
  readonly roleName: string;
  readonly subjects: readonly BindingSubject[];
}

/** Whether a binding has a user among its subjects, and not only through a group. */
export const namesUser = ({ subjects }: Binding, user: string): boolean =>
  subjects.some((subject) => subject.user === user);

/** Verbs such as `impersonate:user-info` are asked for users, accounts and nodes in the group authentication.k8s.io. */
export const constrainsImpersonation = ({ verbs }: RoleRule): boolean =>
  verbs.some((verb) => verb.startsWith('impersonate:'));

/** Whether a role, rule or binding is one that the API server creates, as generated or as read from a cluster. */
export function isBuiltIn({ at: { document } }: { at: Field }): boolean {
  const { origin } = document.source;
  return origin === 'built-in' || (origin === 'cluster' && isBootstrapped(document));
}

const namespaceOf = ({ kind, namespace }: KubeObject, fallback: string) =>
  kind.startsWith('Cluster') ? undefined : (namespace ?? fallback);

export function readRole(object: KubeObject, defaultNamespace: string, lists: Map<string, readonly string[]>): Role {
  // Most rules repeat a few lists. Kept once, they stay in the processor's cache.
  const shared = (texts: readonly string[]) => {
    const key = JSON.stringify(texts);
    const list = lists.get(key) ?? (JSON.parse(key) as string[]);
    lists.set(key, list);
    return list;
  };
  const rules: RoleRule[] = [];
  const role = {
    kind: object.kind,
    name: object.name,
    namespace: namespaceOf(object, defaultNamespace),
    at: object.field,
    rules,
  };
  for (const at of object.field.get('rules').items) {
    // Go reads a null in a list of strings as "", and `apiGroups: [ ~ ]` does mean the core group.
    const list = (key: string) => shared(at.get(key).items.map((item) => item.text ?? ''));
    rules.push({
      verbs: list('verbs'),
      apiGroups: list('apiGroups'),
      resources: list('resources'),
      resourceNames: list('resourceNames'),
      nonResourceURLs: list('nonResourceURLs'),
      at,
      role,
    });
  }
  return role;
}

export function readBinding(object: KubeObject, defaultNamespace: string): Binding {
  const { field } = object;
  const namespace = namespaceOf(object, defaultNamespace);
  const subjects = field.get('subjects').items.map((at): BindingSubject => {
    const [kind = '', name = ''] = [at.get('kind').text, at.get('name').text];
    if (kind !== 'ServiceAccount')
      return { kind, name, namespace: undefined, at, user: kind === 'User' ? name : undefined };
    const own = at.get('namespace').nonEmpty ?? namespace;
    return { kind, name, namespace: own, at, user: serviceAccountUser(own ?? '', name) };
  });
  const [roleKind = '', roleName = ''] = [field.get('roleRef', 'kind').text, field.get('roleRef', 'name').text];
  return { kind: object.kind, name: object.name, namespace, at: field, roleKind, roleName, subjects };
}
