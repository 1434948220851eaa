import { CUSTOM, klog, second } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const using = (name, image) =>
  second({ image, fields: { profiles: [{ schedulerName: 'batch', plugins: { score: { enabled: [{ name }] } } }] } });

ruleCases('unknown-plugin', {
  valid: {
    'any plugin on a custom image': using('EvenLoad', CUSTOM),
    'one of scheduler-plugins on its image': using(
      'PodState',
      'registry.k8s.io/scheduler-plugins/kube-scheduler:v0.34.7',
    ),
  },
  invalid: {
    'a misspelt plugin': {
      files: using('ImageLocalty'),
      says: /Did you mean ImageLocality/,
      marks: 'name: ImageLocalty',
    },
    'one of scheduler-plugins on the stock image': {
      files: using('PodState'),
      says: /one of scheduler-plugins/,
      marks: 'name: PodState',
    },
    'a removed plugin on a custom image': {
      files: using('SelectorSpread', CUSTOM),
      severity: 'warning',
      says: /PodTopologySpread/,
      marks: 'name: SelectorSpread',
    },
    'the log': {
      log: klog('"command failed" err="initializing profiles: ScorePlugin \\"NodeLabel\\" does not exist"'),
      says: /no plugin NodeLabel.*NodeAffinity/,
    },
  },
});
