import { CONF, connected, klog, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const fields = { extenders: [{ urlPrefix: 'http://gpu.lab.svc:80/filter' }] };

ruleCases('cluster-dns-from-host', {
  valid: { 'a pod on the cluster network': second({ fields }) },
  invalid: {
    'an extender': {
      files: staticPod({ fields }),
      says: /gpu.lab.svc is a cluster DNS name/,
      marks: 'urlPrefix: http://gpu.lab.svc:80/filter',
    },
    'an ignorable extender': {
      files: staticPod({ fields: { extenders: [{ ...fields.extenders[0], ignorable: true }] } }),
      severity: 'warning',
      says: /cluster IP/,
      marks: 'urlPrefix: http://gpu.lab.svc:80/filter',
    },
    'a kubeadm section that asks for another DNS policy': {
      files: {
        'a.yaml': {
          apiVersion: 'kubeadm.k8s.io/v1beta3',
          kind: 'ClusterConfiguration',
          scheduler: {
            dnsPolicy: 'ClusterFirstWithHostNet',
            extraArgs: { config: '/etc/kubernetes/own.yaml' },
            extraVolumes: [
              { name: 'own', hostPath: '/etc/kubernetes/own.yaml', mountPath: '/etc/kubernetes/own.yaml' },
            ],
          },
        },
        'host/etc/kubernetes/own.yaml': connected(CONF, fields),
      },
      severity: 'warning',
      also: ['warning launcher-setting'],
      says: /assumes that nothing sets the dnsPolicy/,
      marks: 'urlPrefix: http://gpu.lab.svc:80/filter',
    },
    'the log': {
      log: klog('Post "http://gpu.lab.svc/filter": dial tcp: lookup gpu.lab.svc on 10.0.0.2:53: no such host'),
      says: /gpu.lab.svc does not resolve/,
    },
  },
});
