import { object } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const kubeadm = (version, extraArgs) => ({
  'a.yaml': { apiVersion: `kubeadm.k8s.io/${version}`, kind: 'ClusterConfiguration', scheduler: { extraArgs } },
});
const kamaji = (...extraArgs) => ({
  'a.yaml': object(
    'KamajiControlPlane',
    'a',
    'lab',
    { spec: { scheduler: { extraArgs } } },
    'controlplane.cluster.x-k8s.io/v1alpha2',
  ),
});

ruleCases('launcher-setting', {
  valid: {
    'a flag in two items that Kamaji sorts last': kamaji('--v', '2', '--profiling=false'),
    'a flag that Kamaji sets to the same': kamaji('--leader-elect', '--bind-address=0.0.0.0'),
    'a drop-in that appends': {
      'host/etc/rancher/k3s/config.yaml': { 'kube-scheduler-arg': 'v=2' },
      'host/etc/rancher/k3s/config.yaml.d/a.YML': { 'kube-scheduler-arg+': ['--v=3'] },
    },
  },
  invalid: {
    'a list under kubeadm v1beta3': {
      files: kubeadm('v1beta3', [{ name: 'v', value: '2' }]),
      says: /as a map/,
      marks: 'extraArgs:',
    },
    'a map under kubeadm v1beta4': {
      files: kubeadm('v1beta4', { v: '2' }),
      says: /as a list/,
      marks: 'extraArgs:',
      fixed: '- name: v\n      value: "2"',
    },
    'an unquoted value': {
      files: kubeadm('v1beta3', { v: 2 }),
      says: /must be a string/,
      marks: 'v: 2',
      fixed: 'v: "2"',
    },
    'a drop-in that replaces': {
      files: {
        'host/etc/rancher/rke2/config.yaml': { 'kube-scheduler-arg': ['v=2'] },
        'host/etc/rancher/rke2/config.yaml.d/a.yaml': { 'kube-scheduler-arg': ['v=3'] },
      },
      severity: 'warning',
      says: /kube-scheduler-arg\+/,
      marks: 'kube-scheduler-arg:',
    },
    'a flag that Kamaji overwrites': {
      files: kamaji('--v=2', '--leader-elect=false'),
      severity: 'warning',
      says: /silently overwrites --leader-elect/,
      marks: '--leader-elect=false',
      fixed: (text) => !text.includes('leader-elect'),
    },
    'a flag in two items under Kamaji': {
      files: kamaji('--kube-api-qps', '200'),
      says: /sorts the arguments/,
      marks: '--kube-api-qps',
      fixed: '--kube-api-qps=200',
    },
    'a flag in two items before a later one under Kamaji': {
      files: kamaji('--v', '2', '--vmodule=a=3'),
      says: /parts --v from its value/,
      marks: '--v',
      fixed: '--v=2',
    },
    'a flag that is repeated under Kamaji': {
      files: kamaji('--feature-gates=AllAlpha=false', '--feature-gates=AllBeta=true'),
      severity: 'warning',
      says: /keeps only the last --feature-gates/,
      marks: '--feature-gates=AllAlpha=false',
    },
    'a config flag under Talos': {
      files: { 'a.yaml': { cluster: { scheduler: { extraArgs: { config: '/a' } } } } },
      says: /Talos refuses config/,
      marks: 'config: /a',
    },
  },
});
