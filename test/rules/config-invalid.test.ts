import { config, klog, second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const args = (name, value) => ({ 'a.yaml': config({ profiles: [{ pluginConfig: [{ name, args: value }] }] }) });

ruleCases('config-invalid', {
  valid: { 'args in range': args('InterPodAffinity', { hardPodAffinityWeight: 100 }) },
  invalid: {
    'args that the binary drops': {
      files: args('Unheard', { any: 1 }),
      severity: 'warning',
      says: /its args are dropped/,
      marks: 'name: Unheard',
    },
    'a misspelt field inside a ConfigMap': {
      files: second({ fields: { paralellism: 2 } }),
      says: /Did you mean parallelism/,
      marks: 'paralellism: 2',
    },
    'a value out of range': {
      files: args('InterPodAffinity', { hardPodAffinityWeight: 101 }),
      says: /is 101, but must be from 0 to 100/,
      marks: 'hardPodAffinityWeight: 101',
    },
    'a repeated key': {
      files: {
        'a.yaml':
          'apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nparallelism: 1\nparallelism: 2\n',
      },
      says: /set twice/,
      marks: 'parallelism',
    },
    'every fault at once': {
      files: { 'a.yaml': config({ parallelism: 0, podInitialBackoffSeconds: -1 }) },
      says: /parallelism is 0/,
      marks: 'parallelism: 0',
      also: ['error config-invalid'],
    },
    'the log': {
      log: klog('"command failed" err="strict decoding error: unknown field \\"a\\""'),
      says: /unknown field "a"/,
    },
  },
});
