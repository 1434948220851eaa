import { binding, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';
import { holding, remedyCases } from '../support/slips.js';

const onUrl = (...verbs) => ({ 'a.yaml': role('a', undefined, { nonResourceURLs: ['/metrics'], verbs }) });

ruleCases('unknown-verb', {
  valid: {
    'special verbs': holding(
      rule('bind escalate', 'roles', 'rbac.authorization.k8s.io'),
      rule('impersonate proxy', 'serviceaccounts services'),
      rule('use own attest sign approve', 'widgets', 'example.com'),
    ),
    'more verbs beside the only one': holding(rule('get list', 'pods/log'), rule('list', 'pods pods/eviction')),
    "a reader's verbs on what cannot be read": holding(rule('get list watch', 'pods/eviction')),
    'any word on an unknown resource': holding(rule('edit view read set match', 'projects', 'other.org')),
    'more verbs beside get on a URL': onUrl('get', 'list', 'watch'),
    'the verbs of HTTP and of kube-rbac-proxy on a URL': onUrl('post', 'head', 'create'),
  },
  invalid: {
    'a slip': {
      files: holding(rule('get lsit', 'pods')),
      severity: 'warning',
      says: /"lsit" for pods.*Write "list"/,
      marks: 'lsit',
      fixed: '- list',
      widens: true,
    },
    'a slip with two answers': {
      files: holding(rule('atch', 'pods')),
      severity: 'warning',
      says: /watch or patch/,
      marks: 'atch',
    },
    'a right that the holder has from another role': {
      files: { ...holding(rule('lsit', 'pods')), 'b.yaml': binding('ClusterRole/view') },
      severity: 'info',
      says: /can be removed/,
      marks: 'lsit',
    },
    'list on a URL': {
      files: onUrl('list'),
      severity: 'warning',
      says: /HTTP method.*Write "get"/,
      marks: 'list',
      fixed: '- get',
      widens: true,
    },
  },
});

remedyCases('unknown-verb', [
  [rule('GET', 'things', 'other.org'), '"get"'],
  [rule('wacth', 'things', 'other.org'), '"watch"'],
  [rule('delete-collection', 'pods'), '"deletecollection"'],
  [rule('put', 'widgets', 'example.com'), '"update"'],
  [rule('describe', 'pods'), 'get, list'],
  [rule('updtea', 'pods'), '"update"'],
  [rule('list watch', 'pods/log'), 'Write get'],
  [rule('delete', 'pods/eviction'), 'Write create'],
  [rule('exec', 'pods'), 'create on pods/exec'],
  [rule('get*', 'pods'), 'Name each verb'],
  [rule('', 'pods', '', { verbs: ['get, list'] }), '"get" and "list"'],
]);
