import { second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const gates = (list) => second({ args: [`--feature-gates=${list}`] });

ruleCases('feature-gate', {
  valid: { 'known gates': gates('SchedulerQueueingHints=true, kube:DRAAdminAccess=false,') },
  invalid: {
    'a removed gate': {
      files: gates('ElasticIndexedJob=true,DRAAdminAccess=true'),
      says: /it was last in 1.33/,
      marks: '--feature-gates=ElasticIndexedJob=true,DRAAdminAccess=true',
      fixed: '--feature-gates=DRAAdminAccess=true',
    },
    'a locked gate': {
      files: gates('CPUManagerPolicyOptions=false'),
      says: /locked to true/,
      marks: '--feature-gates=CPUManagerPolicyOptions=false',
    },
    'no value': {
      files: gates('DRAAdminAccess'),
      says: /DRAAdminAccess=true or/,
      marks: '--feature-gates=DRAAdminAccess',
    },
    'the log': {
      log: 'Error: invalid argument "A=true" for "--feature-gates" flag: unrecognized feature gate: A\n',
      says: /unrecognized feature gate: A/,
    },
  },
});
