import { LIVE_KINDS } from '../../core/distributions/catalog.js';
import { toYaml } from '../../core/documents/emit.js';
import { isMapping, type Field } from '../../core/documents/field.js';
import { describeObject, objectsIn, type KubeObject } from '../../core/documents/objects.js';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { describeSelector } from '../../core/documents/selector.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { releaseIn } from '../../core/releases/version.js';
import { maySchedule } from '../../core/setup/other-schedulers.js';
import { placementKinds } from '../../core/simulation/kinds.js';
import type { Gap } from '../../core/statement.js';
import { resourcePath, type ApiClient, type ApiResponse } from './api-client.js';

interface Listing {
  readonly apiVersion: string;
  readonly kind: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
  /** Credentials that may not list it in all namespaces are tried in this one. */
  readonly orIn?: string;
  /** A server that does not serve it has none. */
  readonly mayBeAbsent?: boolean;
}

const listings = (apiVersion: string, ...kinds: string[]): Listing[] =>
  kinds.map((kind) => ({ apiVersion, kind, resource: `${kind.toLowerCase()}s` }));

const RBAC = listings('rbac.authorization.k8s.io/v1', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding');
const DEFINITIONS = listings('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const ACCOUNTS = listings('v1', 'ServiceAccount');
const LEASES: Listing = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  resource: 'leases',
  fieldSelector: 'metadata.namespace!=kube-node-lease',
};
const PODS: Listing = { apiVersion: 'v1', kind: 'Pod', resource: 'pods' };
const WORKLOADS: Listing[] = [
  ...ACCOUNTS,
  LEASES,
  ...listings('apps/v1', 'Deployment', 'StatefulSet', 'DaemonSet'),
  // The control plane's mirror pods, and the pods that wait for a node.
  { ...PODS, namespace: 'kube-system', fieldSelector: 'spec.nodeName!=' },
  { ...PODS, fieldSelector: 'spec.nodeName=' },
];
const PAGE = 500;
const LOG_WAIT_MS = 10_000;

/** The bound pods of a workload that may be a scheduler, unless all of its namespace's are read. */
function podsOfScheduler({ field, namespace }: KubeObject): Listing[] {
  const labelSelector = describeSelector(field.get('spec', 'selector'));
  const isWanted = namespace !== 'kube-system' && maySchedule(field.get('spec', 'template', 'spec'));
  return isWanted ? [{ ...PODS, namespace, labelSelector, fieldSelector: 'spec.nodeName!=' }] : [];
}

/** Reads a cluster into objects, with GET requests alone. Secrets are never asked for. */
export class Snapshot {
  readonly objects: KubeObject[] = [];
  readonly unread: Gap[] = [];
  readonly unreadKinds = new Set<string>();
  release: string | undefined;
  time: Date | undefined;
  /** All four kinds of RBAC object were read. */
  wholeRbac = false;
  /** Its CustomResourceDefinitions were read. */
  wholeDefinitions = false;

  constructor(private readonly client: ApiClient) {}

  get namespace(): string | undefined {
    return this.client.connection.namespace;
  }

  async read(withWorkloads: boolean): Promise<void> {
    await this.readRelease();
    this.add(await this.listSetups(withWorkloads ? WORKLOADS : []));
    this.add(await Promise.all(this.objects.flatMap(podsOfScheduler).map((listing) => this.list(listing))));
  }

  async readPlacement(): Promise<void> {
    await this.readRelease();
    this.add(await this.listPlacement());
  }

  /** Reads all that may keep a pod waiting. Events are read only for the given namespace, if there is one. */
  async readPending(namespace: string | undefined): Promise<void> {
    await this.readRelease();
    const more = [
      ...[...ACCOUNTS, ...listings('v1', 'ResourceQuota')].map((each) => ({ ...each, orIn: namespace })),
      LEASES,
      { apiVersion: 'batch/v1', kind: 'CronJob', resource: 'cronjobs', namespace, mayBeAbsent: true },
      { apiVersion: 'v1', kind: 'Event', resource: 'events', namespace, fieldSelector: 'type=Warning' },
    ];
    this.add((await Promise.all([this.listSetups(more), this.listPlacement(namespace)])).flat());
  }

  async logOf(pod: KubeObject, container: string, isPrevious: boolean): Promise<string | Gap> {
    const query = new URLSearchParams({ container, tailLines: '500', previous: String(isPrevious) });
    if (!isPrevious) query.set('sinceSeconds', '900');
    const path = `${resourcePath({ ...pod, resource: 'pods', subresource: 'log' })}?${query.toString()}`;
    const answer = await this.client
      .request('GET', path, { signal: AbortSignal.timeout(LOG_WAIT_MS) })
      .catch((error: unknown) => ({ ok: false, text: '', message: causeOf(error) }));
    return answer.ok
      ? answer.text
      : { code: 'cluster', what: `the log of ${describeObject(pod)}`, why: answer.message };
  }

  /** The RBAC, the definitions, and with `more` also the custom resources that start a scheduler. */
  private async listSetups(more: readonly Listing[]): Promise<(KubeObject[] | undefined)[]> {
    const lists = await Promise.all([...RBAC, ...DEFINITIONS, ...more].map((listing) => this.list(listing)));
    this.wholeRbac = !lists.slice(0, RBAC.length).includes(undefined);
    this.wholeDefinitions = lists[RBAC.length] !== undefined;
    const definitions = new Set(lists[RBAC.length]?.map(({ name }) => name));
    for (const { apiVersion, kind, definition } of more.length ? LIVE_KINDS : [])
      if (definitions.has(definition))
        lists.push(await this.list({ apiVersion, kind, resource: definition.replace(/\..*/, '') }));
    return lists;
  }

  /** The kinds that bear on placement, each in the first version in which the cluster serves it. */
  private async listPlacement(namespace?: string): Promise<KubeObject[][]> {
    const groups = await this.get('/apis', "the cluster's API groups");
    const versionsOf = (group: string) =>
      group
        ? (groups?.get('groups').named(group)?.get('versions').items ?? []).flatMap(
            (each) => each.get('groupVersion').text ?? [],
          )
        : ['v1'];
    return Promise.all(
      placementKinds().map(async ({ group, kind, resource, namespaced }) => {
        for (const apiVersion of versionsOf(group)) {
          const orIn = namespaced ? namespace : undefined;
          const objects = await this.list({ apiVersion, kind, resource, orIn, mayBeAbsent: true });
          if (objects?.length !== 0) return objects ?? [];
        }
        return [];
      }),
    );
  }

  private async readRelease(): Promise<void> {
    const response = await this.client.request('GET', '/version');
    this.release = releaseIn(this.bodyOf(response, "the cluster's release")?.get('gitVersion').text);
    this.time = response.date === undefined ? undefined : new Date(response.date);
  }

  private add(lists: readonly (readonly KubeObject[] | undefined)[]): void {
    for (const object of lists.flat()) if (object) this.objects.push(object);
    this.unread.sort((a, b) => a.what.localeCompare(b.what));
  }

  async addConfigMap(namespace: string, name: string, mayBeAbsent = false): Promise<void> {
    const response = await this.client.request(
      'GET',
      resourcePath({ apiVersion: 'v1', resource: 'configmaps', namespace, name }),
    );
    if (mayBeAbsent && response.status === 404) return;
    const body = this.bodyOf(response, `the cluster's ConfigMap ${namespace}/${name}`);
    if (body) this.objects.push(...objectOf(body, { apiVersion: 'v1', kind: 'ConfigMap' }));
  }

  private async get(path: string, what: string): Promise<Field | undefined> {
    return this.bodyOf(await this.client.request('GET', path), what);
  }

  private bodyOf(response: ApiResponse, what: string): Field | undefined {
    const { ok, status, body } = response;
    if (status === 401)
      throw new SchedkitError(
        'cluster',
        `${withoutSecrets(this.client.connection.server)} refuses the kubeconfig's credentials (Unauthorized)`,
      );
    if (ok && isMapping(body.value)) return body;
    this.unread.push({ code: 'cluster', what, why: ok ? 'the answer is no JSON object' : response.message });
    return undefined;
  }

  private async list(listing: Listing, mayRestart = true): Promise<KubeObject[] | undefined> {
    const objects: KubeObject[] = [];
    let token: string | undefined;
    do {
      const query = new URLSearchParams({
        limit: String(PAGE),
        fieldSelector: listing.fieldSelector ?? '',
        continue: token ?? '',
      });
      if (listing.labelSelector) query.set('labelSelector', listing.labelSelector);
      const response = await this.client.request('GET', `${resourcePath(listing)}?${query.toString()}`);
      // A list that took too long has lost its place.
      if (response.status === 410 && mayRestart) return this.list(listing, false);
      if (response.status === 404 && listing.mayBeAbsent) return [];
      const body = this.bodyOf(response, `the cluster's ${listing.resource}`);
      if (!body) this.unreadKinds.add(listing.kind);
      if (response.status === 403 && listing.orIn)
        return this.list({ ...listing, namespace: listing.orIn, orIn: undefined });
      if (!body) return undefined;
      for (const item of body.get('items').items) objects.push(...objectOf(item, listing));
      token = body.get('metadata', 'continue').nonEmpty;
    } while (token);
    return objects;
  }
}

function objectOf(item: Field, { apiVersion, kind }: Pick<Listing, 'apiVersion' | 'kind'>): KubeObject[] {
  const [metadata, versions] = [item.get('metadata').value, item.get('spec', 'versions').items];
  if (!isMapping(item.value) || !isMapping(metadata)) return [];
  // These two are most of a cluster's bytes, and nothing reads them.
  delete metadata.managedFields;
  for (const { value } of versions) if (isMapping(value)) delete value.schema;
  const name = describeObject({
    kind,
    name: item.get('metadata', 'name').text ?? '',
    namespace: item.get('metadata', 'namespace').text,
  });
  const value = { apiVersion, kind, ...item.value };
  const manifest = () => toYaml({ ...value, status: undefined });
  const source = { name: `${name} in the cluster`, origin: 'cluster', text: '', manifest } as const;
  return objectsIn({ source, value, start: 0, end: 0 });
}
