import { ownBindings } from '../diagnosis/rights.js';
import type { Scope } from '../diagnosis/scope.js';
import { groupBy } from '../documents/objects.js';
import { withoutIncluded } from '../rbac/grant.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, isSameAction, ruleResource, type AccessRequest, type Identity } from '../rbac/request.js';
import { samplesOf, type Conduct } from './conduct.js';
import { grantingRights, innerUses, writesRbac } from './inner-checks.js';
import { companionsOf, schedulerUses, type KeptUse } from './rare-needs.js';
import { usedRights, usesOf, type Use } from './uses.js';

/** What one identity needs, as far as a log and what is known of its kind of program show. */
export interface Usage {
  readonly conduct: Conduct;
  readonly identity: Identity;
  /** The scopes in which a binding of the input names it. */
  readonly boundIn: readonly Scope[];
  /** The rights of its least role. */
  readonly rights: readonly AccessRequest[];
  /** Those of them that the log does not show. */
  readonly kept: readonly KeptUse[];
  /** All that a written rule may serve, by the resource that a rule would list. Paths are under the empty one. */
  readonly uses: ReadonlyMap<string, readonly Use[]>;
  readonly isScheduler: boolean;
  /** It was allowed nothing that takes a role, so the log does not show it at work. */
  readonly isIdle: boolean;
  /** It writes RBAC without `bind` or `escalate`, and so must hold each right that it gives. */
  readonly holdsToGrant: boolean;
}

/** `builtIn` is the policy of a cluster to which nothing was applied. */
export function usageOf(conduct: Conduct, scopes: readonly Scope[], builtIn: Policy, showsWatchStarts: boolean): Usage {
  const { user, groups, actions } = conduct;
  const identity = authenticated(user, groups);
  const boundIn = scopes.filter(({ policy }) => ownBindings(policy, user).length);
  const anyone = { user: '', groups: authenticated(user).groups };
  const isOwn = (right: AccessRequest) => !builtIn.authorize(anyone, right);
  const used = usedRights(conduct, builtIn.resources).filter(isOwn);

  const denied = groupBy(actions.denied.values(), ({ request }) => request.resource);
  const wasDenied = (right: AccessRequest) =>
    denied.get(right.resource)?.some(({ request }) => isSameAction(request, right));
  // A guess at what it needs is no reason to give it more than its manifests do, if they account for the whole log.
  const isGiven = (right: AccessRequest) => boundIn.some(({ policy }) => policy.authorize(identity, right));
  const isAllInSight =
    boundIn.length > 0 &&
    boundIn.every(({ policy }) => ownBindings(policy, user).every((binding) => policy.roleOf(binding))) &&
    [...actions.allowed.values()].flatMap(samplesOf).every(isGiven);
  const mayHold = (right: Use) => !isAllInSight || isGiven(right);
  const companions = (use: Use) => companionsOf(use, showsWatchStarts);

  const { known, likely } = schedulerUses(conduct, used, scopes);
  const inner = boundIn.flatMap(({ policy }) => innerUses(policy, ownBindings(policy, user), used));
  const guessed = [...likely, ...used.flatMap(companions).filter((right) => !wasDenied(right))];
  const unseen = [...known, ...guessed.filter(mayHold), ...inner];
  const rights = withoutIncluded([...used, ...unseen.filter(isOwn)]);
  const inRole = new Set(rights);

  // A rule that allows what was denied is one that the cluster has yet to get, so it stays.
  const seen = [...actions.allowed.values(), ...actions.denied.values(), ...conduct.unanswered].flatMap(usesOf);
  const uses = [...seen, ...seen.flatMap(companions), ...known, ...likely, ...inner];
  const mayGrantAnything = (right: AccessRequest) => boundIn.every(({ policy }) => policy.authorize(identity, right));
  return {
    conduct,
    identity,
    boundIn,
    rights,
    kept: unseen.filter((right) => inRole.has(right)),
    uses: groupBy(uses, ruleResource),
    isScheduler: known.length + likely.length > 0,
    isIdle: !used.length,
    holdsToGrant: !used.filter(writesRbac).flatMap(grantingRights).every(mayGrantAnything),
  };
}
