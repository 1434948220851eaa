import { account, crd, object, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('malformed-object', {
  valid: {
    "OpenShift's install config, which has no kind": {
      'install-config.yaml': { apiVersion: 'v1', baseDomain: 'example.com', metadata: { name: 'lab' } },
      'a.yaml': account(),
    },
    'a kind patch, which has no apiVersion': {
      'a.yaml': [account(), { kind: 'ClusterConfiguration', metadata: { name: 'config' } }],
    },
  },
  invalid: {
    'lost indentation': {
      files: { 'a.yaml': 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\nname: a\n' },
      says: /lost its indentation/,
      marks: 'metadata:',
    },
    'a key in the wrong case': {
      files: { 'a.yaml': 'apiVersion: v1\nKind: Pod\nmetadata: {name: a}\n' },
      says: /has no kind/,
      marks: 'Kind: Pod',
    },
    'a kind in the wrong case': {
      files: { 'a.yaml': { ...workload(), kind: 'deployment' } },
      says: /Write Deployment/,
      marks: 'kind: deployment',
    },
    "a CRD's scope": {
      files: { 'a.yaml': crd('zones', 'cluster') },
      says: /Cluster or Namespaced/,
      marks: 'scope: cluster',
    },
    'a number in args': {
      files: { 'a.yaml': workload({ container: { args: ['--port', 80] } }) },
      says: /args\[1\] must be a string.*Quote it/,
      marks: '80',
    },
    'a config without a block scalar': {
      files: { 'a.yaml': object('ConfigMap', 'a', 'lab', { data: { config: { a: 1 } } }) },
      says: /data.config must be a string/,
      marks: 'config:',
    },
  },
});
