// What a fresh API server tells: its resources and its built-in RBAC.
import { isEqual } from 'es-toolkit/predicate';
import { SCHEDULER_USER } from '../../core/rbac/request.js';
import type { ApiResource, ReleaseData } from '../../core/releases/data-format.js';
import type { ApiClient } from '../../node/cluster/api-client.js';

export async function readResources(admin: ApiClient): Promise<ApiResource[]> {
  const groups = (await admin.expect('GET', '/apis')).get('groups').items;
  const versions = groups.flatMap((group) =>
    group.get('versions').items.map((version) => version.get('groupVersion').text ?? ''),
  );
  const found = new Map<string, ApiResource>();
  for (const apiVersion of ['v1', ...versions]) {
    const [version = '', group = ''] = apiVersion.split('/').reverse();
    const listed = (await admin.expect('GET', `/${group ? 'apis' : 'api'}/${apiVersion}`)).get('resources').items;
    const names = listed.map((item) => item.get('name').text ?? '');
    for (const item of listed) {
      const name = item.get('name').text ?? '';
      if (name.includes('/')) continue;
      const shortNames = item.get('shortNames').texts;
      const subresources = names
        .filter((other) => other.startsWith(`${name}/`))
        .map((other) => other.slice(name.length + 1));
      const known = found.get(`${name}.${group}`) ?? {
        group,
        name,
        kind: item.get('kind').text ?? '',
        namespaced: item.get('namespaced').value === true,
        versions: [],
        ...(shortNames.length ? { shortNames } : {}),
        ...(subresources.length ? { subresources } : {}),
      };
      found.set(`${name}.${group}`, { ...known, versions: [...known.versions, version] });
    }
  }
  return [...found.values()];
}

async function readRbac(admin: ApiClient): Promise<unknown[]> {
  const objects: unknown[] = [];
  for (const kind of ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding']) {
    const list = await admin.expect('GET', `/apis/rbac.authorization.k8s.io/v1/${kind.toLowerCase()}s`);
    for (const item of list.get('items').items) {
      const [name, namespace, labels] = ['name', 'namespace', 'labels'].map((key) => item.get('metadata', key).value);
      const [rules, aggregationRule] = ['rules', 'aggregationRule'].map((key) => item.get(key).value ?? undefined);
      const without = (field: typeof item) =>
        Object.fromEntries(field.entries.filter(([key]) => key !== 'apiGroup').map(([key, { value }]) => [key, value]));
      const binding = { roleRef: without(item.get('roleRef')), subjects: item.get('subjects').items.map(without) };
      const metadata = { name, namespace, labels: kind === 'ClusterRole' ? labels : undefined };
      objects.push({ kind, metadata, ...(kind.endsWith('Binding') ? binding : { rules, aggregationRule }) });
    }
  }
  return objects;
}

async function schedulerRules(admin: ApiClient): Promise<unknown[]> {
  const role = await admin.expect('GET', `/apis/rbac.authorization.k8s.io/v1/clusterroles/${SCHEDULER_USER}`);
  return role.get('rules').items.map(({ value }) => value);
}

/** `usual` is a server with its defaults, and `full` one with every gate and API on. */
export async function readServers(
  usual: ApiClient,
  full: ApiClient,
): Promise<Pick<ReleaseData, 'resources' | 'rbac' | 'gatedRules'>> {
  const [served, rules] = [await readResources(usual), await schedulerRules(usual)];
  const unserved = (await readResources(full)).filter(
    ({ name, group }) => !served.some((other) => other.name === name && other.group === group),
  );
  return {
    resources: [...served, ...unserved.map((resource) => ({ ...resource, versions: [] }))],
    rbac: await readRbac(usual),
    gatedRules: (await schedulerRules(full)).filter((rule) => !rules.some((other) => isEqual(rule, other))),
  };
}
