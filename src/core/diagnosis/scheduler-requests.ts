// What is known of a scheduler that only a log shows.
import type { Certificates } from '../config/certificates.js';
import { readBody } from '../config/load.js';
import { binaryOf } from '../config/registry.js';
import { Field } from '../documents/field.js';
import { readsAuthentication, smallestRights } from '../rbac/grant.js';
import { ruleResource, type AccessRequest } from '../rbac/request.js';
import { featuresOf } from '../releases/features.js';
import { releaseNamed, type Release } from '../releases/release.js';
import { FULL_DELEGATION, needsOf, type Need } from '../setup/needs.js';
import type { Cause } from './causes.js';

/** The needs of a stock scheduler with the default config. It has a lease among them if one is given, as `namespace/name`. */
export function stockNeeds(release: Release, certificates: Certificates, lease: string | undefined): Need[] {
  const binary = binaryOf({ features: featuresOf(release), build: 'stock', certificates });
  const [resourceNamespace, resourceName] = lease?.split('/') ?? [];
  const leaderElection = { leaderElect: resourceName !== undefined, resourceName, resourceNamespace };
  const { effective } = readBody(Field.of({ leaderElection }, 'the defaults', 'built-in'), binary);
  return needsOf(effective, binary, FULL_DELEGATION);
}

/** Whether a stock scheduler makes such a request. */
export function isSchedulerRequest(request: AccessRequest, { data }: Release): boolean {
  const { verb, group, resource, namespace } = request;
  const watched = [...data.informers, ...Object.values(data.pluginInformers).flat()];
  if (['list', 'watch'].includes(verb) && !namespace)
    return watched.includes(group ? `${resource}.${group}` : resource);
  if (resource === 'configmaps') return readsAuthentication(request);
  return data.requests.some(
    (each) => each.verb === verb && each.group === group && each.resource === ruleResource(request),
  );
}

const kindOf = (request: AccessRequest) => `${request.verb} ${request.group} ${ruleResource(request)}`;

/** The needs that a role must be taken to lack, given the blocking ones that it is seen to lack. */
function likelyLacking(needs: readonly Need[], seen: readonly Need[]): readonly Need[] {
  // A scheduler that may not list pods or nodes has no role at all.
  if (seen.some(({ request }) => request.verb === 'list' && ['pods', 'nodes'].includes(request.resource))) return needs;
  const groups = seen.flatMap(({ purpose, request }) => (purpose === 'informer' ? request.group : []));
  // Informers start together. If none is denied they all work, and if some are, the role lacks only what goes with those.
  if (!groups.length) return needs.filter(({ purpose }) => purpose !== 'informer');
  return needs.filter(
    ({ purpose, request }) =>
      (request.group !== '' && groups.includes(request.group)) ||
      (purpose === 'volumes' && groups.includes('storage.k8s.io')),
  );
}

/** What a scheduler that only a log shows will be denied next. Its lease is among them if the log names it. */
export function nextRequests(
  { log, scope, identity, isScheduler }: Cause,
  denied: readonly AccessRequest[],
): AccessRequest[] {
  const isInInput = scope.setups.some(({ connection }) => connection.identity?.user === identity.user);
  if (!isScheduler || isInInput || denied.every(readsAuthentication)) return [];

  const release = log.facts.release ? releaseNamed(log.facts.release, scope.learnt) : scope.release;
  const needs = stockNeeds(release, scope.certificates, log.facts.lease?.name);
  const granted = smallestRights(denied);
  // A scheduler that is denied a binding in one namespace needs it in all.
  const isCovered = (need: AccessRequest) =>
    granted.some((right) => kindOf(right) === kindOf(need) && (need.namespace !== undefined || !right.namespace));
  const seen = needs.filter(({ request, blocks }) => blocks && denied.some((each) => kindOf(each) === kindOf(request)));
  const next = likelyLacking(needs, seen)
    .map(({ request }) => request)
    .filter((request) => !isCovered(request));

  const isAllowed = (request: AccessRequest) => scope.policy.authorize(identity, request) !== undefined;
  // If the log shows a right denied that the policy gives, the policy cannot be counted on.
  return denied.some(isAllowed) ? next : next.filter((request) => !isAllowed(request));
}
