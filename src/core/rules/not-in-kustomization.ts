import posix from 'path-browserify';
import type { Prediction } from '../diagnosis/failure.js';
import { ownBindings } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { Scope, Unlisted } from '../diagnosis/scope.js';
import type { Field } from '../documents/field.js';
import { describePlace, fileOf } from '../documents/locate.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import type { DeniedRequest } from '../logs/events.js';
import { ruleAllows } from '../rbac/matching.js';
import { isBuiltIn, readBinding, readRole, type Binding, type Role } from '../rbac/objects.js';
import { serviceAccountOf, serviceAccountUser } from '../rbac/request.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { missingPermission } from './missing-permission.js';
import { roleNotFound } from './role-not-found.js';
import { serviceAccountNotFound } from './service-account-not-found.js';
import { subjectNamespace } from './subject-namespace.js';

/** Whether a binding would allow a request if it were built, and so had the prefix and the suffix of its neighbours. */
function wouldAllow(binding: KubeObject, { user, request }: DeniedRequest, { policy }: Scope): boolean {
  const { roleKind, roleName, subjects } = readBinding(binding, '');
  const account = serviceAccountOf(user)?.name;
  if (!subjects.some(({ name }) => account?.includes(name))) return false;
  const isItsRole = (role: Role) =>
    role.kind === roleKind && (isBuiltIn(role) ? role.name === roleName : role.name.includes(roleName));
  return [...policy.roles.values()].some(
    (role) => isItsRole(role) && role.rules.some((rule) => ruleAllows(rule, request)),
  );
}

/** kustomize renames only the references to objects that it has, so those to these keep the names that are written. */
function consequences({ objects, kustomization }: Unlisted, scope: Scope): Prediction {
  const has = (kind: string, name?: string) => objects.some((object) => object.kind === kind && object.name === name);
  // Another project in the repository may have the same names.
  const isOfBuild = (at: Field) => fileOf(at).build?.files.has(kustomization.path) ?? false;
  const runsInBuild = (user: string) => scope.runAs(user).some(({ spec }) => isOfBuild(spec));
  return (failure) => {
    if (failure.kind === 'role-missing')
      return has(failure.binding.roleKind, failure.binding.roleName) && isOfBuild(failure.binding.at);
    if (failure.kind === 'create-account') {
      const [, namespace = '', name = ''] = /([\w-]+)\/([\w.-]+)/.exec(failure.subject) ?? [];
      return has('ServiceAccount', name) && runsInBuild(serviceAccountUser(namespace, name));
    }
    if (failure.kind !== 'denial' || !runsInBuild(failure.user)) return false;
    const { user, request } = failure;
    const isAllowedHere = ({ roleKind, roleName }: Binding) =>
      objects.some(
        (object) =>
          object.kind === roleKind &&
          object.name === roleName &&
          readRole(object, '', new Map()).rules.some((rule) => ruleAllows(rule, request)),
      );
    return (
      has('ServiceAccount', serviceAccountOf(user)?.name) ||
      ownBindings(scope.policy, user).some(isAllowedHere) ||
      objects.some((object) => object.kind.endsWith('RoleBinding') && wouldAllow(object, failure, scope))
    );
  };
}

function judge(unlisted: Unlisted, scope: Scope): Fault[] {
  const { source, kustomization, objects, reading, tie } = unlisted;
  const isTied = (object: KubeObject) => object === tie?.object || `${object.kind}/${object.name}` === tie?.names;
  const subject = objects.find(isTied) ?? objects[0];
  if (reading === 'unused' || !subject) return [];
  const path = posix.relative(posix.dirname(kustomization.path ?? ''), source.path ?? '');
  const fault: Fault = {
    code: 'not-listed',
    args: { file: source.name, kustomization: kustomization.name },
    severity: 'info',
    at: subject.field.get('metadata', 'name'),
    message: `${kustomization.name} does not list ${path}, so ${describeObject(subject)} is not in the build.`,
    remedy: `Add ${path} to the resources of the kustomization. If it is applied in another way, move it to a folder of its own.`,
  };
  if (!tie) return [fault];
  const [code, reason] =
    subject === tie.object
      ? ['names-listed', `It names the ${tie.names.replace('/', ' ')}, which is in the build.`]
      : [
          'named-by-listed',
          `${describeObject(tie.object)}, which is in the build, names it at ${describePlace(tie.at)}.`,
        ];
  const message = `${fault.message} ${reason}`;
  return [{ ...fault, code, severity: 'warning', message, predicts: consequences(unlisted, scope) }];
}

export const notInKustomization = {
  name: 'not-in-kustomization',
  summary: 'A kustomization leaves out a manifest that belongs with what it builds',
  about:
    'kustomize builds only the files that are listed. Many are left out on purpose, so this is a warning only if something in the build names one of its objects, or if it names a role, an account or a ConfigMap of the build. Such a file grants nothing and is not checked until it is listed. A file that is commented out is reported only if the build needs it. Any other manifest in a folder that is mostly listed gets a note, and is checked as it stands.',
  supersedes: [
    controllerLease,
    controllerPermission,
    missingPermission,
    roleNotFound,
    serviceAccountNotFound,
    subjectNamespace,
  ],
  check: (scope) => scope.unlisted.flatMap((each) => judge(each, scope)),
} satisfies Rule;
