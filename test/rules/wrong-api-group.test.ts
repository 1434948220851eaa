import { ACCOUNT, binding, denial, klog, object, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';
import { holding, remedyCases } from '../support/slips.js';

ruleCases('wrong-api-group', {
  valid: {
    'an old group on a release that has it': {
      files: { 'a.yaml': role('a', 'lab', rule('get', 'ingresses', 'extensions')) },
      options: { kubernetesVersion: '1.21' },
    },
    'a rule that lists both groups': {
      'a.yaml': role('a', 'lab', { ...rule('get', 'deployments'), apiGroups: ['extensions', 'apps'] }),
    },
    'a resource of that name in a group that an add-on serves': {
      'a.yaml': role('a', 'lab', rule('get', 'pods', 'metrics.k8s.io')),
    },
    'an old group beside a rule that allows all of it': {
      'a.yaml': role('a', 'lab', rule('get', 'deployments', 'extensions'), rule('get list', 'deployments', 'apps')),
    },
    "another project's resource of that name": {
      'a.yaml': role('a', 'lab', rule('get', 'services', 'serving.knative.dev')),
    },
    'other groups with the name of a CRD': holding(
      ...['crd.example.com', 'example.k8s.io', 'other.org'].map((group) => rule('get', 'widgets', group)),
    ),
    'a subresource that an aggregated API serves': holding(
      rule('get', 'widgets', 'example.com'),
      rule('get', 'widgets/console', 'subresources.example.com'),
    ),
    'a close group that has objects in the input': {
      ...holding(rule('get', 'widgets', 'examples.com')),
      'b.yaml': object('Widget', 'w', 'lab', {}, 'examples.com/v1'),
    },
    "the plugins' own group for a built-in name": holding(rule('get', 'podgroups', 'scheduling.x-k8s.io')),
    'constrained impersonation': holding(
      rule('impersonate:serviceaccount', 'serviceaccounts', 'authentication.k8s.io'),
    ),
    'a second spelling beside the right one': holding(rule('get', 'pods', '', { apiGroups: ['', 'core'] })),
  },
  invalid: {
    'one of several resources': {
      files: holding(rule('get', 'pods deployments')),
      severity: 'warning',
      says: /deployments under "apps"/,
      marks: 'apiGroups:',
    },
    'a group that only an object shows': {
      files: {
        ...holding(rule('get', 'certificates', 'certmanager.io')),
        'b.yaml': object('Certificate', 'leaf', 'lab', {}, 'cert-manager.io/v1'),
      },
      severity: 'warning',
      says: /under "cert-manager.io"/,
      marks: 'apiGroups:',
      fixed: (text) => !text.includes('certmanager'),
      widens: true,
    },
    'a version in the group': {
      files: { 'a.yaml': role('a', 'lab', rule('get', 'deployments', 'apps/v1')) },
      severity: 'warning',
      says: /deployments under "apps"/,
      marks: 'apiGroups:',
      fixed: (text) => !/apiGroups:\n +- (""|apps\/v1)/.test(text),
      widens: true,
    },
    'a verb that only the dead rule has': {
      files: { 'a.yaml': role('a', 'lab', rule('get list', 'deployments'), rule('list', 'deployments', 'apps')) },
      severity: 'warning',
      says: /deployments under "apps"/,
      marks: 'apiGroups:',
      fixed: (text) => !/apiGroups:\n +- (""|apps\/v1)/.test(text),
      widens: true,
    },
    'a denial': {
      log: klog(denial(ACCOUNT, 'get', 'jobs.batch', { namespace: 'lab' })),
      files: { 'a.yaml': [role('a', 'lab', rule('get', 'jobs')), binding('Role/a', 'lab')] },
      says: /List jobs under "batch"/,
      marks: 'apiGroups:',
      fixed: '- "batch"',
      widens: true,
    },
  },
});

remedyCases(
  'wrong-api-group',
  [
    ['v1', 'pods', ''],
    ['core', '*', ''],
    ['app', '*', 'apps'],
    ['network.k8s.io', 'ingresses', 'networking.k8s.io'],
    ['Batch', 'jobs', 'batch'],
    ['rbac.authorisation.k8s.io', 'roles', 'rbac.authorization.k8s.io'],
    ['rbac.k8s.io', 'roles', 'rbac.authorization.k8s.io'],
    ['other.org/v1beta1', 'things', 'other.org'],
    ['exmaple.com', '*', 'example.com'],
    ['example.com.com', 'widgets', 'example.com'],
  ].map(([group, resource, meant]) => [rule('get', resource, group), `under "${meant}"`]),
);
