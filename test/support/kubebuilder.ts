// An operator's manifests in the layout of kubebuilder v4, in which a test changes one thing.
const RBAC = 'rbac.authorization.k8s.io';
const ALL = 'create, delete, get, list, patch, update, watch';
const SCHEMA = '{type: object, properties: {status: {type: object, properties: {height: {type: integer}}}}}';

const role = (kind, name, rules, labels = '{}') =>
  `apiVersion: ${RBAC}/v1\nkind: ${kind}\nmetadata: {name: ${name}, labels: ${labels}}\nrules:\n${rules.map((rule) => `- {${rule}}\n`).join('')}`;
const rule = (group, resources, verbs) => `apiGroups: ["${group}"], resources: [${resources}], verbs: [${verbs}]`;
const binding = (kind, name) => `apiVersion: ${RBAC}/v1
kind: ${kind}Binding
metadata: {name: ${name}binding}
roleRef: {apiGroup: ${RBAC}, kind: ${kind}, name: ${name}}
subjects:
- {kind: ServiceAccount, name: controller-manager, namespace: system}
`;

const rbac = {
  'service_account.yaml':
    'apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: controller-manager, namespace: system}\n',
  'role.yaml': role('ClusterRole', 'manager-role', [
    rule('', 'configmaps, pods', 'get, list, watch'),
    rule('', 'pods/log', 'get'),
    `${rule('', 'secrets', 'get')}, resourceNames: [leaf-key]`,
    rule('apps', 'deployments', 'create, get, update'),
    rule('garden.example.test', 'cacti', ALL),
    rule('garden.example.test', 'cacti/finalizers', 'update'),
    rule('garden.example.test', 'cacti/status', 'get, patch, update'),
  ]),
  'role_binding.yaml': binding('ClusterRole', 'manager-role'),
  'leader_election_role.yaml': role('Role', 'leader-election-role', [
    rule('', 'configmaps', ALL),
    rule('coordination.k8s.io', 'leases', ALL),
    rule('', 'events', 'create, patch'),
  ]),
  'leader_election_role_binding.yaml': binding('Role', 'leader-election-role'),
  'metrics_auth_role.yaml': role('ClusterRole', 'metrics-auth-role', [
    rule('authentication.k8s.io', 'tokenreviews', 'create'),
    rule('authorization.k8s.io', 'subjectaccessreviews', 'create'),
  ]),
  'metrics_auth_role_binding.yaml': binding('ClusterRole', 'metrics-auth-role'),
  'metrics_reader_role.yaml': role('ClusterRole', 'metrics-reader', ['nonResourceURLs: [/metrics], verbs: [get]']),
  'cactus_viewer_role.yaml': role(
    'ClusterRole',
    'cactus-viewer-role',
    [rule('garden.example.test', 'cacti', 'get, list, watch'), rule('garden.example.test', 'cacti/status', 'get')],
    `{${RBAC}/aggregate-to-view: "true"}`,
  ),
};

export const KUBEBUILDER = {
  'config/default/kustomization.yaml': `namespace: garden-system
namePrefix: garden-
resources: [../crd, ../rbac, ../manager]
patches:
- {path: manager_metrics_patch.yaml, target: {kind: Deployment}}
`,
  'config/default/manager_metrics_patch.yaml':
    '- {op: add, path: /spec/template/spec/containers/0/args/0, value: "--metrics-bind-address=:8443"}\n',
  'config/crd/kustomization.yaml': 'resources: [bases/garden.example.test_cacti.yaml]\n',
  'config/crd/bases/garden.example.test_cacti.yaml': `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cacti.garden.example.test}
spec:
  group: garden.example.test
  names: {kind: Cactus, listKind: CactusList, plural: cacti, singular: cactus}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: ${SCHEMA}}}
`,
  'config/manager/kustomization.yaml': 'resources: [manager.yaml]\n',
  'config/manager/manager.yaml': `apiVersion: v1
kind: Namespace
metadata: {name: system}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller-manager, namespace: system}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec:
      serviceAccountName: controller-manager
      containers:
      - {name: manager, image: controller:latest, command: [/manager], args: [--leader-elect, --health-probe-bind-address=:8081]}
`,
  'config/rbac/kustomization.yaml': `resources: [${Object.keys(rbac).join(', ')}]\n`,
  ...Object.fromEntries(Object.entries(rbac).map(([name, text]) => [`config/rbac/${name}`, text])),
};
