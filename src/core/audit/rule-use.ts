// Which rights of one rule were used.
import { distinct } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { rightsOf, VERBS } from '../rbac/grant.js';
import type { RoleRule } from '../rbac/objects.js';
import { requestFor, ruleResource, type AccessRequest } from '../rbac/request.js';
import { isOfClass, type RequestClass } from './checks.js';
import type { Holding } from './holders.js';
import type { Usage } from './usage.js';
import { hasStar, serves, type Use } from './uses.js';

/** One verb on one resource, as a rule writes it. */
export interface RightUse {
  readonly right: AccessRequest;
  /** What stays of it: itself, nothing, or those parts of a wildcard that are needed. */
  readonly needed: readonly AccessRequest[];
  readonly isNeeded: boolean;
  /** The log shows no request of its class from anyone. */
  readonly unlogged?: RequestClass;
}

/** The uses that a rule may have served through one binding. */
export function usesThrough(rule: RoleRule, { binding, scope }: Holding, { uses }: Usage): Use[] {
  const { namespace } = binding;
  const isAnywhere = namespace === undefined || scope.namespaceAssumed(binding.at).length > 0;
  const resources = rule.resources.some((each) => each.startsWith('*')) ? [...uses.keys()] : rule.resources;
  return distinct([...resources, ''])
    .flatMap((resource) => uses.get(resource) ?? [])
    .filter((use) => (isAnywhere || use.inAnyNamespace === true || use.namespace === namespace) && serves(rule, use));
}

/** What a wildcard must go on giving where the log may leave out a class of requests. */
function standInsFor(kind: RequestClass, right: AccessRequest): Use[] {
  if (kind === 'reads') return ['get', 'list', 'watch'].map((verb) => ({ ...right, verb }));
  const [verbs, resources] =
    kind === 'events'
      ? [
          ['create', 'patch'],
          ['events', 'events.events.k8s.io'],
        ]
      : [['get', 'create', 'update'], ['leases.coordination.k8s.io']];
  return resources.flatMap((resource) => verbs.map((verb) => ({ ...requestFor(verb, resource), onAnyName: true })));
}

/** The paths of a rule that serve none of these uses. */
export const unusedPaths = (rule: RoleRule, uses: readonly Use[]): string[] =>
  rule.nonResourceURLs.filter(
    (url) => !hasPlaceholder(url) && !uses.some((use) => serves({ ...rule, nonResourceURLs: [url] }, use)),
  );

/** The rights of a rule on resources. `unshown` are the classes of which the log has no request. */
export function rightUsesOf(rule: RoleRule, uses: readonly Use[], unshown: readonly RequestClass[]): RightUse[] {
  const unplaced = distinct(
    uses
      .filter(({ path }) => path === undefined)
      .map(({ verb, group, resource, subresource, name, onAnyName }) => ({
        verb,
        group,
        resource,
        subresource,
        name: rule.resourceNames.length ? name : undefined,
        onAnyName,
      })),
  );
  return distinct(rightsOf({ ...rule, nonResourceURLs: [] }, undefined)).map((right) => {
    const { verb, group, name } = right;
    const written = ruleResource(right);
    const alone = {
      ...rule,
      verbs: [verb],
      apiGroups: [group],
      resources: [written],
      resourceNames: name ? [name] : [],
    };
    const unlogged = unshown.find((kind) => isOfClass(kind, right));
    const standIns = unlogged ? [] : unshown.flatMap((kind) => standInsFor(kind, right));
    const needed = distinct(
      [...unplaced, ...(hasStar(right) ? standIns : [])]
        .filter((use) => serves(alone, use))
        .map((use) => ({
          verb: use.verb,
          group: use.group,
          resource: use.resource,
          subresource: use.subresource,
          name,
        })),
    );
    const verbs = needed.flatMap((each) => (each.group === group && ruleResource(each) === written ? each.verb : []));
    const isNeeded =
      verbs.includes(verb) ||
      (verb === '*' && VERBS.every((each) => verbs.includes(each))) ||
      [verb, group, written, name].some(hasPlaceholder);
    return { right, needed: isNeeded ? [right] : needed, isNeeded, unlogged };
  });
}
