import { binding, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const urls = (...nonResourceURLs) => ({ nonResourceURLs, verbs: ['get'] });
const inLab = binding('ClusterRole/a', 'lab');

ruleCases('unmatched-url', {
  valid: {
    'paths and prefixes': { 'a.yaml': role('a', undefined, urls('*', '/metrics*', '/apis/*', '/health')) },
    'a URL that everyone may get': { 'a.yaml': [role('a', undefined, urls('/healthz')), inLab] },
    'a role that is narrowed on purpose': {
      'a.yaml': [
        role('a', undefined, urls('/metrics'), rule('get', 'pods')),
        inLab,
        binding('ClusterRole/a', undefined, { name: 'b' }),
      ],
    },
  },
  invalid: {
    'a RoleBinding': {
      files: { 'a.yaml': [role('a', undefined, urls('/metrics')), inLab] },
      severity: 'warning',
      says: /Bind the role with a ClusterRoleBinding/,
      marks: 'kind: RoleBinding',
    },
    'no slash': {
      files: { 'a.yaml': role('a', undefined, urls('metrics')) },
      severity: 'warning',
      says: /starts with a slash/,
      marks: 'metrics',
      fixed: '- /metrics',
      widens: true,
    },
    'a wildcard in the middle': {
      files: { 'a.yaml': role('a', undefined, urls('/apis/*/v1')) },
      severity: 'warning',
      says: /only at the end/,
      marks: '/apis/*/v1',
    },
  },
});
