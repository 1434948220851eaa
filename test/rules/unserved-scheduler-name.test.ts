import { second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const asking = (schedulerName) => ({ 'web.yaml': workload({ name: 'web', schedulerName }) });

ruleCases('unserved-scheduler-name', {
  valid: {
    'a profile of the input': { ...second(), ...asking('batch') },
    'a scheduler that is not in the input': asking('volcano'),
  },
  invalid: {
    'a misspelt name': {
      files: { ...second(), ...asking('bach') },
      severity: 'warning',
      says: /Did you mean batch/,
      marks: 'schedulerName: bach',
    },
  },
});
