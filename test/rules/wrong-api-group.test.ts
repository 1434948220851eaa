import { ACCOUNT, binding, denial, klog, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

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
  },
  invalid: {
    'a version in the group': {
      files: { 'a.yaml': role('a', 'lab', rule('get', 'deployments', 'apps/v1')) },
      severity: 'warning',
      says: /deployments under "apps"/,
      marks: 'apiGroups:',
    },
    'a verb that only the dead rule has': {
      files: { 'a.yaml': role('a', 'lab', rule('get list', 'deployments'), rule('list', 'deployments', 'apps')) },
      severity: 'warning',
      says: /deployments under "apps"/,
      marks: 'apiGroups:',
    },
    'a denial': {
      log: klog(denial(ACCOUNT, 'get', 'jobs.batch', { namespace: 'lab' })),
      files: { 'a.yaml': [role('a', 'lab', rule('get', 'jobs')), binding('Role/a', 'lab')] },
      says: /the request is for the group "batch"/,
      marks: 'apiGroups:',
      fixed: '- "batch"',
      widens: true,
    },
  },
});
