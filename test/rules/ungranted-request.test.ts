import { expect, test } from 'vitest';
import { auditOf, event, findingsOf, granted, PERIOD } from '../support/audit.js';
import { account, ACCOUNT, binding, denial, rule } from '../support/manifests.js';

const found = async (events, files) => findingsOf(await auditOf(events, files), 'ungranted-request');
const denied = (request) => event(request, { code: 403, decision: 'forbid' });

test('a denial is named, at its line of the log', async () =>
  expect(await found(['list pods', denied('get secrets lab key'), denied('get secrets lab key')])).toMatchObject([
    {
      code: 'denied',
      severity: 'warning',
      message: expect.stringContaining(`was denied this ${PERIOD}: get secrets "key" in lab.`),
      file: 'log',
      line: 2,
      log: { count: 2 },
    },
  ]));

test.each([
  ['the creation inside an apply', 'allow', 'create', 'pods'],
  ['an impersonation', '', 'impersonate', 'users'],
])('%s is what was denied', async (_, decision, verb, resource) => {
  const message = denial(ACCOUNT, verb, resource);
  expect(await found([event('patch pods lab a', { code: 403, decision, message })])).toMatchObject([
    { args: { requests: [`${verb} ${resource}`] } },
  ]);
});

test('what the input does not allow is named, at its binding', async () =>
  expect(await found(['get pods lab a', 'delete pods lab a'], granted(rule('get', 'pods')))).toMatchObject([
    { code: 'not-in-input', file: 'rbac.yaml', args: { requests: ['delete pods'] } },
  ]));

test('a rule that allows what was denied is named', async () =>
  expect(
    await found(['get pods lab a', denied('delete pods lab a')], granted(rule('get delete', 'pods'))),
  ).toMatchObject([
    { code: 'denied' },
    { code: 'not-in-cluster', file: 'rbac.yaml', args: { requests: ['delete pods'] } },
  ]));

test.each([
  ['a denial that ended', [denied('list pods'), 'list pods']],
  ['a refusal by admission', [event('create pods lab', { code: 403, message: 'exceeded quota' })]],
  ['what everyone may do', ['get /version', 'list pods'], granted(rule('list', 'pods'))],
  ['a role that is not in the input', ['list pods'], { 'a.yaml': [account(), binding('ClusterRole/elsewhere')] }],
  [
    'many namespaces that each have a binding',
    Array.from({ length: 60 }, (_, index) => `list pods n${index}`),
    { 'a.yaml': Array.from({ length: 60 }, (_, index) => binding('ClusterRole/view', `n${index}`)) },
  ],
])('passes %s', async (_, events, files) => expect(await found(events, files)).toEqual([]));
