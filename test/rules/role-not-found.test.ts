import { ACCOUNT, binding, denial, klog, role, rule, schedulerRbac, second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('role-not-found', {
  invalid: {
    'a built-in Role, from a binding that may be applied to its namespace': {
      files: {
        'a.yaml': [
          workload(),
          { ...binding('Role/extension-apiserver-authentication-reader', 'lab'), metadata: { name: 'a' } },
        ],
      },
      severity: 'warning',
      says: /There is a Role kube-system.*assumes that what names no namespace/,
      marks: 'name: extension-apiserver-authentication-reader',
    },
    'a role that may be in the cluster': {
      files: { 'a.yaml': [workload(), binding('ClusterRole/elsewhere')] },
      severity: 'warning',
      says: /neither in the input nor built in/,
      marks: 'name: elsewhere',
    },
    'the wrong kind': {
      files: { 'a.yaml': [workload(), role('reader', undefined, rule('get', 'pods')), binding('Role/reader', 'lab')] },
      says: /There is a ClusterRole reader/,
      marks: 'name: reader',
      fixed: '  kind: ClusterRole',
      widens: true,
    },
    "a scheduler's misspelt role, as one finding": {
      files: second({ rbac: schedulerRbac().with(1, binding('ClusterRole/system:volume-schedular')) }),
      says: /system:volume-scheduler/,
      marks: 'name: system:volume-schedular',
    },
    'the log': {
      log: klog(
        denial(ACCOUNT, 'list', 'pods', { reason: 'RBAC: clusterrole.rbac.authorization.k8s.io "gone" not found' }),
      ),
      says: /ClusterRole gone, which does not exist/,
    },
  },
});
