// Rules, taken apart into rights that can be compared.
//
// A wildcard also stands for names that no one has written, so several narrower rights never add up to a wider one.
// Some rules therefore cover a right exactly when one of their rights does.
import { addTo, cached, distinct } from '../documents/objects.js';
import { clusterScopedEntries } from '../rbac/dead-entries.js';
import { VERBS } from '../rbac/grant.js';
import type { Role, RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';

/** One entry of each of a rule's lists. */
export interface SingleRight {
  readonly verb: string;
  readonly group: string;
  /** Empty for a URL. */
  readonly resource: string;
  readonly name?: string;
  readonly url?: string;
}

export interface WrittenRight extends SingleRight {
  readonly rule: RoleRule;
  /** The role that is bound, which differs from the rule's own under aggregation. */
  readonly bound: Role;
}

export function rightsInRule(rule: RoleRule, bound: Role): WrittenRight[] {
  const names = rule.resourceNames.length ? rule.resourceNames : [undefined];
  const targets = [
    ...rule.nonResourceURLs.map((url) => ({ group: '', resource: '', url: url.replace(/\*+$/, '*') })),
    ...rule.apiGroups.flatMap((group) =>
      rule.resources.flatMap((resource) => names.map((name) => ({ group, resource, name }))),
    ),
  ];
  return targets.flatMap((target) => rule.verbs.map((verb) => ({ verb, rule, bound, ...target })));
}

/** The entries of `resources` that include one: itself, the wildcard, and the wildcard for its subresource. */
function resourcesAround(resource: string): string[] {
  const slash = resource.indexOf('/');
  if (slash > 0 && !resource.startsWith('*/')) return [resource, '*', `*${resource.slice(slash)}`];
  return resource === '*' ? ['*'] : [resource, '*'];
}

type Inclusion = <T extends string | undefined>(includes: (wide: T, narrow: T) => boolean, one: T, other: T) => boolean;

const includesWord = (wide: string, narrow: string) => wide === '*' || wide === narrow;
const includesName = (wide: string | undefined, narrow: string | undefined) => wide === undefined || wide === narrow;
const includesResource = (wide: string, narrow: string) => wide === narrow || resourcesAround(narrow).includes(wide);
const includesUrl = (wide: string, narrow: string) =>
  wide === narrow || (wide.endsWith('*') && narrow.startsWith(wide.slice(0, -1)));

const inEachList =
  (holds: Inclusion) =>
  (one: SingleRight, other: SingleRight): boolean => {
    if (!holds(includesWord, one.verb, other.verb)) return false;
    if (one.url !== undefined || other.url !== undefined)
      return one.url !== undefined && other.url !== undefined && holds(includesUrl, one.url, other.url);
    return (
      holds(includesWord, one.group, other.group) &&
      holds(includesResource, one.resource, other.resource) &&
      holds(includesName, one.name, other.name)
    );
  };

/** Whether the first allows every request that the second does. */
export const coversRight = inEachList((includes, one, other) => includes(one, other));
/** Whether some request is allowed by both. */
export const overlapsRight = inEachList((includes, one, other) => includes(one, other) || includes(other, one));

/** Whether a right is known to match no request. Of the policies, the first that knows a resource has the say. */
export function isDeadRight(right: WrittenRight, inNamespace: boolean, policies: readonly Policy[]): boolean {
  const { verb, group, resource, url, rule } = right;
  if (url !== undefined) return inNamespace;
  const [type = ''] = resource.split('/');
  const knowing = policies.find(({ resources }) => resources.find(group, type));
  if (!knowing) {
    // A rule with several groups pairs each with every resource. Impersonation uses known names in a group of its own.
    const isPlain = VERBS.includes(verb) || (verb === '*' && group !== 'authentication.k8s.io');
    return isPlain && policies.some(({ resources }) => resources.builtInGroups.has(group) && resources.named(type)[0]);
  }
  if (!inNamespace) return false;
  // Only a request for one Namespace by its name is made in that namespace.
  if (group === '' && resource === 'namespaces') return ['list', 'create', 'deletecollection'].includes(verb);
  return (
    clusterScopedEntries(knowing, { ...rule, verbs: [verb], apiGroups: [group], resources: [resource] }).length > 0
  );
}

/** Rights, indexed by resource and name. */
export class RightSet {
  private readonly byResource = new Map<string, Map<string | undefined, WrittenRight[]>>();
  private readonly differences = new Map<RightSet | undefined, readonly WrittenRight[]>();
  private readonly all: readonly WrittenRight[];

  constructor(rights: readonly WrittenRight[]) {
    this.all = distinct(rights, ({ verb, group, resource, name, url }) =>
      JSON.stringify([verb, group, resource, name, url]),
    );
    for (const right of this.all)
      addTo(
        cached(this.byResource, right.resource, () => new Map<string | undefined, WrittenRight[]>()),
        right.name,
        right,
      );
  }

  private some({ resource, name }: SingleRight, test: (held: WrittenRight) => boolean): boolean {
    return resourcesAround(resource).some((each) => {
      const byName = this.byResource.get(each);
      return [name, undefined].some((key) => byName?.get(key)?.some(test));
    });
  }

  covers(right: SingleRight): boolean {
    return this.some(right, (held) => coversRight(held, right));
  }

  /** Those that allow some of what a right does. */
  overlapping(right: SingleRight): WrittenRight[] {
    const { resource, name } = right;
    const near = resource.startsWith('*')
      ? this.all
      : resourcesAround(resource).flatMap((each) => {
          const byName = this.byResource.get(each);
          const names = name === undefined ? [...(byName?.keys() ?? [])] : [name, undefined];
          return names.flatMap((key) => byName?.get(key) ?? []);
        });
    return near.filter((held) => overlapsRight(held, right));
  }

  /** The rights that another set does not cover, less those that a wider one of this set includes. */
  beyond(other: RightSet | undefined): readonly WrittenRight[] {
    return cached(this.differences, other, () =>
      this.all.filter(
        (right) => !other?.covers(right) && !this.some(right, (held) => held !== right && coversRight(held, right)),
      ),
    );
  }
}
