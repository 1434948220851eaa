import { staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('static-pod-duplicate', {
  valid: {
    'a hidden backup': { ...staticPod(), ...staticPod({ file: '.kube-scheduler.yaml.swp' }) },
    'a backup elsewhere on the node': {
      ...staticPod(),
      'host/root/kube-scheduler.yaml': staticPod({ serviceAccountName: 'old' })[
        'host/etc/kubernetes/manifests/kube-scheduler.yaml'
      ],
    },
  },
  invalid: {
    "an editor's backup": {
      files: { ...staticPod(), ...staticPod({ file: 'kube-scheduler.yaml~' }) },
      severity: 'warning',
      says: /kube-scheduler.yaml~ defines the same pod/,
      marks: 'name: kube-scheduler',
    },
  },
});
