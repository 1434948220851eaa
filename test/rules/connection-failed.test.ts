import { klog } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const refused = klog(
  'failed to list *v1.Pod: Get "https://10.0.0.1:6443/api/v1/pods": dial tcp 10.0.0.1:6443: connect: connection refused',
);

ruleCases('connection-failed', {
  invalid: {
    'an unknown authority': {
      log: klog('tls: failed to verify certificate: x509: certificate signed by unknown authority'),
      says: /Do not turn verification off/,
    },
    'a closed port': { log: refused, says: /cannot be reached: 10.0.0.1:6443 connection refused/ },
    'a closed port that later opened': {
      log: refused + klog('successfully acquired lease a/b'),
      severity: 'info',
      says: /ended by itself/,
    },
  },
});
