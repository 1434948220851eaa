import {
  ACCOUNT,
  binding,
  crd,
  denial,
  klog,
  object,
  role,
  rule,
  schedulerRbac,
  second,
} from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';
import { holding, remedyCases } from '../support/slips.js';

const bound = (subject, ...rules) => ({
  'a.yaml': [role('a', undefined, ...rules), binding('ClusterRole/a', undefined, subject)],
});

ruleCases('unknown-resource', {
  valid: {
    'resources that no API serves': holding(
      rule('get', 'pods/finalizers secrets/status */scale'),
      rule('update', 'resourceclaims/driver resourceclaims/binding', 'resource.k8s.io'),
      rule('impersonate', 'users groups'),
      rule('impersonate', 'userextras/Scopes uids', 'authentication.k8s.io'),
      rule('update', 'widgets/restart', 'example.com'),
    ),
    "a kubelet's resources": bound(
      {},
      rule('get', 'nodes/stats nodes/log nodes/metrics nodes/spec namespaces/finalize'),
    ),
    'removed resources': bound(
      {},
      rule('use', 'podsecuritypolicies', 'policy'),
      rule('get', 'resourceclasses podschedulingcontexts', 'resource.k8s.io'),
      rule('create', 'deployments/rollback', 'apps'),
    ),
    'siblings of a CRD': holding(rule('get', 'gadgets midgets xwidgets', 'example.com')),
    'a close name beside the defined one': holding(rule('get', 'widgets widgeds', 'example.com')),
    'a group of which nothing is known': holding(
      rule('get', 'pod tier.networkpolicies', 'other.org'),
      rule('get', 'QueueLength', 'external.metrics.k8s.io'),
    ),
    placeholders: holding(rule('get', '${KIND} POD_KIND')),
  },
  invalid: {
    'a singular': {
      files: holding(rule('get', 'services pod')),
      severity: 'warning',
      says: /pod is the singular.*Write "pods"/,
      marks: 'pod',
      fixed: '- pods',
      widens: true,
    },
    'a CRD that ships with the workload, once for all its subresources': {
      files: holding(rule('list', 'Widget', 'example.com'), rule('update', 'Widget/status', 'example.com')),
      says: /Deployment lab\/batch needs that right/,
      marks: 'Widget',
      fixed: (text) => text.includes('- widgets\n') && text.includes('- widgets/status'),
      widens: true,
    },
    'a CRD from another folder': {
      files: {
        'a.yaml': holding(rule('list', 'widget', 'example.com'))['a.yaml'].slice(1),
        'b/c.yaml': crd('widgets', 'Namespaced'),
      },
      severity: 'warning',
      says: /Write "widgets"/,
      marks: 'widget',
      fixed: '- widgets',
      widens: true,
    },
    'several in one string': {
      files: holding(rule('get', 'pods,service')),
      severity: 'warning',
      says: /"pods" and "services" as items of their own/,
      marks: 'pods,service',
      fixed: (text) => /- pods\n +- services\n/.test(text),
      widens: true,
    },
    'a kind of which the input has an object': {
      files: {
        'a.yaml': [
          role('a', 'lab', rule('get', 'policy', 'other.org')),
          object('Policy', 'p', 'lab', {}, 'other.org/v1'),
        ],
      },
      severity: 'warning',
      says: /likely policies/,
      marks: 'policy',
    },
    'a right that the role has anyway': {
      files: holding(rule('get', 'pod pods')),
      severity: 'info',
      says: /can be removed/,
      marks: 'pod',
    },
    'no fix that leads to more rights': {
      files: bound({}, rule('list', 'secret')),
      severity: 'warning',
      says: /leads to more rights: list secrets/,
      marks: 'secret',
    },
    'no fix with a wildcard': { files: bound({}, rule('*', 'pod')), severity: 'warning', says: /"pods"/, marks: 'pod' },
    'no fix for a group': {
      files: bound({ kind: 'Group', name: 'system:authenticated' }, rule('get', 'pod')),
      severity: 'warning',
      says: /"pods"/,
      marks: 'pod',
    },
    'a denial': {
      log: klog(denial(ACCOUNT, 'list', 'widgets.example.com', { namespace: 'lab' })),
      files: holding(rule('list', 'widget', 'example.com')),
      says: /Write "widgets"/,
      marks: 'widget',
      fixed: '- widgets',
      widens: true,
    },
  },
});

ruleCases('missing-permission', {
  invalid: {
    "a slip in a scheduler's role, as one finding": {
      files: second({
        rbac: [
          ...schedulerRbac().slice(0, 2),
          role('a', 'kube-system', rule('get list watch', 'configmpas')),
          binding('Role/a', 'kube-system'),
        ],
      }),
      severity: 'warning',
      says: /lists "configmpas" where the request has configmaps/,
      marks: 'resources:',
      fixed: 'extension-apiserver-authentication-reader',
      widens: true,
    },
    'a slip that a log shows, as one finding': {
      log: klog(denial(ACCOUNT, 'get', 'pods/log', { namespace: 'lab' })),
      files: holding(rule('get', 'pods/logs')),
      says: /lists "pods\/logs" where the request has pods\/log/,
      marks: 'resources:',
      fixed: '- pods/log\n',
      widens: true,
    },
  },
});

remedyCases(
  'unknown-resource',
  [
    ['Pods', '"pods"'],
    ['pvc', '"persistentvolumeclaims"'],
    ['config-maps', '"configmaps"'],
    ['serviceacounts', '"serviceaccounts"'],
    ['networkpolicys', '"networkpolicies"', 'networking.k8s.io'],
    ['wigdets', '"widgets"', 'example.com'],
    ['deployment', '"deployments"', '*'],
    ['deployment', 'under the group "apps"'],
    ['deployments.apps', '"deployments"', 'apps'],
    ['apps/deployments', '"deployments"', 'apps'],
    ['deployments.v1.apps', 'under the group "apps"'],
    ['pod/logs', '"pods/log"'],
    ['pods.log', '"pods/log"'],
    ['logs', '"pods/log"'],
    ['pods/port-forward', '"pods/portforward"'],
    ['things/finalizer', '"things/finalizers"', 'other.org'],
    ['Things', 'likely things', 'other.org'],
    ['deployments/logs', 'Allow pods/log,', 'apps'],
    ['pods/*', 'Name each subresource'],
    ['pod*', 'Name each resource'],
  ].map(([resource, remedy, group]) => [rule('get update', resource, group), remedy]),
);
