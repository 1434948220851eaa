import { anyOf, refusalAt, type Prediction } from '../diagnosis/failure.js';
import { deniedError } from '../diagnosis/grants.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { describeObject } from '../documents/objects.js';
import { nearMiss } from '../rbac/near-miss.js';
import type { Binding } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated } from '../rbac/request.js';
import { voidsObject, type Refusal } from '../rbac/validation.js';
import { assuming, type Assumption } from '../statement.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { missingPermission } from './missing-permission.js';
import { roleNotFound } from './role-not-found.js';

/** What must be true for the API server to be sent the object as it stands, and to refuse it. */
function assumptionsOf({ code, at }: Refusal, scope: Scope): Assumption[] {
  if (code === 'version-not-served' && /\/v1(alpha|beta)1$/.test(at.text ?? ''))
    return assuming(scope, 'cluster-release');
  if (code !== 'no-subject-namespace' || at.document.source.renderer !== 'kustomize') return [];
  return [
    {
      kind: 'namespace',
      assumed: 'this is applied as it is built, and is no base to which an overlay adds a namespace',
      settle: 'check that overlay',
    },
  ];
}

/** The rights that a refused object was to give are denied, and a refused role is missing. */
function consequences({ object, binding }: Policy['refused'][number], policy: Policy): Prediction {
  const isRole = ({ roleKind, roleName }: Binding) => roleKind === object.kind && roleName === object.name;
  return (failure) => {
    if (failure.kind === 'role-missing') return isRole(failure.binding);
    if (failure.kind !== 'denial') return false;
    const miss = nearMiss(policy, authenticated(failure.user, failure.groups), failure.request);
    return miss?.kind === 'refused' && (miss.binding === binding || isRole(miss.binding));
  };
}

export const invalidRbac = {
  name: 'invalid-rbac',
  summary: 'A role or binding that the API server would refuse',
  about:
    'A refused object grants nothing. An unknown field is a warning: kubectl refuses it, while Helm and older clients drop it.',
  traits: { malformedInput: true },
  supersedes: [missingPermission, roleNotFound, controllerLease, controllerPermission],
  check: (scope) =>
    scope.policy.refused.flatMap((refused) =>
      refused.refusals.map((refusal): Fault => {
        const object = describeObject(refused.object);
        const isDropped = refusal.code === 'unknown-field';
        return {
          ...refusal,
          args: { ...refusal.args, object },
          severity: isDropped ? 'warning' : 'error',
          message: `${object} ${isDropped ? 'is refused by kubectl' : 'is refused, so it grants nothing'}: ${refusal.message}`,
          assumes: assumptionsOf(refusal, scope),
          predicts: voidsObject(refusal)
            ? anyOf(refusalAt(refusal.at), consequences(refused, scope.policy))
            : undefined,
        };
      }),
    ),
  causes: { refused: (cause) => ({ ...deniedError(cause), remedy: 'Correct that object, and apply it again.' }) },
} satisfies Rule;
