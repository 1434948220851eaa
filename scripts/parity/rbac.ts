// Compares schedkit's authorizer with a real API server's SubjectAccessReview, on random policies.
import { setTimeout as sleep } from 'node:timers/promises';
import { resourcePath, type ApiClient } from '../../src/node/cluster/api-client.js';
import { Field } from '../../src/core/documents/field.js';
import { Inventory, objectsIn, type KubeObject } from '../../src/core/documents/objects.js';
import { Policy } from '../../src/core/rbac/policy.js';
import { readReview } from '../../src/core/rbac/review.js';
import { releaseNamed } from '../../src/core/releases/release.js';
import type { ControlPlane } from '../../src/sandbox/control-plane.js';
import type { Tally } from './comparison.js';
import { Random } from './random.js';

const API = 'rbac.authorization.k8s.io/v1';
const NAMESPACES = ['default', 'kube-system', 'kube-public'];
const VERBS = ['get', 'list', 'create', 'delete'];
const GROUPS = ['', 'apps', 'example.com'];
const RESOURCES = ['pods', 'nodes', 'deployments', 'secrets', 'widgets'];
const SUBRESOURCES = ['status', 'log'];
const PATHS = ['/healthz', '/metrics', '/metrics/slis', '/logs', '/logs/a', '/api', '/'];
const REVIEWS_PER_POLICY = 1000;

/** Each policy has its own users and labels, so that several can stand in one cluster. */
function randomPolicy(random: Random, id: string) {
  const some = <T>(items: readonly T[], most = 2) =>
    random.several(random.chance(0.01) ? 0 : 1, most, () => random.pick(items));
  const rule = () =>
    random.chance(0.12)
      ? { verbs: some([...VERBS, '*']), nonResourceURLs: some([...PATHS, '*', '/logs/*', '/metrics*', '/l**', '*s']) }
      : {
          verbs: some([...VERBS, '*', 'GET'], 3),
          apiGroups: some([...GROUPS, '*']),
          resources: some([...RESOURCES, '*', '*/status', 'pods/log', 'pods/status', 'pods/*', '*/*', 'Pods'], 3),
          resourceNames: random.chance(0.25) ? some(['one', 'two', '*', '']) : undefined,
        };
  const tier = (level: number) => `${id}-tier-${level}`;
  const roles = random.several(12, 12, (index) => {
    // A role selects only lower tiers, because what a cycle settles on depends on timing.
    const level = index % 4;
    const aggregates = level > 0 && random.chance(0.4);
    const builtIn = random.chance(0.2)
      ? {
          [`rbac.authorization.k8s.io/aggregate-to-${random.pick(['view', 'edit', 'admin'])}`]: random.pick([
            'true',
            'true',
            'false',
          ]),
        }
      : {};
    const key = tier(random.between(0, level - 1));
    const exists = { key, operator: 'Exists' };
    const selector = () =>
      random.pick([
        { matchLabels: { [key]: 'a' } },
        { matchExpressions: [exists] },
        { matchExpressions: [{ key, operator: 'In', values: ['b'] }] },
        { matchExpressions: [exists, { key, operator: 'NotIn', values: ['a'] }] },
      ]);
    return {
      kind: 'ClusterRole',
      metadata: { name: `${id}-role-${index}`, labels: { [tier(level)]: random.pick(['a', 'b']), ...builtIn } },
      rules: random.several(0, 3, rule),
      aggregationRule: aggregates ? { clusterRoleSelectors: random.several(1, 2, selector) } : undefined,
    };
  });
  const namespaced = random.several(8, 8, (index) => ({
    kind: 'Role',
    metadata: { name: `${id}-role-${index}`, namespace: random.pick(NAMESPACES) },
    rules: random.several(1, 3, rule),
  }));
  const person = () => `${id}-${random.between(0, 3)}`;
  const shared = ['system:serviceaccounts', 'system:serviceaccounts:default', 'system:authenticated'];
  const subject = () =>
    random.pick([
      { kind: 'User', name: person() },
      { kind: 'User', name: `system:serviceaccount:default:${person()}` },
      { kind: 'Group', name: random.chance(0.1) ? random.pick(shared) : person() },
      { kind: 'ServiceAccount', name: person(), namespace: random.chance(0.7) ? random.pick(NAMESPACES) : undefined },
    ]);
  const bindings = random.several(30, 30, (index) => {
    const cluster = random.chance(0.35);
    const name = random.chance(0.25)
      ? random.pick(['view', 'edit', 'admin', 'system:kube-scheduler'])
      : `${id}-role-${random.between(0, 12)}`;
    return {
      kind: cluster ? 'ClusterRoleBinding' : 'RoleBinding',
      metadata: { name: `${id}-binding-${index}`, namespace: cluster ? undefined : random.pick(NAMESPACES) },
      roleRef: { kind: random.chance(cluster ? 0.05 : 0.5) ? 'Role' : 'ClusterRole', name },
      subjects: random.several(1, 3, subject),
    };
  });
  const review = () => ({
    user: random.pick([
      person(),
      `system:serviceaccount:${random.pick(NAMESPACES)}:${person()}`,
      random.pick(['system:kube-scheduler', 'system:anonymous', person()]),
    ]),
    groups: random.several(0, 2, () =>
      random.chance(0.02) ? 'system:masters' : random.pick([person(), random.pick(shared)]),
    ),
    ...(random.chance(0.12)
      ? { nonResourceAttributes: { verb: random.pick(VERBS), path: random.pick(PATHS) } }
      : {
          resourceAttributes: {
            verb: random.pick([...VERBS, ...VERBS, '*']),
            group: random.pick([...GROUPS, '', '*']),
            resource: random.pick([...RESOURCES, 'pods', '*', 'pods/log']),
            subresource: random.chance(0.25) ? random.pick(SUBRESOURCES) : undefined,
            name: random.pick(['one', 'other', undefined]),
            namespace: random.pick([...NAMESPACES, undefined]),
          },
        }),
  });
  return { objects: [...roles, ...namespaced, ...bindings].map((object) => ({ apiVersion: API, ...object })), review };
}

