import { klog } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('process-exited', {
  invalid: {
    'an unknown reason': { log: klog('"command failed" err="the moon is full"'), says: /exited: the moon is full Run/ },
  },
});
