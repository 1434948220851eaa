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
      fixed: (text) => /clientConnection:\n +qps: 300/.test(text) && !text.includes('--kube-api-qps'),
    },
    profiling: {
      files: second({ args: ['--profiling=F', '--kube-api-burst', '100'] }),
      severity: 'warning',
      says: /enableProfiling, which is true/,
      marks: '--profiling=F',
      fixed: 'enableProfiling: false',
    },
    'a flag against a value of the file, of which either may be meant': {
      files: second({ args: ['--kube-api-qps=300'], fields: { clientConnection: { qps: 100 } } }),
      severity: 'warning',
      says: /which is 100/,
      marks: '--kube-api-qps=300',
    },
  },
});
