import { rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';
import { holding, remedyCases } from '../support/slips.js';

const named = (verbs, resource, name = 'leaf', group = '') => rule(verbs, resource, group, { resourceNames: [name] });

ruleCases('unmatched-resource-name', {
  valid: {
    'create on a subresource': holding(named('create', 'serviceaccounts/token')),
    'a server-side apply': holding(named('create', 'secrets'), named('patch', 'secrets')),
    'an update that creates': holding(named('create update', 'leases', 'leaf', 'coordination.k8s.io')),
    'a create that another rule allows': holding(named('get create', 'secrets'), rule('create', 'secrets')),
    'a list with a field selector': holding(named('list watch deletecollection', 'secrets')),
    "a signer's domain": holding(named('approve', 'signers', 'example.com/*', 'certificates.k8s.io')),
    "an add-on's own patterns": holding(named('get create', 'tier.networkpolicies', 'default.*', 'projectcalico.org')),
    'a placeholder': holding(named('get', 'secrets', '{{ name | lower }}')),
  },
  invalid: {
    'a pattern': {
      files: holding(named('get', 'secrets', 'leaf-*')),
      severity: 'warning',
      says: /"leaf-\*" for secrets.*each name in full/,
      marks: 'leaf-*',
    },
    'a create that nothing else allows': {
      files: holding(named('get create update', 'secrets')),
      severity: 'warning',
      says: /Give create a rule of its own/,
      marks: 'resourceNames:',
    },
  },
});

remedyCases('unmatched-resource-name', [
  [named('get', 'widgets', '*', 'example.com'), 'leave resourceNames out'],
  [named('get', 'secrets', 'leaf-[0-9]'), 'each name in full'],
  [named('get', 'secrets', ''), 'Name the objects'],
  [named('get', 'secrets', 'lab/leaf'), 'Write leaf'],
  [named('get', 'secrets', 'leaf, root'), '"leaf" and "root"'],
  [named('deletecollection', 'secrets'), 'Give deletecollection'],
]);
