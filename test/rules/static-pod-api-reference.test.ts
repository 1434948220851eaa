import { binding, klog, object, role, rule, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const withAccount = {
  ...staticPod({ serviceAccountName: 'batch' }),
  'rbac.yaml': [
    role('extra', undefined, rule('get', 'configmaps')),
    binding('ClusterRole/extra', undefined, { namespace: 'kube-system' }),
  ],
};

ruleCases('static-pod-api-reference', {
  valid: {
    'hostPath and emptyDir': staticPod({ volumes: [{ name: 'tmp', emptyDir: {} }] }),
    'an ordinary pod with an account': {
      'manifests/pod.yaml': object('Pod', 'a', 'lab', { spec: { serviceAccountName: 'a', containers: [] } }),
    },
  },
  invalid: {
    'an account': {
      files: withAccount,
      says: /On 1.34 the kubelet refuses.*ClientSet\(\) and KubeConfig\(\).*system:kube-scheduler/,
      marks: 'serviceAccountName: batch',
      fixed: 'name: system:kube-scheduler',
      widens: true,
    },
    'an account bound to cluster-admin, without handing that on': {
      files: {
        ...staticPod({ serviceAccountName: 'batch' }),
        'rbac.yaml': binding('ClusterRole/cluster-admin', undefined, { namespace: 'kube-system' }),
      },
      says: /serviceAccountName/,
      marks: 'serviceAccountName: batch',
      fixed: (text) => !/serviceAccountName|kind: User/.test(text),
    },
    'a ConfigMap on 1.31': {
      files: staticPod({ volumes: [{ name: 'more', configMap: { name: 'a' } }] }),
      options: { kubernetesVersion: '1.31' },
      says: /a ConfigMap. On 1.31 the API server refuses its mirror pod/,
      marks: 'configMap:',
      also: ['warning version-skew'],
    },
    'a Secret in env': {
      files: staticPod({ container: { envFrom: [{ secretRef: { name: 'a' } }] } }),
      says: /names a Secret/,
      marks: 'secretRef:',
    },
    "the kubelet's log": {
      log: klog(
        '"Failed creating a mirror pod" err="pods \\"a\\" is forbidden: a mirror pod may not reference service accounts"',
      ),
      says: /Remove serviceAccountName/,
    },
  },
});
