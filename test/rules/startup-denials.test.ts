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
