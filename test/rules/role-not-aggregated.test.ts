import { role, rule } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const VIEW = 'rbac.authorization.k8s.io/aggregate-to-view';
const part = (metadata, name = 'a') => ({
  ...role(name, undefined, rule('get', 'pods')),
  metadata: { name, ...metadata },
});
const labelled = (labels) => ({ 'a.yaml': part({ labels }) });
const gathering = (matchLabels) => ({ ...role('all'), aggregationRule: { clusterRoleSelectors: [{ matchLabels }] } });
const warning = (files, says, marks) => ({ files, severity: 'warning', says, marks });

ruleCases('role-not-aggregated', {
  valid: {
    'the label': labelled({ [VIEW]: 'true' }),
    'a label that is turned off': labelled({ [VIEW]: 'false' }),
    "the labels of other projects' roles": labelled({
      'rbac.crossplane.io/aggregate-to-view': 'true',
      'rbac.authorization.k8s.io/aggregate-to-cluster-reader': 'true',
    }),
    'a slip beside the label': labelled({ [VIEW]: 'true', 'aggregate-to-view': 'true' }),
    'another value of a series': { 'a.yaml': [gathering({ team: 'shard-1' }), part({ labels: { team: 'shard-2' } })] },
  },
  invalid: {
    'a value in upper case': warning(labelled({ [VIEW]: 'True' }), /into ClusterRole view/, `${VIEW}: "True"`),
    'a longer word': warning(labelled({ [`${VIEW}er`]: 'true' }), /aggregate-to-view: "true"/, `${VIEW}er: "true"`),
    'an annotation': warning(
      { 'a.yaml': part({ annotations: { [VIEW]: 'true' } }) },
      /The annotation/,
      `${VIEW}: "true"`,
    ),
    'a slip in the selector, once': warning(
      {
        'a.yaml': [
          gathering({ 'example.com/gahter': 'all' }),
          ...['a', 'b'].map((name) => part({ labels: { 'example.com/gather': 'all' } }, name)),
        ],
      },
      /rules of a and b.*or correct the selector/,
      'example.com/gather: all',
    ),
  },
});
