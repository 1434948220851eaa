import { second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('flag-ignored', {
  valid: { 'a flag that the file agrees with': second({ args: ['--kube-api-qps=50', '--profiling'] }) },
  invalid: {
    'a rate limit': {
      files: second({ args: ['--kube-api-qps=300'] }),
      severity: 'warning',
      says: /clientConnection.qps, which is 50/,
      marks: '--kube-api-qps=300',
    },
  },
});
