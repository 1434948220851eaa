// Each fault in a new operator, as the real kustomize builds it, is one finding of the right rule and severity.
import { describe, expect, test } from 'vitest';
import { checkFiles, summaryOf } from './support/files.js';
import { KUBEBUILDER } from './support/kubebuilder.js';
import { toolsPath } from './support/real.js';

function withSlip(name, from, to) {
  const path = Object.keys(KUBEBUILDER).find((each) => each.endsWith(`/${name}.yaml`));
  expect(KUBEBUILDER[path]).toMatch(from);
  return { ...KUBEBUILDER, [path]: KUBEBUILDER[path].replace(from, to) };
}

const OWN = '"garden.example.test"], resources: [cacti]';
const under = (group) => `"${group}"], resources: [cacti]`;
const ACCOUNT = 'serviceAccountName: controller-manager';
const SUBJECT = 'name: controller-manager';

const FAULTS = [
  ['role', '[cacti]', '[cactus]', 'error unknown-resource'],
  ['role', '[cacti]', '[Cactus]', 'error unknown-resource'],
  ['role', '[cacti]', '[cactuses]', 'error unknown-resource'],
  ['role', '[cacti]', '[cacti.garden.example.test]', 'error unknown-resource'],
  ['role', 'cacti/status', 'cacti/stauts', 'error unknown-resource'],
  ['role', 'cacti/status', 'cactus/status', 'error unknown-resource'],
  ['role', 'cacti/finalizers', 'cacti/finalizer', 'warning unknown-resource'],
  ['role', 'cacti/finalizers', '"cacti/*"', 'info unknown-resource'],
  ['role', 'configmaps, pods', '"configmaps,pods"', 'warning unknown-resource'],
  ['role', 'configmaps', 'configMaps', 'warning unknown-resource'],
  ['role', 'pods/log', 'pods/logs', 'warning unknown-resource'],
  ['role', 'deployments', 'deploy', 'warning unknown-resource'],
  ['role', OWN, under('garden.exmaple.test'), 'error wrong-api-group'],
  ['role', OWN, under('garden'), 'error wrong-api-group'],
  ['role', OWN, under('garden.example.test/v1'), 'error wrong-api-group'],
  ['role', OWN, under('garden.my.domain'), 'error wrong-api-group'],
  ['role', OWN, under('example.test'), 'error wrong-api-group'],
  ['role', OWN, under(''), 'error wrong-api-group'],
  ['role', '[""]', '[core]', 'warning wrong-api-group'],
  ['role', '"apps"', '""', 'warning wrong-api-group'],
  ['role', '"apps"', 'apps.k8s.io', 'warning wrong-api-group'],
  ['role', 'list, patch', 'lsit, patch', 'error unknown-verb'],
  ['role', 'update, watch', 'update, Watch', 'error unknown-verb'],
  ['role', 'create, get, update', 'post, get, update', 'warning unknown-verb'],
  ['role', 'get, list, watch', 'read', 'warning unknown-verb'],
  ['role', 'leaf-key', '"leaf-*"', 'warning unmatched-resource-name'],
  ['role', 'create, get, update]', 'create], resourceNames: [leaf]', 'warning unmatched-resource-name'],
  ['role_binding', 'name: manager-role}', 'name: manger-role}', 'error role-not-found'],
  ['role_binding', SUBJECT, 'name: controller-manger', 'error misspelt-subject'],
  ['role_binding', 'namespace: system', 'namespace: default', 'error misspelt-subject'],
  ['role_binding', 'kind: ServiceAccount', 'kind: User', 'warning subject-namespace'],
  ['leader_election_role', '[leases]', '[lease]', 'error unknown-resource'],
  ['leader_election_role', 'coordination', 'cordination', 'error wrong-api-group'],
  ['leader_election_role', 'coordination.k8s.io', '', 'error wrong-api-group'],
  ['leader_election_role', '[leases]', '[leases], resourceNames: ["*"]', 'error unmatched-resource-name'],
  [
    'leader_election_role',
    'coordination.k8s.io"], resources: [leases',
    '"], resources: [pods',
    'warning controller-lease',
  ],
  ['leader_election_role_binding', SUBJECT, 'name: controler-manager', 'error misspelt-subject'],
  ['leader_election_role_binding', 'kind: Role,', 'kind: ClusterRole,', 'error role-not-found'],
  ['metrics_auth_role', 'tokenreviews', 'tokenreview', 'warning unknown-resource'],
  ['metrics_auth_role', '"authentication.', '"authorization.', 'warning wrong-api-group'],
  ['metrics_auth_role_binding', 'ClusterRoleBinding', 'RoleBinding', 'warning cluster-scoped-resource-in-role'],
  ['metrics_reader_role', '/metrics', 'metrics', 'warning unmatched-url'],
  ['cactus_viewer_role', 'aggregate-to', 'agregate-to', 'warning role-not-aggregated'],
  ['service_account', 'metadata', 'automountServiceAccountToken: false\nmetadata', 'error token-not-mounted'],
  ['manager', ACCOUNT, `${ACCOUNT}\n      automountServiceAccountToken: false`, 'error token-not-mounted'],
  ['manager', ACCOUNT, 'serviceAccountName: controller-manger', 'error service-account-not-found'],
  ['manager', ACCOUNT, 'serviceAccountName: operator', 'warning service-account-not-found'],
  ['manager', ACCOUNT, '', 'error forgotten-service-account'],
  ['manager', ACCOUNT, 'serviceAccountName: default', 'error forgotten-service-account'],
  ['manager', ACCOUNT, 'serviceAccountName: manager', 'error service-account-not-found'],
  ['service_account', SUBJECT, 'name: controller-manger', 'error service-account-not-found'],
  ['service_account', SUBJECT, 'name: operator', 'warning service-account-not-found'],
  ['default/kustomization', '../rbac, ', '', 'warning service-account-not-found'],
  ['role', /.*cacti.*\n/g, '', 'warning controller-permission'],
  ['role', 'update, watch', 'update', 'warning controller-permission'],
  ['role', /.*cacti\/status.*\n/, '', 'warning controller-permission'],
  ['role', 'finalizers], verbs: [update', 'finalizers], verbs: [patch', 'warning unknown-verb'],
  ['role_binding', SUBJECT, 'name: default', 'warning controller-permission'],
  ['role_binding', 'name: manager-role}', 'name: metrics-reader}', 'warning controller-permission'],
  ['garden.example.test_cacti', 'subresources: {status: {}}, ', '', 'warning controller-permission'],
  ['garden.example.test_cacti', /garden.example/g, 'desert.example', 'warning controller-permission'],
  ['rbac/kustomization', ' role_binding.yaml,', '', 'warning not-in-kustomization'],
  ['rbac/kustomization', ' role.yaml,', '', 'warning not-in-kustomization'],
  ['rbac/kustomization', ' metrics_auth_role_binding.yaml,', '', 'warning not-in-kustomization'],
  ['metrics_auth_role', '[create]', '[get]', 'warning unknown-verb'],
  ['metrics_auth_role_binding', SUBJECT, 'name: prometheus', 'warning controller-permission'],
];

describe.skipIf(!toolsPath)('a kubebuilder project', () => {
  const findingsOf = async (files) => summaryOf(await checkFiles(files, { env: { PATH: toolsPath } }));
  test('passes', async () => expect(await findingsOf(KUBEBUILDER)).toEqual([]));
  test.each(FAULTS)('%s with %s as %j', async (name, from, to, finding) =>
    expect(await findingsOf(withSlip(name, from, to))).toEqual([finding]),
  );
});
