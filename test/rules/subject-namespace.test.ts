import { ACCOUNT, denial, klog, account, binding, schedulerRbac, second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const controller = (subject, ...more) => ({
  'a.yaml': [account(), workload(), binding('ClusterRole/view', undefined, subject), ...more],
});
const placeless = [
  { ...account(), metadata: { name: 'batch' } },
  { ...workload(), metadata: { name: 'batch' } },
  binding('ClusterRole/view'),
];

ruleCases('subject-namespace', {
  valid: {
    'an account that does exist there': controller({ namespace: 'other' }, account('batch', 'other')),
    'objects without a namespace': { 'a.yaml': placeless },
    'such objects beside those of another application': {
      'one/a.yaml': placeless,
      'two/a.yaml': [
        { ...account(), metadata: { name: 'web' } },
        binding('ClusterRole/view', undefined, { name: 'web', namespace: 'shop' }),
      ],
    },
  },
  invalid: {
    'a controller': {
      files: controller({ namespace: 'default' }),
      says: /batch in default, but Deployment batch runs as the ServiceAccount batch in lab/,
      marks: 'namespace: default',
      fixed: (text) => !text.includes('default'),
      widens: true,
    },
    'objects that -n moves': {
      files: { 'a.yaml': placeless },
      options: { namespace: 'prod' },
      says: /namespace to prod/,
      marks: 'namespace: lab',
      fixed: 'namespace: prod',
      widens: true,
    },
    'subjects that disagree on where the objects go': {
      files: { 'a.yaml': [...placeless, binding('ClusterRole/edit', undefined, { namespace: 'default' })] },
      severity: 'warning',
      says: /batch in lab, but .* in default. This assumes/,
      marks: 'namespace: lab',
    },
    'a scheduler, as one finding': {
      files: second({ rbac: schedulerRbac().with(0, schedulerRbac({ namespace: 'kube-system' })[0]) }),
      says: /namespace to lab/,
      marks: 'namespace: kube-system',
      fixed: (text) => text.split('namespace: kube-system').length === 2,
      widens: true,
    },
    'a User in place of an account': {
      files: controller({ kind: 'User', name: 'batch' }),
      severity: 'warning',
      says: /kind: ServiceAccount/,
      marks: 'kind: User',
    },
    'a User in place of an account that is denied': {
      log: klog(denial(ACCOUNT, 'get', 'pods', { namespace: 'lab' })),
      files: controller({ kind: 'User', name: 'batch' }),
      says: /kind: ServiceAccount/,
      marks: 'kind: User',
      fixed: '- kind: ServiceAccount',
      widens: true,
    },
  },
});
