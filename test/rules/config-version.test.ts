import { config, klog } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const old = { 'a.yaml': config({ apiVersion: 'kubescheduler.config.k8s.io/v1beta3' }) };
const options = { kubernetesVersion: '1.34' };
const marks = 'apiVersion: kubescheduler.config.k8s.io/v1beta3';

ruleCases('config-version', {
  invalid: {
    'a removed version where no release is stated': {
      files: old,
      severity: 'warning',
      says: /removed in 1.29.*--kubernetes-version/,
      marks,
    },
    'a removed version': { files: old, options, says: /removed in 1.29/, marks, fixed: 'k8s.io/v1\n' },
    'one that is about to go': {
      files: old,
      options: { kubernetesVersion: '1.27' },
      severity: 'warning',
      says: /works on 1.27/,
      marks,
      fixed: 'k8s.io/v1\n',
    },
    'v1beta2 with plugin lists, which do not convert': {
      files: {
        'a.yaml': config({
          apiVersion: 'kubescheduler.config.k8s.io/v1beta2',
          profiles: [{ plugins: { score: { disabled: [{ name: '*' }] } } }],
        }),
      },
      options,
      says: /removed in 1.28/,
      marks: marks.replace('3', '2'),
    },
    'the log': {
      log: klog('no kind "KubeSchedulerConfiguration" is registered for version "kubescheduler.config.k8s.io/v1beta3"'),
      says: /does not read.*v1beta3/,
    },
  },
});
