import { config, klog, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('lease-timing', {
  valid: {
    'any timing without an election': {
      'a.yaml': config({ leaderElection: { leaderElect: false, renewDeadline: '1h' } }),
    },
  },
  invalid: {
    'a retry period that passes validation': {
      files: { 'a.yaml': config({ leaderElection: { retryPeriod: '9s' } }) },
      says: /1.2 × retryPeriod/,
      marks: 'retryPeriod: 9s',
    },
    'a flag': {
      files: staticPod({ args: ['--leader-elect-renew-deadline=20s'] }),
      says: /leaseDuration \(15s\) must be longer than renewDeadline \(20s\)/,
      marks: '--leader-elect-renew-deadline=20s',
    },
    'a lost lease': { log: klog('"Leaderelection lost"'), says: /could not renew/ },
  },
});
