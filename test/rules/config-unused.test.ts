import { account, config } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('config-unused', {
  valid: { 'a config by itself': { 'a.yaml': config() } },
  invalid: {
    'a config that k3s is not told of': {
      files: { 'host/etc/rancher/k3s/config.yaml': { 'cluster-init': true }, 'host/srv/a.yaml': config() },
      severity: 'warning',
      says: /k3s server is started without --config/,
      marks: 'kind: KubeSchedulerConfiguration',
    },
    'a config among API objects': {
      files: { 'a.yaml': [account(), config()] },
      severity: 'warning',
      says: /kubectl apply fails/,
      marks: 'kind: KubeSchedulerConfiguration',
    },
    "kubectl's answer": {
      log: 'error: resource mapping not found for name: "" from "a.yaml": no matches for kind "KubeSchedulerConfiguration" in version "kubescheduler.config.k8s.io/v1"\nensure CRDs are installed first\n',
      says: /no API object/,
    },
  },
});
