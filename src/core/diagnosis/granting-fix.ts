// Fixes that widen access. Each one's summary says who gets what.
import type { Edit } from '../documents/edit.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { callOut } from '../rbac/escalation.js';
import { rightsOf } from '../rbac/grant.js';
import type { Binding } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import type { Repair } from '../rbac/repair.js';
import { describeRequests, type AccessRequest } from '../rbac/request.js';
import type { Fix } from './rule.js';

function grantingFix(sentences: string[], edits: readonly Edit[], grants: readonly AccessRequest[]): Fix | undefined {
  return edits.length ? { summary: [...sentences, ...callOut(grants)].join(' '), edits, grants } : undefined;
}

function grantSentences(user: string, rights: readonly AccessRequest[]): string[] {
  const [wide, narrow] = [rights.filter(({ namespace }) => !namespace), rights.filter(({ namespace }) => namespace)];
  return [
    ...(wide.length ? [`Grant ${describeRequests(wide, Infinity)} to ${user}, cluster-wide.`] : []),
    ...(narrow.length ? [`Grant ${describeRequests(narrow, Infinity)} to ${user}.`] : []),
  ];
}

/** A fix that adds rules for each of some users. Nothing, unless it can be made for all. */
export function fixByRules(repairs: ReadonlyMap<string, Repair | undefined>): Fix | undefined {
  const made = [...repairs].flatMap(([user, each]) => (each ? { ...each, user } : []));
  if (made.length < repairs.size) return undefined;
  const removed = made.flatMap(({ dropped }) =>
    dropped.map(({ written, rule }) => `${written} from ${describeObject(rule.role)}`),
  );
  const sentences = [
    ...made.flatMap(({ user, rights }) => grantSentences(user, rights)),
    ...(removed.length ? [`Remove ${listed(removed)}, where it granted nothing.`] : []),
  ];
  return grantingFix(
    sentences,
    made.flatMap(({ edits }) => edits),
    made.flatMap(({ rights }) => rights),
  );
}

/** A fix that corrects a rule where it stands. `gains` has the new rights of each who holds it. */
export function fixByCorrection(
  action: string,
  edits: readonly Edit[],
  gains: ReadonlyMap<string, readonly AccessRequest[]>,
): Fix | undefined {
  const sentences = [...gains].flatMap(([who, rights]) => grantSentences(who, rights));
  return grantingFix([action, ...sentences], edits, [...gains.values()].flat());
}

export const rightsThrough = (policy: Policy, binding: Binding): AccessRequest[] =>
  policy.rulesOf(binding).flatMap((rule) => rightsOf(rule, binding.namespace));

/** A fix after which some bindings reach `who`. `action` is a sentence on its edits. */
export function fixByBindings(
  action: string,
  edits: readonly Edit[],
  who: string,
  bindings: readonly Binding[],
  policy: Policy,
): Fix | undefined {
  const roles = bindings.map(
    ({ roleKind, roleName, namespace }) =>
      `the ${roleKind} ${roleName} ${namespace ? `in ${namespace}` : 'cluster-wide'}`,
  );
  const gives = roles.length ? [`This gives ${who} the rights of ${listed(distinct(roles))}.`] : [];
  return grantingFix(
    [action.replace(/\.?$/, '.'), ...gives],
    edits,
    bindings.flatMap((each) => rightsThrough(policy, each)),
  );
}
