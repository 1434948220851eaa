import { denial, klog } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('wrong-identity', {
  invalid: {
    'an anonymous client': {
      log: klog(denial('system:anonymous', 'list', 'nodes')),
      says: /no credentials at all.*Grant this identity nothing/,
    },
    'a scheduler on a default account': {
      log:
        klog('"Starting Kubernetes Scheduler"') + klog(denial('system:serviceaccount:blue:default', 'list', 'nodes')),
      says: /clientConnection.kubeconfig/,
    },
    "a kubelet's credentials": {
      log: klog(
        denial('system:node:a', 'list', 'pods', {
          reason: 'can only list/watch pods with spec.nodeName field selector',
        }),
      ),
      says: /Node authorizer/,
    },
  },
});