/** A policy with what the real server made of it. */
interface Answered {
  readonly objects: readonly { readonly object: unknown; readonly stored: boolean }[];
  readonly reviews: readonly (readonly [spec: unknown, allowed: boolean])[];
}

const inventoryOf = (objects: readonly unknown[]) =>
  new Inventory(objectsIn(Field.of(objects, 'policy', 'file').document));

export function rbacDisagreements(release: string, { objects, reviews }: Answered): string[] {
  const inventory = inventoryOf(objects.map(({ object }) => object));
  const policy = new Policy(releaseNamed(release), inventory, { namespace: 'default' });
  const isRefused = (value: unknown) => policy.refused.some(({ object }) => object.field.value === value);
  const isAllowed = (spec: unknown) => {
    const read = readReview({ spec });
    return typeof read === 'string' ? undefined : policy.authorize(read.identity, read.request) !== undefined;
  };
  return [
    ...objects.flatMap(({ object, stored }) =>
      stored === isRefused(object) ? `the server ${stored ? 'stores' : 'refuses'} ${JSON.stringify(object)}` : [],
    ),
    ...reviews.flatMap(([spec, allowed]) =>
      allowed === isAllowed(spec) ? [] : `the server ${allowed ? 'allows' : 'denies'} ${JSON.stringify(spec)}`,
    ),
  ];
}

async function settled(admin: ApiClient): Promise<void> {
  const version = async () =>
    JSON.stringify((await admin.expect('GET', `/apis/${API}/clusterroles`)).get('items').value);
  for (let [before, now] = ['', await version()]; before !== now; [before, now] = [now, await version()])
    await sleep(500);
}

async function askServer(admin: ApiClient, objects: readonly unknown[], specs: readonly unknown[]): Promise<Answered> {
  const created = new Map<unknown, string>();
  // Lower tiers go first and settle, so that no role is ever aggregated from rules that are about to be replaced.
  const tierOf = ({ name, field }: KubeObject) =>
    field.get('aggregationRule').exists ? Number(name.split('-').at(-1)) % 4 : 0;
  for (const tier of [0, 1, 2, 3]) {
    for (const { kind, name, namespace, field } of inventoryOf(objects).objects.filter(
      (each) => tierOf(each) === tier,
    )) {
      const path = resourcePath({ apiVersion: API, resource: `${kind.toLowerCase()}s`, namespace });
      if ((await admin.request('POST', path, { body: field.value })).ok) created.set(field.value, `${path}/${name}`);
    }
    await settled(admin);
  }
  const reviews: [unknown, boolean][] = [];
  for (const spec of specs) {
    const answer = await admin.expect('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body: { spec } });
    reviews.push([spec, answer.get('status', 'allowed').value === true]);
  }
  for (const path of created.values()) await admin.expect('DELETE', path);
  return { objects: objects.map((object) => ({ object, stored: created.has(object) })), reviews };
}

/** The plane must run the aggregation controller. */
export async function rbacParity(
  { admin }: ControlPlane,
  release: string,
  count: number,
  seed: number,
): Promise<Tally> {
  const records: Answered[] = [];
  const asSent = (values: readonly unknown[]) => JSON.parse(JSON.stringify(values)) as unknown[];
  for (let done = 0; done < count; done += REVIEWS_PER_POLICY) {
    const { objects, review } = randomPolicy(new Random(seed * 1_000_000 + done), `p${seed}-${done}`);
    const specs = Array.from({ length: Math.min(REVIEWS_PER_POLICY, count - done) }, review);
    records.push(await askServer(admin, asSent(objects), asSent(specs)));
  }
  return {
    compared: count,
    accepted: records.flatMap(({ reviews }) => reviews).filter(([, allowed]) => allowed).length,
    disagreements: records.flatMap((record) => rbacDisagreements(release, record)),
    records,
  };
}
