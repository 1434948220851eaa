import { klog, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('shared-lease', {
  valid: { "the cluster's own scheduler": staticPod() },
  invalid: {
    'the default lease': {
      files: second({ fields: { leaderElection: { leaderElect: true } } }),
      says: /kube-system\/kube-scheduler with the cluster's own/,
      marks: 'leaderElection:',
      fixed: (text) => text.includes('resourceName: batch') && text.includes('- leases'),
    },
    'the default lease by flag': {
      files: second({ fields: { leaderElection: undefined }, args: ['--leader-elect-resource-name=kube-scheduler'] }),
      says: /--leader-elect-resource-name=batch/,
      marks: '--leader-elect-resource-name=kube-scheduler',
      fixed: 'resource-name=batch',
    },
    'a lease that a log shows held': {
      log:
        klog('attempting to acquire leader lease kube-system/kube-scheduler...') +
        klog('lock is held by cp-1_x and has not yet expired'),
      severity: 'warning',
      says: /held by cp-1_x.*wait for ever/,
    },
  },
});
