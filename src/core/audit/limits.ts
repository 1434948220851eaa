// What a log leaves open.
import { ownBindings } from '../diagnosis/rights.js';
import { describeObject, distinct } from '../documents/objects.js';
import { listed, listedFew, plural } from '../documents/suggest.js';
import { isBuiltIn } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { describeRequests } from '../rbac/request.js';
import type { Assumption, Gap } from '../statement.js';
import { samplesOf } from './conduct.js';
import { likelyInnerRights, writesRbac } from './inner-checks.js';
import { CLASS_WORDS, type Inspection } from './inspection.js';
import type { AuditLines, Skipped } from './lines.js';
import type { Usage } from './usage.js';
import { hasStar } from './uses.js';

const gapIf = (applies: unknown, code: string, what: string, why: string): Gap[] =>
  applies ? [{ code, what, why }] : [];

/** What is assumed of the parts of a log that were not read. A log that is being written usually ends in one broken event. */
export function wholeLogAssumed(name: string, { lostEvents }: AuditLines, cutShort: string | undefined): Assumption[] {
  const kind = 'audit-log';
  if (cutShort) return [{ kind, assumed: `the rest of ${name} shows no other use`, settle: 'have it read to its end' }];
  const assumed = `the ${lostEvents} damaged events of ${name} show no other use`;
  return lostEvents > 1 ? [{ kind, assumed, settle: 'give a log with one whole event on each line' }] : [];
}

export function gapsOfLog(
  name: string,
  lines: AuditLines,
  cutShort: string | undefined,
  { unshown }: Inspection,
): Gap[] {
  const skipped = ({ count, first }: Skipped, why: string) =>
    gapIf(count, 'log-lines', `${plural(count, 'line')} of ${name}, from line ${first}`, why);
  return [
    ...gapIf(cutShort, 'log', `the rest of ${name}`, cutShort ?? ''),
    ...skipped(lines.damaged, 'the event there is cut off or damaged'),
    ...skipped(lines.foreign, 'no audit event is there'),
    ...gapIf(
      unshown.length,
      'audit-policy',
      listed(unshown.map((kind) => CLASS_WORDS[kind])),
      'the log has none from anyone, so its policy may leave them out, and a least role may lack them',
    ),
  ];
}

export function gapsOfUsage(usage: Usage, { scopes }: Inspection, { resources }: Policy): Gap[] {
  const { conduct, rights, boundIn, holdsToGrant, isIdle, identity } = usage;
  const { user } = conduct;
  const of = (requests: Parameters<typeof describeRequests>[0]) => `${describeRequests(requests, 10)}, of ${user}`;
  const unanswered = conduct.unanswered.map(({ request }) => request);
  const starred = [...conduct.actions.allowed.values()].flatMap((action) => samplesOf(action).find(hasStar) ?? []);
  const inner = boundIn.length
    ? []
    : likelyInnerRights(
        rights.filter((right) => !writesRbac(right)),
        resources,
      );
  const dangling = boundIn.flatMap(({ policy }) =>
    ownBindings(policy, user).filter((binding) => !policy.roleOf(binding)),
  );
  const byGroup = scopes.flatMap(({ policy }) =>
    policy
      .bindingsOf(identity)
      .filter((binding) => !isBuiltIn(binding) && !binding.subjects.some((subject) => subject.user === user)),
  );
  const hasInput = scopes.some(({ inventory }) => inventory.objects.length);
  return [
    ...gapIf(
      unanswered.length,
      'unanswered',
      of(unanswered),
      'the log does not show whether that was allowed, so the least role lacks it',
    ),
    ...gapIf(
      starred.length,
      'wildcard',
      of(starred),
      'in a rule the * would be a wildcard, so the least role lacks it',
    ),
    ...gapIf(
      inner.length,
      'inner-rights',
      of(inner),
      'no log shows whether that is needed; give the manifests, and the least role keeps what they give of it',
    ),
    ...gapIf(
      holdsToGrant || (!boundIn.length && rights.some(writesRbac)),
      'holds-to-grant',
      `the rights that ${user} holds in order to grant them`,
      'it writes roles or bindings, and must hold all that they give; so none of its rights is called unused, and the least role may be too small',
    ),
    ...gapIf(
      hasInput && !boundIn.length,
      'unbound',
      `the unused rights of ${user}`,
      'no binding in the input names it',
    ),
    ...gapIf(
      isIdle && boundIn.length,
      'idle',
      `the unused rights of ${user}`,
      'the log shows it allowed nothing that takes a role, so it may not have been at work',
    ),
    ...gapIf(
      byGroup.length,
      'group',
      `the rights that ${user} has by ${listedFew(distinct(byGroup.map(describeObject)))}`,
      'they are given to a group, whose other members may need them',
    ),
    ...dangling.map((binding) => ({
      code: 'role-not-in-input',
      what: `the rights that ${describeObject(binding)} gives`,
      why: `${binding.roleKind} ${binding.roleName} is not in the input`,
    })),
  ];
}
