import { ACCOUNT, binding, crd, denial, klog, role, rule, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const agent = (to, ...more) => ({ 'a.yaml': [workload(), binding(to, 'lab'), ...more] });
const zones = rule('get', 'zones', 'example.com');

ruleCases('cluster-scoped-resource-in-role', {
  valid: {
    'a namespaced CRD': agent('Role/a', role('a', 'lab', zones), crd('zones', 'Namespaced')),
    "the account's own Namespace": agent('Role/a', role('a', 'lab', rule('get', 'namespaces'))),
    'bind, which is asked in a namespace': agent(
      'Role/a',
      role('a', 'lab', rule('bind', 'clusterroles', 'rbac.authorization.k8s.io')),
    ),
    'a built-in ClusterRole in one namespace': agent('ClusterRole/admin'),
  },
  invalid: {
    'a CRD that ships with it': {
      files: agent('Role/a', role('a', 'lab', rule('get', 'pods'), zones), crd('zones', 'Cluster')),
      says: /zones is cluster-scoped/,
      marks: 'resources:',
      fixed: 'kind: ClusterRoleBinding',
      widens: true,
    },
    'a ClusterRole behind a RoleBinding': {
      files: agent('ClusterRole/a', role('a', undefined, zones), crd('zones', 'Cluster')),
      says: /RoleBinding lab\/batch-a grants nothing/,
      marks: 'kind: RoleBinding',
      fixed: 'kind: ClusterRoleBinding',
      widens: true,
    },
    'a right that it has from elsewhere': {
      files: agent(
        'Role/a',
        role('a', 'lab', zones),
        role('b', undefined, zones),
        binding('ClusterRole/b'),
        crd('zones', 'Cluster'),
      ),
      severity: 'warning',
      says: /or remove it/,
      marks: 'resources:',
    },
    'a built-in resource, with no fix since nothing shows the need': {
      files: agent('Role/a', role('a', 'lab', rule('get', 'nodes'))),
      severity: 'warning',
      says: /nodes is cluster-scoped/,
      marks: 'resources:',
    },
    'a denial, with no wildcard in the fix': {
      log: klog(denial(ACCOUNT, 'list', 'nodes')),
      files: agent('Role/a', role('a', 'lab', rule('*', 'nodes'))),
      says: /the resource is cluster-scoped/,
      marks: 'resources:',
      fixed: (text) => !text.includes('*'),
      widens: true,
    },
  },
});
