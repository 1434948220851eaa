import { ruleCases } from '../support/rule-cases.js';

const file = (comment, annotations) => ({
  'a.yaml': `apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a, annotations: {${annotations ?? ''}}}\nrules:\n- apiGroups: [""]\n  verbs: [get]\n  ${comment}\n  resources: [nodes]\n`,
});
const also = ['warning cluster-scoped-resource-in-role'];

ruleCases('invalid-ignore', {
  valid: {
    'a comment with a reason': file('# schedkit-ignore cluster-scoped-resource-in-role: kept for old clusters'),
    'an annotation with a reason': file('', 'schedkit/ignore: "role-not-found, cluster-scoped-resource-in-role: kept"'),
  },
  invalid: {
    'no reason': {
      files: file('# schedkit-ignore cluster-scoped-resource-in-role'),
      severity: 'warning',
      says: /gives no reason/,
      marks: '# schedkit-ignore cluster-scoped-resource-in-role',
      also,
    },
    'a misspelt rule': {
      files: file('', 'schedkit/ignore: "shared-leas: why"'),
      severity: 'warning',
      says: /Did you mean shared-lease/,
      marks: 'schedkit/ignore: "shared-leas: why"',
      also,
    },
  },
});
