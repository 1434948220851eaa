import { binding, role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

ruleCases('invalid-rbac', {
  valid: {
    'a subject without a namespace in a RoleBinding': {
      'a.yaml': binding('ClusterRole/view', 'lab', { namespace: undefined }),
    },
  },
  invalid: {
    'a subject without a namespace': {
      files: { 'a.yaml': binding('ClusterRole/view', undefined, { namespace: undefined }) },
      says: /refused, so it grants nothing.*no namespace/,
      marks: 'kind: ServiceAccount',
    },
    'an unknown field': {
      files: { 'a.yaml': role('a', 'lab', rule('get', 'pods', '', { resourceName: ['a'] })) },
      severity: 'warning',
      says: /Did you mean resourceNames/,
      marks: 'resourceName:',
    },
  },
});
