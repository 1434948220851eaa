// What ties a manifest to a kustomization that does not list it. Names are compared as they are written.
import type { Field } from '../documents/field.js';
import { groupBy, type KubeObject } from '../documents/objects.js';

/** A place at which one object names another. */
export interface Reference {
  readonly from: KubeObject;
  readonly at: Field;
  /** The kind and the name of the other. */
  readonly to: string;
}

export const idOf = ({ kind, name }: Pick<KubeObject, 'kind' | 'name'>): string => `${kind}/${name}`;

export const isToDefinition = ({ to }: Reference): boolean => to.startsWith('CustomResourceDefinition/');

function referencesOf(from: KubeObject): Reference[] {
  const { field, kind } = from;
  const named = (other: string, at: Field, name = at.nonEmpty): Reference[] =>
    name === undefined ? [] : [{ from, at, to: idOf({ kind: other, name }) }];
  if (/^(Cluster)?RoleBinding$/.test(kind))
    return [
      ...named(field.get('roleRef', 'kind').text ?? '', field.get('roleRef', 'name')),
      ...field.get('subjects').items.flatMap((subject) => named(subject.get('kind').text ?? '', subject.get('name'))),
    ];
  if (/^(Cluster)?Role$/.test(kind))
    return field.get('rules').items.flatMap((rule) => {
      const defined = (at: Field) => rule.get('apiGroups').texts.map((group) => `${at.text ?? ''}.${group}`);
      return rule
        .get('resources')
        .items.flatMap((at) => defined(at).flatMap((name) => named('CustomResourceDefinition', at, name)));
    });
  const pod = field.get('spec', ...(kind === 'CronJob' ? ['jobTemplate', 'spec'] : []), 'template', 'spec');
  const mounted = pod.get('volumes').items.map((volume) => volume.get('configMap'));
  return [
    ...named('ServiceAccount', pod.get('serviceAccountName')),
    ...mounted.flatMap((each) => (each.get('optional').value === true ? [] : named('ConfigMap', each.get('name')))),
  ];
}

/** Some objects, with all that they name. */
export class Wired {
  readonly defined: ReadonlySet<string>;
  readonly references: ReadonlyMap<string, readonly Reference[]>;

  /** `generated` are the ids of further objects, which no file holds. */
  constructor(
    readonly objects: readonly KubeObject[],
    generated: readonly string[] = [],
  ) {
    this.defined = new Set([...objects.map(idOf), ...generated]);
    this.references = groupBy(objects.flatMap(referencesOf), ({ to }) => to);
  }

  /** The places among the others that name one of these. */
  neededBy(others: readonly Wired[]): Reference[] {
    return this.objects.flatMap((object) => others.flatMap(({ references }) => references.get(idOf(object)) ?? []));
  }

  /** The places here that name a role, an account or a ConfigMap which only the others have. */
  needsOf(others: readonly Wired[]): Reference[] {
    return [...this.references].flatMap(([id, references]) =>
      !this.defined.has(id) && others.some(({ defined }) => defined.has(id))
        ? references.filter((each) => !isToDefinition(each))
        : [],
    );
  }

  /** Whether one of these has the name of one of the others, or binds again what one of them binds. */
  standsInFor(others: readonly Wired[]): boolean {
    return this.objects.some((object) => {
      const own = object.kind.endsWith('RoleBinding') ? referencesOf(object).map(({ to }) => to) : [];
      const covers = ({ from }: Reference) =>
        (from.kind === 'ClusterRoleBinding' || (from.kind === object.kind && from.namespace === object.namespace)) &&
        own.every((id) => referencesOf(from).some(({ to }) => to === id));
      return others.some(
        ({ defined, references }) => defined.has(idOf(object)) || references.get(own[0] ?? '')?.some(covers),
      );
    });
  }
}
