// What OpenShift's Secondary Scheduler Operator makes of its resource, as its reconciler and its bindata have it.
import { Field } from '../../documents/field.js';
import { objectsIn, type Inventory, type KubeObject } from '../../documents/objects.js';
import { AUTHENTICATION_READER, roleAndBinding } from '../../rbac/grant.js';
import { RBAC_GROUP } from '../../rbac/objects.js';
import { serviceAccountUser } from '../../rbac/request.js';
import { minorOf } from '../../releases/version.js';
import { imageOf } from '../../setup/image.js';

export const RESOURCE = { apiVersion: 'operator.openshift.io/v1', kind: 'SecondaryScheduler' };
export const GROUP = 'operator.openshift.io';
/** The operator reads no other resource than this one. */
export const METADATA = { name: 'cluster', namespace: 'openshift-secondary-scheduler-operator' };
/** The name of the Deployment, of its account, and from operator 1.6 of its lease. */
export const OPERAND = 'secondary-scheduler';
export const ACCOUNT = serviceAccountUser(METADATA.namespace, OPERAND);
export const PROGRAM = '/bin/kube-scheduler';
export const CONFIG_FOLDER = '/etc/kubernetes';
export const CONFIG_KEY = 'config.yaml';
export const CERTIFICATES = '/certs-dir';

/** The flags that came with operator 1.6, for OpenShift 4.22. */
export const NEWER_FLAGS = {
  'tls-cert-file': `${CERTIFICATES}/tls.crt`,
  'tls-private-key-file': `${CERTIFICATES}/tls.key`,
  'leader-elect': 'true',
  'leader-elect-lease-duration': '137s',
  'leader-elect-renew-deadline': '107s',
  'leader-elect-resource-lock': 'leases',
  'leader-elect-resource-name': OPERAND,
  'leader-elect-resource-namespace': METADATA.namespace,
  'leader-elect-retry-period': '26s',
};

/** OpenShift 4.22 is Kubernetes 1.35. */
export const comesWithNewerOperator = (release: string | undefined): boolean =>
  release !== undefined && minorOf(release) >= 35;

/** Whether the operator is 1.6 or later, if the input shows that. */
function showsNewerOperator({ field }: KubeObject, inventory: Inventory): boolean | undefined {
  if (field.get('spec', 'topology').exists) return true;
  const volumes = inventory
    .find('Deployment', METADATA.namespace, OPERAND)
    ?.field.get('spec', 'template', 'spec', 'volumes');
  if (volumes?.named('etckubernetes')) return volumes.named('certs-dir') !== undefined;
  const names = [
    ...inventory.ofKind('Subscription').map((each) => each.field.get('status', 'installedCSV').text),
    ...inventory.ofKind('ClusterServiceVersion').map(({ name }) => name),
    ...inventory.ofKind('Subscription').map((each) => each.field.get('spec', 'startingCSV').text),
  ];
  const [version] = names.flatMap(
    (name = '') => /^secondaryscheduleroperator\.v(\d+)\.(\d+)/.exec(name)?.slice(0, 1) ?? [],
  );
  return version === undefined ? undefined : !/v1\.[0-5]$/.test(version);
}

/** Whether the operator is taken to be 1.6 or later. Where the input does not show that, the image hints at it. */
export function operatorOf(resource: KubeObject, inventory: Inventory): { isNewer: boolean; isGuess: boolean } {
  const shown = showsNewerOperator(resource, inventory);
  const { release } = imageOf(resource.field.get('spec', 'schedulerImage').text ?? '', []);
  return { isNewer: shown ?? comesWithNewerOperator(release), isGuess: shown === undefined };
}

const bindingTo = (role: string) => roleAndBinding(ACCOUNT, `${OPERAND}-${role.replace(':', '-')}`, undefined, role);

/** What every operator gives the scheduler. OpenShift itself lets everyone read the API server's authentication settings. */
const GRANTED = [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...METADATA, name: OPERAND } },
  ...bindingTo('system:kube-scheduler'),
  ...bindingTo('system:volume-scheduler'),
  ...roleAndBinding(ACCOUNT, 'authentication-reader-for-authenticated-users', 'kube-system', AUTHENTICATION_READER).map(
    (binding) => ({ ...binding, subjects: [{ apiGroup: RBAC_GROUP, kind: 'Group', name: 'system:authenticated' }] }),
  ),
];

const GRANTED_BY_NEWER = roleAndBinding(ACCOUNT, `${OPERAND}-operand`, METADATA.namespace, [
  {
    apiGroups: ['coordination.k8s.io'],
    resources: ['leases'],
    resourceNames: [OPERAND],
    verbs: ['get', 'list', 'watch', 'create', 'update', 'patch'],
  },
]);

/** A built-in role is one that any dangling binding may have meant, which the operator's is not. */
export const createdBy = (isNewer: boolean): KubeObject[] =>
  [...GRANTED, ...(isNewer ? GRANTED_BY_NEWER : [])].flatMap((value) => {
    const field = Field.of(value, 'built into OpenShift', 'rules' in value ? 'generated' : 'built-in');
    return objectsIn(field.document);
  });

/**
 * The operator's cluster-wide bindings take a place in the resource, so that a lack of rights is reported there and
 * more are added beside it. Its role has none, since the operator would undo an edit of that.
 */
export function createdFor(resource: KubeObject, inventory: Inventory, isAlternative: boolean): KubeObject[] {
  const { isNewer, isGuess } = operatorOf(resource, inventory);
  return createdBy(isGuess && isAlternative ? !isNewer : isNewer).map((object) =>
    object.kind === 'ClusterRoleBinding'
      ? { ...object, field: resource.field.get('spec', 'schedulerConfig').with(object.field.value) }
      : object,
  );
}
