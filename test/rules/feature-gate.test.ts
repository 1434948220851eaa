import { imageOf, second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const gates = (list, release = '1.34', ...more) =>
  second({ image: imageOf(release), args: [`--feature-gates=${list}`, ...more] });

ruleCases('feature-gate', {
  valid: {
    'known gates': gates('kube:SchedulerQueueingHints=true, kube:DRAAdminAccess=false,'),
    'a gate with the one that it needs': gates('GangScheduling=true,GenericWorkload=true', '1.36'),
    'a gate that is not locked in the emulated release': gates(
      'DynamicResourceAllocation=false',
      '1.36',
      '--emulated-version=1.33',
    ),
    'a new gate of 1.37': gates('DRADerivedAttributes=true', '1.37'),
  },
  invalid: {
    'a gate without the one that it needs': {
      files: gates('GangScheduling=true', '1.35'),
      says: /while GenericWorkload is off.* Add GenericWorkload=true/,
      marks: '--feature-gates=GangScheduling=true',
    },
    'a gate that others need': {
      files: gates('ContainerRestartRules=false', '1.36'),
      says: /Add RestartAllContainersOnContainerExits=false/,
      marks: '--feature-gates=ContainerRestartRules=false',
    },
    'a gate that came after the emulated release': {
      files: gates('GenericWorkload=false', '1.36', '--emulated-version=1.34'),
      says: /does not exist yet in the emulated 1.34/,
      marks: '--feature-gates=GenericWorkload=false',
    },
    'a component on one gate only': {
      files: gates('SchedulerQueueingHints=true,kube:DRAAdminAccess=false'),
      says: /another gate does not/,
      marks: '--feature-gates=SchedulerQueueingHints=true,kube:DRAAdminAccess=false',
    },
    'a gate that the source of 1.37 no longer has': {
      files: gates('GangScheduling=true', '1.37'),
      severity: 'warning',
      says: /as its source was read.* it was last in 1.36/,
      marks: '--feature-gates=GangScheduling=true',
    },
    'the log of a missing gate': {
      log: 'E0101 10:00:00.000000 1 run.go:72] "command failed" err="GangScheduling is enabled, but depends on features that are disabled: [GenericWorkload]"\n',
      says: /GangScheduling is enabled, but depends/,
    },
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
