import { expect, test } from 'vitest';
import { explainText, summaryOf } from '../support/files.js';
import { account, binding, schedulerRbac, second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const naming = (serviceAccountName, ...more) => ({
  'a.yaml': [workload({ serviceAccountName }), account(), binding('ClusterRole/view', 'lab'), ...more],
});

ruleCases('service-account-not-found', {
  valid: {
    'an account of which the input shows nothing': { 'a.yaml': workload() },
    'another of a series': { 'a.yaml': [workload({ name: 'shard-2' }), account('shard-1')] },
    'a namesake that is in use': { 'a.yaml': [workload(), workload({ namespace: 'shop' }), account('batch', 'shop')] },
    'a namesake in another installation': {
      'a.yaml': workload(),
      'b.yaml': [account('batch', 'shop'), account('web', 'shop')],
    },
    'a namesake in another folder': { 'a.yaml': workload(), 'b/c.yaml': account('batch', 'shop') },
    'an account that names no namespace': { 'a.yaml': [workload(), { ...account(), metadata: { name: 'batch' } }] },
    'a workload that names no namespace': {
      'a.yaml': [
        { ...workload(), metadata: { name: 'batch' } },
        account(),
        account('batch-job', 'default'),
        account('batch', 'shop'),
      ],
    },
    'a placeholder': naming('${ACCOUNT}'),
  },
  invalid: {
    'a slip': {
      files: naming('bacth'),
      says: /refuses its pods. There is one named batch/,
      marks: 'serviceAccountName: bacth',
      fixed: 'serviceAccountName: batch',
      widens: true,
    },
    'a slip in the older field': {
      files: { 'a.yaml': [workload({ serviceAccountName: undefined, serviceAccount: 'bach' }), account()] },
      says: /Set serviceAccount: batch/,
      marks: 'serviceAccount: bach',
      fixed: 'serviceAccount: batch',
    },
    "a slip in the account's own name": {
      files: { 'a.yaml': [workload(), account('bacth'), binding('ClusterRole/view')] },
      says: /correct the name of the ServiceAccount/,
      marks: 'serviceAccountName: batch',
    },
    "a scheduler's account in another namespace, as one finding": {
      files: { ...second(), 'rbac.yaml': [account('batch', 'shop'), ...schedulerRbac({ namespace: 'shop' })] },
      says: /There is one in shop/,
      marks: 'serviceAccountName: batch',
    },
    'a name that is only alike': {
      files: naming('batch-sa'),
      severity: 'warning',
      says: /assumes that the cluster has no ServiceAccount lab\/batch-sa/,
      marks: 'serviceAccountName: batch-sa',
    },
  },
});

test('the refusal of the pods is put down to the name', async () => {
  const event = `LAST SEEN   TYPE      REASON         OBJECT               MESSAGE
5s          Warning   FailedCreate   replicaset/batch-5   Error creating: pods "batch-5-" is forbidden: error looking up service account lab/batch-sa: serviceaccount "batch-sa" not found
`;
  expect(summaryOf(await explainText(event, naming('batch-sa')))).toEqual(['error service-account-not-found']);
});
