import { connected, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('flag-overrides-config', {
  valid: {
    'the same duration, spelt otherwise': staticPod({
      args: ['--leader-elect-lease-duration=1m'],
      fields: { leaderElection: { leaseDuration: '60s' } },
    }),
  },
  invalid: {
    'an election that the file turns off': {
      files: staticPod({ args: ['--leader-elect'], fields: { leaderElection: { leaderElect: false } } }),
      severity: 'warning',
      says: /--leader-elect=true, which wins/,
      marks: 'leaderElect: false',
    },
    'k3s with SQLite': {
      files: {
        'host/etc/rancher/k3s/config.yaml': { 'kube-scheduler-arg': 'config=/a.yaml' },
        'host/a.yaml': connected('/var/lib/rancher/k3s/server/cred/scheduler.kubeconfig', {
          leaderElection: { leaderElect: true },
        }),
      },
      severity: 'info',
      says: /k3s passes --leader-elect=false/,
      marks: 'leaderElect: true',
    },
  },
});
