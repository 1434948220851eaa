import { ACCOUNT, denial, klog } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const denied = klog(denial('system:kube-scheduler', 'list', 'nodes'));
const audit = (code) =>
  `${JSON.stringify({ kind: 'Event', auditID: 'a', verb: 'list', user: { username: ACCOUNT }, objectRef: { resource: 'pods' }, responseStatus: { code } })}\n`;

ruleCases('startup-denials', {
  invalid: {
    'denials before the lease': {
      log: denied + klog('successfully acquired lease kube-system/kube-scheduler'),
      severity: 'info',
      says: /ended by itself/,
    },
    'denials before synced caches': {
      log: denied + klog('"Caches are synced" controller="client-ca"'),
      severity: 'info',
      says: /ended by itself/,
    },
    'a refused watch among them': {
      log: denied + klog('Failed to watch *v1.Pod: unknown (get pods)') + klog('Caches are synced for client-ca'),
      severity: 'info',
      says: /ended by itself/,
      also: ['info missing-permission'],
    },
    "another program's lease": {
      log:
        klog(
          denial('system:kube-controller-manager', 'get', 'leases.coordination.k8s.io', {
            namespace: 'kube-system',
            name: 'a',
          }),
        ) + klog('successfully acquired lease kube-system/a'),
      severity: 'info',
      says: /ended by itself/,
    },
    'a long silence': { log: denied + klog('"Updating cache"', '09:20:00'), severity: 'info', says: /harmless/ },
    'a request that an audit log later allows': {
      log: audit(403) + audit(200),
      severity: 'info',
      says: /ended by itself/,
    },
    'only those that ended': {
      log:
        denied +
        klog('successfully acquired lease kube-system/kube-scheduler') +
        klog(denial('system:kube-scheduler', 'get', 'secrets')),
      severity: 'info',
      says: /\(list nodes\)/,
      also: ['error missing-permission'],
    },
  },
});
