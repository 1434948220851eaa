import { second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('replicas-without-election', {
  valid: { 'one replica': second({ replicas: 1 }) },
  invalid: {
    'two replicas': {
      files: second({ replicas: 2 }),
      severity: 'warning',
      says: /All 2 replicas/,
      marks: 'replicas: 2',
    },
  },
});
