import { expect, test } from 'vitest';
import { checkFiles, summaryOf } from '../support/files.js';
import { account, binding, denial, klog, role, rule, schedulerRbac, second, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const rights = [account(), role('a', 'lab', rule('get', 'pods')), binding('Role/a', 'lab')];
const leftBehind = [account(), role('a', 'lab', rule('get', 'pods')), binding('Role/a', 'lab', { name: 'default' })];

ruleCases('forgotten-service-account', {
  valid: {
    'a default account that is bound': second({
      serviceAccountName: undefined,
      rbac: schedulerRbac({ name: 'default' }),
    }),
    'a binding for default that another workload uses': {
      'a.yaml': [...leftBehind, workload(), workload({ name: 'web', serviceAccountName: undefined })],
    },
    'an account that is meant to have no rights': {
      'a.yaml': [...leftBehind, workload({ automountServiceAccountToken: false })],
    },
    'an unrelated workload': { 'a.yaml': [...rights, workload({ name: 'web', serviceAccountName: undefined })] },
  },
  invalid: {
    'a scheduler': {
      files: second({ serviceAccountName: undefined }),
      says: /runs as system:serviceaccount:lab:default/,
      marks: 'spec:',
      fixed: 'serviceAccountName: batch',
      widens: true,
    },
    'a misspelt account': {
      files: second({ serviceAccountName: 'bach' }),
      says: /names the account bach/,
      marks: 'serviceAccountName: bach',
      fixed: 'serviceAccountName: batch',
      widens: true,
    },
    'a scheduler with no RBAC in sight': {
      files: second({ serviceAccountName: undefined, rbac: [] }),
      severity: 'warning',
      says: /grant nothing to default/,
      marks: 'spec:',
    },
    'a controller': {
      files: { 'a.yaml': [...rights, workload({ serviceAccountName: undefined })] },
      severity: 'warning',
      says: /Set serviceAccountName: batch/,
      marks: 'spec:',
    },
    'bindings that still name default': {
      files: { 'a.yaml': [...leftBehind, workload()] },
      severity: 'warning',
      says: /1 binding beside it names the account default.*Write name: batch/,
      marks: 'name: default',
    },
    'a controller that is denied': {
      log: klog(denial('system:serviceaccount:lab:default', 'list', 'pods')),
      files: { 'a.yaml': [...rights, workload({ serviceAccountName: undefined })] },
      says: /Set serviceAccountName: batch/,
      marks: 'spec:',
      fixed: 'serviceAccountName: batch',
      widens: true,
    },
    'the log': {
      log: klog(denial('system:serviceaccount:lab:default', 'list', 'secrets')),
      says: /likely the pod has no serviceAccountName/,
    },
  },
});

test('a variant that is published without RBAC has only a note', async () => {
  const report = await checkFiles({
    'with-rbac.yaml': [...rights, workload()],
    'without-rbac.yaml': workload({ serviceAccountName: undefined }),
  });
  expect(summaryOf(report)).toEqual(['info forgotten-service-account']);
});
