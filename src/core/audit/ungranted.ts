// What an identity asked for, and the cluster or the input does not give.
import { inputRightsAssumed, ownBindings } from '../diagnosis/rights.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import { isWritten } from '../documents/edit.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import type { Denial } from '../logs/events.js';
import { describeRequests, describeTarget, type AccessRequest } from '../rbac/request.js';
import { ungrantedRequest } from '../rules/ungranted-request.js';
import { samplesOf, type Action, type Conduct } from './conduct.js';
import type { Inspection } from './inspection.js';
import type { Usage } from './usage.js';

const MOST_NAMED = 20;

/** Names and namespaces differ from one log to the next. */
const actionOf = (request: AccessRequest) =>
  `${request.verb} ${describeTarget({ ...request, name: undefined, namespace: undefined })}`;
const actionsIn = (actions: readonly Action[]) => actions.map(({ request }) => actionOf(request)).sort();

/** The requests of some actions that pass a test, without their names where those are many. */
function matching(
  actions: Iterable<Action>,
  test: (request: AccessRequest, action: Action) => boolean,
): [Action[], AccessRequest[]] {
  const found = [...actions]
    .map((action) => ({ action, samples: samplesOf(action).filter((sample) => test(sample, action)) }))
    .filter(({ samples }) => samples.length);
  const requests = found.flatMap(({ samples }) =>
    samples.length > 2 ? samples.map((each) => ({ ...each, name: undefined })) : samples,
  );
  return [found.map(({ action }) => action), requests];
}

/** What was denied, and not also allowed at another time. */
export function deniedRequests({ actions }: Conduct): [Action[], AccessRequest[]] {
  const allowed = new Map([...actions.denied].map(([key, action]) => [action, actions.allowed.get(key)]));
  return matching(actions.denied.values(), ({ namespace = '', path, name = path ?? '' }, action) => {
    const targets = allowed.get(action)?.namespaces.get(namespace);
    return !targets || !(targets.hasMore || targets.names.includes(name));
  });
}

function deniedFault({ conduct, isScheduler }: Usage, { period }: Inspection): RaisedFault[] {
  const { user } = conduct;
  const [actions, requests] = deniedRequests(conduct);
  if (!actions.length) return [];
  const evidence = actions.map(({ request, count, line }): Denial => ({
    kind: 'denial',
    user,
    request,
    count,
    first: { line },
    last: { line },
    names: [],
    laterAllowed: false,
  }));
  const granted = isScheduler ? 'has only those that a scheduler is known to need' : 'does not have these';
  return [
    {
      rule: ungrantedRequest,
      code: 'denied',
      args: { user, requests: actionsIn(actions) },
      severity: 'warning',
      message: `${user} was denied this ${period}: ${describeRequests(requests, MOST_NAMED)}. The least role ${granted}.`,
      remedy:
        'schedkit explain finds the cause from the same log. What it would have done next is not in the log, so audit it again once it works.',
      evidence,
    },
  ];
}

/** What was denied though a rule of the input allows it, at that rule. */
function unappliedFaults({ conduct, identity, boundIn }: Usage, { period }: Inspection): RaisedFault[] {
  const { user } = identity;
  const permitted = deniedRequests(conduct)[1].flatMap((request) => {
    const [permit] = boundIn.flatMap(({ policy }) => policy.authorize(identity, request) ?? []);
    return typeof permit === 'object' && isWritten(permit.rule.at) ? { rule: permit.rule, request } : [];
  });
  return [...groupBy(permitted, ({ rule }) => rule)].map(([rule, same]) => {
    const requests = same.map(({ request }) => request);
    return {
      rule: ungrantedRequest,
      code: 'not-in-cluster',
      args: { user, role: describeObject(rule.role), requests: distinct(requests.map(actionOf)).sort() },
      severity: 'warning',
      at: rule.at,
      message: `${describeObject(rule.role)} gives ${user} what it was only ever denied ${period}: ${describeRequests(requests, MOST_NAMED)}.`,
      remedy: 'The cluster did not have this rule or its binding then. Apply them, and audit a later log.',
    };
  });
}

function unwrittenFault({ conduct, identity, boundIn }: Usage, { period }: Inspection): RaisedFault[] {
  const { user } = identity;
  const [scope] = boundIn;
  if (!scope) return [];
  const bindings = ownBindings(scope.policy, user);
  const [actions, requests] = matching(conduct.actions.allowed.values(), (request) =>
    boundIn.every(({ policy }) => !policy.authorize(identity, request)),
  );
  // A role that is not in the input may give anything.
  if (!actions.length || bindings.some((binding) => !scope.policy.roleOf(binding))) return [];
  const unplaced = bindings.flatMap(({ namespace, at }) => (namespace === undefined ? [] : scope.namespaceAssumed(at)));
  return [
    {
      rule: ungrantedRequest,
      code: 'not-in-input',
      args: { user, requests: actionsIn(actions) },
      severity: 'warning',
      at: bindings[0]?.at.get('roleRef', 'name'),
      message: `${user} was allowed this ${period}, and the input does not give it: ${describeRequests(requests, MOST_NAMED)}.`,
      remedy:
        'The cluster has rules or bindings that the input lacks. Add them, or it will be denied where only the input is applied.',
      assumes: [...inputRightsAssumed(scope, scope.policy, user), ...unplaced],
    },
  ];
}

export const ungrantedFaults = (usage: Usage, inspection: Inspection): RaisedFault[] => [
  ...deniedFault(usage, inspection),
  ...unappliedFaults(usage, inspection),
  ...unwrittenFault(usage, inspection),
];
