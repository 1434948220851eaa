import { formatPath, type Field } from '../documents/field.js';
import { isDnsSubdomain } from '../documents/names.js';
import type { KubeObject } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { anything, list, map, openStruct, string, struct, type ShapeFault } from '../documents/shape.js';
import type { Statement } from '../statement.js';
import { RBAC_GROUP } from './objects.js';

/** Why the API server would refuse an RBAC object. */
export interface Refusal extends Statement {
  readonly at: Field;
}

/** Helm and older clients drop an unknown field, and a placeholder is replaced before the object is sent. */
export const voidsObject = ({ code, values = [] }: Refusal): boolean =>
  code !== 'unknown-field' && !values.some(hasPlaceholder);

const strings = list(string);
const header = {
  apiVersion: string,
  kind: string,
  metadata: openStruct({ name: string, namespace: string, labels: map(string) }),
};
const roleShape = struct({
  ...header,
  rules: list(
    struct({
      verbs: strings,
      apiGroups: strings,
      resources: strings,
      resourceNames: strings,
      nonResourceURLs: strings,
    }),
  ),
  aggregationRule: struct({
    clusterRoleSelectors: list(struct({ matchLabels: map(string), matchExpressions: list(anything) })),
  }),
});
const bindingShape = struct({
  ...header,
  roleRef: struct({ apiGroup: string, kind: string, name: string }),
  subjects: list(struct({ kind: string, apiGroup: string, name: string, namespace: string })),
});

type AddRefusal = (code: string, at: Field, message: string, remedy: string) => void;

function validateRole({ kind, field }: KubeObject, refuse: AddRefusal): void {
  for (const rule of field.get('rules').items) {
    const has = (key: string) => rule.get(key).items.length > 0;
    if (!has('verbs')) refuse('no-verbs', rule, 'A rule has no verbs.', 'Add verbs.');
    if (has('nonResourceURLs')) {
      if (kind === 'Role')
        refuse(
          'urls-in-role',
          rule.get('nonResourceURLs'),
          'A Role cannot have nonResourceURLs.',
          'Move the rule to a ClusterRole.',
        );
      if (has('apiGroups') || has('resources') || has('resourceNames'))
        refuse('urls-and-resources', rule, 'A rule names both resources and nonResourceURLs.', 'Split it in two.');
    } else if (!has('apiGroups'))
      refuse('no-api-groups', rule, 'A rule has no apiGroups.', 'Add apiGroups; the core group is "".');
    else if (!has('resources')) refuse('no-resources', rule, 'A rule has no resources.', 'Add resources.');
  }
  const aggregation = field.get('aggregationRule');
  if (aggregation.exists && !aggregation.get('clusterRoleSelectors').items.length)
    refuse('no-selector', aggregation, 'aggregationRule has no selector.', 'Add clusterRoleSelectors, or remove it.');
}

function validateBinding({ kind, field }: KubeObject, refuse: AddRefusal): void {
  const roleRef = field.get('roleRef');
  const kinds = kind === 'RoleBinding' ? ['Role', 'ClusterRole'] : ['ClusterRole'];
  const wrongGroup = (at: Field, group: string) => ![undefined, group].includes(at.get('apiGroup').nonEmpty);
  if (!roleRef.get('name').nonEmpty)
    refuse('no-role', roleRef, 'roleRef names no role.', 'Add roleRef with a kind and a name.');
  else if (!kinds.includes(roleRef.get('kind').text ?? '')) {
    refuse(
      'wrong-role-kind',
      roleRef.get('kind'),
      `A ${kind} can only refer to a ${kinds.join(' or ')}.`,
      kinds.length > 1 ? 'Correct roleRef.kind.' : 'Refer to a ClusterRole, or make this a RoleBinding.',
    );
  }
  if (wrongGroup(roleRef, RBAC_GROUP))
    refuse(
      'wrong-role-group',
      roleRef.get('apiGroup'),
      `roleRef.apiGroup must be ${RBAC_GROUP}.`,
      'Write it without a version.',
    );
  for (const subject of field.get('subjects').items) {
    const [type = '', name] = [subject.get('kind').text, subject.get('name').nonEmpty];
    const group = type === 'ServiceAccount' ? '' : RBAC_GROUP;
    if (!['ServiceAccount', 'User', 'Group'].includes(type))
      refuse(
        'wrong-subject-kind',
        subject.get('kind'),
        `${JSON.stringify(type)} is not a kind of subject.`,
        'Use ServiceAccount, User or Group.',
      );
    else if (wrongGroup(subject, group))
      refuse(
        'wrong-subject-group',
        subject.get('apiGroup'),
        `The apiGroup of a ${type} subject must be "${group}".`,
        'Remove apiGroup.',
      );
    if (!name) refuse('no-subject-name', subject, 'A subject has no name.', 'Add its name.');
    else if (type !== 'ServiceAccount') continue;
    else if (!isDnsSubdomain(name))
      refuse(
        'bad-subject-name',
        subject.get('name'),
        `${JSON.stringify(name)} is not the name of a ServiceAccount.`,
        'Give its plain name, and its namespace apart.',
      );
    else if (kind === 'ClusterRoleBinding' && !subject.get('namespace').nonEmpty) {
      refuse(
        'no-subject-namespace',
        subject,
        `The ServiceAccount subject ${name} has no namespace, which a ClusterRoleBinding needs.`,
        "Add the account's namespace.",
      );
    }
  }
}

export function refusalsOf(object: KubeObject, minor: number): Refusal[] {
  const { field, apiVersion } = object;
  const isBinding = object.kind.endsWith('Binding');
  const faults: ShapeFault[] = [];
  (isBinding ? bindingShape : roleShape).decode(field, faults);
  const refusals: Refusal[] = [...faults];
  const refuse: AddRefusal = (code, at, message, remedy) =>
    refusals.push({
      code,
      args: { path: formatPath(at.path) },
      severity: 'error',
      at,
      message,
      remedy,
      values: [at.scalar],
    });
  if (apiVersion !== `${RBAC_GROUP}/v1` && (minor >= 22 || !apiVersion)) {
    refuse(
      apiVersion ? 'version-not-served' : 'no-api-version',
      field.get('apiVersion'),
      apiVersion ? `${apiVersion} is not served by Kubernetes 1.22 and later.` : 'apiVersion is missing.',
      `Write apiVersion: ${RBAC_GROUP}/v1.`,
    );
  }
  if (!object.name && !field.get('metadata', 'generateName').exists)
    refuse(
      'no-name',
      field.get('metadata'),
      'It has no name.',
      'Add metadata.name; check the indentation under metadata.',
    );
  if (!faults.some(({ code }) => code === 'wrong-type')) (isBinding ? validateBinding : validateRole)(object, refuse);
  return refusals;
}
