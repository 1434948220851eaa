import { ACCOUNT, binding, denial, klog, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('policy-not-applied', {
  invalid: {
    'a denial that the input allows': {
      log: klog(denial(ACCOUNT, 'get', 'nodes')),
      files: { 'a.yaml': [role('a', undefined, rule('get', 'nodes')), binding('ClusterRole/a')] },
      severity: 'warning',
      says: /The input allows this/,
      marks: 'apiGroups',
    },
  },
});
