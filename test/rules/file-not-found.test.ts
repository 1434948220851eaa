import { CONF, CUSTOM, klog, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const flag = '--config=/etc/batch/config.yaml';
const mounted = (volume, mount = {}) =>
  second({
    volumes: [{ name: 'config', ...volume }],
    container: { volumeMounts: [{ name: 'config', mountPath: '/etc/batch', ...mount }] },
  });
const { 'host/etc/kubernetes/manifests/kube-scheduler.yaml': manifest } = staticPod();

ruleCases('file-not-found', {
  valid: {
    'the certificate of a server that is off': second({ args: ['--secure-port=0', '--tls-cert-file=/absent.crt'] }),
    subPath: mounted({ configMap: { name: 'batch' } }, { mountPath: '/etc/batch/config.yaml', subPath: 'config.yaml' }),
    'a projected volume with items': mounted(
      {
        projected: {
          sources: [
            { secret: { name: 'other', items: [{ key: 'a', path: 'a' }] } },
            { configMap: { name: 'batch', items: [{ key: 'config.yaml', path: 'batch/config.yaml' }] } },
          ],
        },
      },
      { mountPath: '/etc' },
    ),
    'a ConfigMap that is not in the input': mounted({ configMap: { name: 'elsewhere' } }),
  },
  invalid: {
    'a mount at another path': {
      files: mounted({ configMap: { name: 'batch' } }, { mountPath: '/config' }),
      says: /no mount covers it.*mounted at \/config\/config.yaml/,
      marks: flag,
      fixed: '--config=/config/config.yaml',
    },
    'a volume without a mount': {
      files: second({ container: { volumeMounts: [] } }),
      says: /no mount covers it/,
      marks: flag,
      fixed: (text) => text.includes('subPath: config.yaml') && !text.includes('scheduler-config'),
    },
    'a ConfigMap without a volume': {
      files: second({ container: { volumeMounts: undefined }, volumes: undefined }),
      says: /no mount covers it/,
      marks: flag,
      fixed: (text) => /name: scheduler-config\n +configMap:\n +name: batch/.test(text),
    },
    "a node's file that a static pod does not mount": {
      files: staticPod({ container: { volumeMounts: [{ name: 'kubeconfig', mountPath: CONF }] } }),
      says: /no mount covers it/,
      marks: '--config=/etc/kubernetes/kube-scheduler-config.yaml',
      fixed: 'mountPath: /etc/kubernetes/kube-scheduler-config.yaml',
    },
    'no mount, and no ConfigMap to mount': {
      files: { ...second({ container: { volumeMounts: [] } }), 'config.yaml': '' },
      says: /no mount covers it/,
      marks: flag,
    },
    'a wrong key': {
      files: mounted({ configMap: { name: 'batch', items: [{ key: 'config.yml', path: 'config.yaml' }] } }),
      says: /has no key config.yml/,
      marks: flag,
    },
    'a folder mounted in place of the file': {
      files: mounted({ configMap: { name: 'batch' } }, { mountPath: '/etc/batch/config.yaml' }),
      says: /as a folder/,
      marks: flag,
      fixed: '/etc/batch/config.yaml/config.yaml',
    },
    'FileOrCreate on a missing file': {
      files: { 'host/etc/kubernetes/manifests/a.yaml': manifest },
      says: /FileOrCreate puts an empty file/,
      marks: '--config=/etc/kubernetes/kube-scheduler-config.yaml',
    },
    'a file that a custom image may hold': {
      files: second({ image: CUSTOM, container: { volumeMounts: [] } }),
      severity: 'warning',
      says: /assumes that the image does not hold/,
      marks: flag,
    },
    'a certificate that is not mounted': {
      files: second({ args: ['--client-ca-file=/pki/ca.crt'] }),
      says: /needs \/pki\/ca.crt/,
      marks: '--client-ca-file=/pki/ca.crt',
    },
    'the log': {
      log: klog('"command failed" err="open /etc/a.yaml: no such file or directory"'),
      says: /could not read \/etc\/a.yaml/,
    },
  },
});
