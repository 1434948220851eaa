import { klog, second, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('version-skew', {
  valid: {
    'one release older': {
      files: second({ image: STOCK.replace('34.3', '33.4') }),
      options: { clusterVersion: '1.34' },
    },
  },
  invalid: {
    'an image newer than the cluster': {
      files: second(),
      options: { clusterVersion: '1.33' },
      severity: 'warning',
      says: /newer than the cluster's 1.33.*resourceslices/,
      marks: `image: ${STOCK}`,
      also: ['error missing-permission'],
    },
    'the log': {
      log: klog('failed to list *v1beta1.CSIStorageCapacity: the server could not find the requested resource'),
      says: /does not serve v1beta1.CSIStorageCapacity/,
    },
  },
});
