import type { Field } from '../documents/field.js';
import { cached, groupBy, type Inventory } from '../documents/objects.js';
import type { ApiResource } from '../releases/data-format.js';
import type { Release } from '../releases/release.js';
import type { AccessRequest } from './request.js';

export interface KnownResource extends ApiResource {
  readonly singular?: string;
  /** The `scope` of the CustomResourceDefinition that defines it. */
  readonly definedAt?: Field;
  /** No API serves it. */
  readonly isVirtual?: boolean;
}

/** RBAC uses these names for impersonation and signing, though no API serves them. */
const VIRTUAL: KnownResource[] = [
  { group: '', name: 'users', kind: 'User' },
  { group: '', name: 'groups', kind: 'Group' },
  { group: 'certificates.k8s.io', name: 'signers', kind: 'Signer' },
].map((resource) => ({ ...resource, namespaced: false, versions: [], isVirtual: true }));

function customResources(inventory: Inventory): KnownResource[] {
  return inventory.ofKind('CustomResourceDefinition', 'apiextensions.k8s.io').flatMap(({ field }) => {
    const spec = field.get('spec');
    const [name, kind = '', singular] = ['plural', 'kind', 'singular'].map((key) => spec.get('names', key).text);
    const group = spec.get('group').text;
    if (!name || !group) return [];
    const versions = spec
      .get('versions')
      .items.flatMap((version) => (version.get('served').value === false ? [] : (version.get('name').text ?? [])));
    const shortNames = spec.get('names', 'shortNames').texts;
    return {
      group,
      name,
      kind,
      singular,
      shortNames,
      versions,
      namespaced: spec.get('scope').text !== 'Cluster',
      definedAt: spec.get('scope'),
    };
  });
}

/** The resources of a release, and those that the input defines. */
export class Resources {
  readonly all: readonly KnownResource[];
  readonly builtInGroups: ReadonlySet<string>;
  private readonly byName: Map<string, KnownResource[]>;

  constructor(release: Release, inventory: Inventory) {
    this.all = [...release.data.resources, ...VIRTUAL, ...customResources(inventory)];
    this.builtInGroups = new Set(release.data.resources.map(({ group }) => group));
    this.byName = groupBy(this.all, ({ name }) => name);
  }

  named(name: string): readonly KnownResource[] {
    return this.byName.get(name) ?? [];
  }

  find(group: string, name: string): KnownResource | undefined {
    return this.named(name).findLast((resource) => resource.group === group);
  }

  /** As kubectl reads `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`. */
  resolve(written: string): KnownResource | undefined {
    const [name = '', ...rest] = written.toLowerCase().split('.');
    const group = rest.join('.');
    const inGroup = this.all.filter(
      (resource) =>
        !group ||
        resource.group === group ||
        resource.versions.some((version) => group === `${version}.${resource.group}`),
    );
    return (
      inGroup.find((resource) => resource.name === name) ??
      inGroup.find(
        (resource) =>
          resource.singular === name || resource.kind.toLowerCase() === name || resource.shortNames?.includes(name),
      )
    );
  }

  /** The attributes that the API server derives from the real HTTP request, which kubectl's question does not have. */
  asSent(request: AccessRequest): AccessRequest {
    if (request.path !== undefined) return request;
    const collection = request.verb === 'deletecollection' || (request.verb === 'create' && !request.subresource);
    const name = collection ? undefined : request.name;
    if (request.group === '' && request.resource === 'namespaces') return { ...request, name, namespace: name };
    // To bind or escalate, the check is made in the namespace of the binding, even for a ClusterRole.
    const clusterScoped = this.find(request.group, request.resource)?.namespaced === false && request.verb !== 'bind';
    return { ...request, name, namespace: clusterScoped ? undefined : request.namespace };
  }
}

const known = new WeakMap<object, Map<Release, Resources>>();

/** Scopes that have the same definitions share their resources. */
export function resourcesOf(release: Release, inventory: Inventory): Resources {
  const byRelease = cached(known, inventory.ofKind('CustomResourceDefinition'), () => new Map<Release, Resources>());
  return cached(byRelease, release, () => new Resources(release, inventory));
}
