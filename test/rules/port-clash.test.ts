import { staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const beside = (args) =>
  staticPod({
    name: 'batch',
    args,
    fields: { leaderElection: { leaderElect: false }, profiles: [{ schedulerName: 'batch' }] },
  });

ruleCases('port-clash', {
  valid: {
    'a port of its own': { ...staticPod(), ...beside(['--secure-port=10260']) },
    'another address': {
      ...staticPod({ args: ['--bind-address=127.0.0.1'] }),
      ...beside(['--bind-address=127.0.0.2']),
    },
  },
  invalid: {
    'two static pods': {
      files: { ...staticPod(), ...beside() },
      says: /both listen on the host's port 10259/,
      marks: 'hostNetwork: true',
    },
    'one whose rival is not in the input': {
      files: beside(),
      severity: 'warning',
      says: /the cluster's own/,
      marks: 'hostNetwork: true',
    },
  },
});
