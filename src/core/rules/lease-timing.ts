import { anyOf, symptom } from '../diagnosis/failure.js';
import { configFaults, eachSetup, type Rule } from '../diagnosis/rule.js';

export const leaseTiming = {
  name: 'lease-timing',
  summary: 'The lease durations do not fit together',
  about:
    '`leaseDuration` must exceed `renewDeadline`, which must exceed 1.2 × `retryPeriod`. The second rule passes validation and `--write-config-to`, and fails only at start.',
  check: eachSetup((setup) =>
    (setup.electionKnown ? configFaults(setup, 'lease-timing') : []).map((fault) => ({
      ...fault,
      predicts: anyOf(symptom('lease-timing'), symptom('config-refused', 'leaderElection')),
    })),
  ),
  signals: {
    'lease-timing': ({ subject }) => ({
      message: `The lease timing was refused, and the program exited: ${subject}.`,
      remedy:
        'Keep leaseDuration above renewDeadline, and that above 1.2 × retryPeriod. The defaults are 15s, 10s and 2s.',
    }),
    'lease-lost': () => ({
      message:
        'The leader could not renew its lease within renewDeadline, and gave up. Likely the API server or etcd was slow or out of reach.',
      remedy:
        'Look at the latency of the API server and of etcd at that time. On slow disks, raise leaseDuration and renewDeadline together.',
    }),
  },
} satisfies Rule;
