import { CONF, klog, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('kubeconfig-missing', {
  invalid: {
    'a static pod': {
      files: staticPod({ fields: { clientConnection: { qps: 5 } } }),
      says: /no kubeconfig and no service account token/,
      marks: 'clientConnection:',
      fixed: `kubeconfig: ${CONF}`,
    },
    'a pod without a token': {
      files: second({ automountServiceAccountToken: false }),
      says: /automountServiceAccountToken: true/,
      marks: 'automountServiceAccountToken: false',
    },
    '--master alone': {
      files: second({ args: ['--master=https://10.0.0.1'] }),
      says: /system:anonymous/,
      marks: 'apiVersion',
    },
    'the log': {
      log: klog('"command failed" err="invalid configuration: no configuration has been provided"'),
      says: /clientConnection.kubeconfig/,
    },
  },
});
