import { ACCOUNT, account, binding, denial, klog, schedulerRbac, second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const bound = (subject, ...more) => ({
  'a.yaml': [account(), workload(), binding('ClusterRole/view', 'lab', subject), ...more],
});
const warning = (kind, name, says, marks = `name: ${name}`) => ({
  files: bound({ kind, name }),
  severity: 'warning',
  says,
  marks,
});

ruleCases('misspelt-subject', {
  valid: {
    'an account that exists': bound({ name: 'bach' }, account('bach')),
    'a close name in another namespace': bound({ name: 'bach', namespace: 'shop' }),
    'a close name beside the right one': bound({ name: 'bach' }, binding('ClusterRole/view')),
    ...Object.fromEntries(
      [
        'system:serviceaccounts',
        'system:serviceaccounts:lab',
        'system:unauthenticated',
        'system:nodes',
        'serviceaccounts',
        'oidc:batch',
      ].map((name) => [`the group ${name}`, bound({ kind: 'Group', name })]),
    ),
    "an account's user": bound({ kind: 'User', name: ACCOUNT }),
  },
  invalid: {
    'a slip': {
      files: bound({ name: 'bacth' }),
      says: /lab\/bacth, which the input does not have, while Deployment lab\/batch runs as batch/,
      marks: 'name: bacth',
      fixed: (text) => !text.includes('name: bacth\n'),
      widens: true,
    },
    'a scheduler, as one finding': {
      files: second({ rbac: schedulerRbac().with(2, schedulerRbac({ name: 'bach' })[2]) }),
      says: /Name the ServiceAccount batch in lab/,
      marks: 'name: bach',
      fixed: (text) => !text.includes('name: bach\n'),
      widens: true,
    },
    'a group in the singular': warning('Group', 'system:serviceaccount:lab', /name: system:serviceaccounts:lab/),
    'a group as a User': warning('User', 'system:authenticated', /kind: Group/, 'kind: User'),
    'a user in the plural': warning('User', 'system:serviceaccounts:lab:batch', /kind: ServiceAccount/),
    'a user without its prefix that is denied': {
      log: klog(denial(ACCOUNT, 'get', 'pods', { namespace: 'lab' })),
      files: bound({ kind: 'User', name: 'lab:batch' }),
      says: /kind: ServiceAccount/,
      marks: 'name: lab:batch',
      fixed: '- kind: ServiceAccount',
      widens: true,
    },
  },
});
