import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { audit } from '../../src/index.js';
import { auditOf, event, findingsOf, fixedBy, granted, logOf, PERIOD, rightsIn } from '../support/audit.js';
import { folder } from '../support/files.js';
import { account, ACCOUNT, binding, role, rule, schedulerRbac, second } from '../support/manifests.js';
import { toolsPath } from '../support/real.js';

const RBAC = 'rbac.authorization.k8s.io';
const OTHER = 'system:serviceaccount:lab:other';
const unusedIn = (report) => findingsOf(report, 'unused-permission');
const denied = (request) => event(request, { code: 403, decision: 'forbid' });
const marked = ({ excerpt, column, endColumn }) => excerpt.lines.at(-1).slice(column - 1, endColumn - 1);
const withRules = (text) => ({
  'rbac.yaml': `${toYamlDocuments([account(), binding('ClusterRole/own')])}---
apiVersion: ${RBAC}/v1
kind: ClusterRole
metadata: {name: own}
rules:
${text}`,
});
const rulesOf = (after) => after['rbac.yaml'].split(/rules:\r?\n/)[1];

test.each([
  ['a verb', rule('get delete', 'pods'), 'delete', ['get pods']],
  ['a resource', rule('get', 'pods secrets'), 'secrets', ['get pods']],
  ['a group', { ...rule('get', 'pods'), apiGroups: ['', 'apps'] }, 'apps', ['get pods']],
  ['a name', rule('get', 'pods', '', { resourceNames: ['a', 'b'] }), 'b', ['get pods "a"']],
  ['a whole rule', rule('get', 'secrets services'), 'apiGroups', []],
  ['a wildcard verb', rule('*', 'pods'), '"*"', ['get pods']],
  ['wildcards alone', rule('*', '*', '*'), '"*"', ['get pods']],
  ['bind, where it writes no RBAC', rule('bind', 'clusterroles', RBAC), 'clusterroles', []],
  ['impersonate', rule('impersonate', 'users'), 'users', []],
])('reports and removes %s', async (_, written, mark, left) => {
  const { report, rights } = await fixedBy(['get pods lab a'], granted(written));
  expect(unusedIn(report).map((each) => [each.severity, marked(each), each.message.includes(PERIOD)])).toEqual([
    ['warning', mark, true],
  ]);
  expect(rights).toEqual(left);
});

test.each([
  ['the other half of an informer', ['watch pods'], [rule('list watch', 'pods')]],
  [
    'the rest of an election',
    ['update leases.coordination.k8s.io lab a'],
    [rule('get create update', 'leases', 'coordination.k8s.io')],
  ],
  ['the patch of an event', ['create events lab'], [rule('create patch', 'events')]],
  ['the creation that an apply made', [event('patch pods lab a', { code: 201 })], [rule('create patch', 'pods')]],
  ['finalizers', ['create pods lab'], [rule('create', 'pods'), rule('update', 'widgets/finalizers', 'example.com')]],
  [
    'use, approve and sign',
    ['get nodes - n1'],
    [
      rule('use', 'securitycontextconstraints', 'security.openshift.io'),
      rule('approve sign', 'signers', 'certificates.k8s.io'),
    ],
  ],
  [
    'what a kubelet or a proxy reviews',
    ['get nodes - n1'],
    [rule('get', 'nodes/metrics nodes/proxy'), { nonResourceURLs: ['/metrics'], verbs: ['get'] }],
  ],
  [
    'what it holds in order to grant it',
    [`create roles.${RBAC} lab`],
    [rule('create', 'roles', RBAC), rule('get', 'secrets')],
  ],
  [
    'a name that may be among many',
    Array.from({ length: 30 }, (_, index) => `get pods lab p${index}`),
    [rule('get', 'pods', '', { resourceNames: ['p29'] })],
  ],
  [
    'a request that was not answered yet',
    ['get nodes - n1', event('get pods lab a', { stage: 'RequestReceived', decision: '', responseStatus: undefined })],
    [rule('get', 'pods')],
  ],
  [
    'what it asked for before the cluster had the rule',
    ['get nodes - n1', denied('list pods')],
    [rule('list watch', 'pods')],
  ],
  ['a watch that the log may not show yet', ['list pods'], [rule('list watch', 'pods')]],
  ['a path that a prefix gives', ['get /logs/a'], [{ nonResourceURLs: ['/logs/*'], verbs: ['get'] }]],
  [
    'a path that may be among many',
    Array.from({ length: 30 }, (_, index) => `get /logs/f${index}`),
    [{ nonResourceURLs: ['/logs/f29'], verbs: ['get'] }],
  ],
  ['a placeholder', ['get pods lab a'], [rule('get', 'pods ${EXTRA}')]],
  [
    "a scheduler's rare needs",
    ['create pods/binding shop a'],
    [rule('delete', 'pods'), rule('patch', 'pods/status'), rule('update', 'persistentvolumeclaims')],
  ],
])('passes %s', async (_, events, rules) => expect(unusedIn(await auditOf(events, granted(...rules)))).toEqual([]));

test('passes the built-in roles of a scheduler', async () =>
  expect(unusedIn(await auditOf(['list nodes'], second({ rbac: schedulerRbac() })))).toEqual([]));

test('where watches are logged as they start, a list alone needs none', async () => {
  const events = ['list pods', event('watch nodes', { stage: 'ResponseStarted' })];
  const { rights } = await fixedBy(events, granted(rule('list watch', 'pods nodes')));
  expect(rights).toEqual(['list nodes', 'list pods', 'watch nodes']);
});

test('a path that was never asked for is reported, and stays', async () => {
  const files = granted({ nonResourceURLs: ['/logs/a', '/metrics/slis', '/debug/*'], verbs: ['get'] });
  const found = unusedIn(await auditOf(['get /logs/a'], files));
  expect(found.map((each) => [marked(each), each.args.paths, each.fix])).toEqual([
    ['/debug/*', ['/debug/*'], undefined],
  ]);
});

test.each([
  ['its object', '"responseStatus"', []],
  ['its status', '"stageTimestamp"', ['update pods in lab']],
])('a line that is cut off after %s keeps the right', async (_, end, given) => {
  const cwd = folder(granted(rule('get update delete', 'pods')));
  const text = logOf(['get pods lab a']) + logOf(['update pods lab a']).split(end)[0];
  const report = await audit({ cwd, paths: ['.'], log: { text } });
  expect(unusedIn(report).map(({ args }) => args.rights)).toEqual([['delete pods']]);
  expect(rightsIn(report.identities[0].objects)).toEqual(['get pods in lab', ...given]);
});

test.each([
  ['idle', [denied('get secrets lab a'), 'get /version'], granted(rule('get', 'pods'))],
  [
    'group',
    ['get pods lab a'],
    {
      'a.yaml': [
        binding('ClusterRole/reader'),
        role('reader', undefined, rule('get', 'pods')),
        binding('ClusterRole/all', undefined, { kind: 'Group', name: 'system:serviceaccounts:lab' }),
        role('all', undefined, rule('get', 'secrets')),
      ],
    },
  ],
])('what the log cannot judge is not checked: %s', async (code, events, files) => {
  const report = await auditOf(events, files);
  expect([unusedIn(report), report.notChecked]).toMatchObject([[], [{ code }]]);
});

test('one that may escalate needs no right in order to grant it', async () => {
  const files = granted(rule('create escalate', 'roles', RBAC), rule('get', 'secrets'));
  expect((await fixedBy([`create roles.${RBAC} lab`], files)).rights).toEqual([
    `create roles (${RBAC})`,
    `escalate roles (${RBAC})`,
  ]);
});

test('a narrowed wildcard keeps the finalizers of what may own its objects', async () => {
  const files = granted(rule('*', '*', 'example.com'), rule('create', 'pods'));
  expect((await fixedBy(['get widgets.example.com lab a', 'create pods lab'], files)).rights).toEqual([
    'create pods',
    'get widgets (example.com)',
    'update widgets/finalizers (example.com)',
  ]);
});

test('a Role is used only by requests in its namespace', async () => {
  const roles = ['lab', 'shop'].flatMap((namespace) => [
    role('own', namespace, rule('get', 'pods')),
    binding('Role/own', namespace),
  ]);
  expect((await fixedBy(['get pods shop a'], { 'a.yaml': roles })).rights).toEqual(['get pods in shop']);
});

describe('the fix', () => {
  test.each(['\n', '\r\n'])('splits a rule, and keeps its comments and the line end %j', async (end) => {
    const text = `# Workloads.
- apiGroups: [""] # Core.
  resources:
  - pods # Its own.
  # For peers.
  - services
  verbs: [get, update, delete]
`;
    const files = { 'rbac.yaml': withRules(text)['rbac.yaml'].replaceAll('\n', end) };
    const { after } = await fixedBy(['get pods lab a', 'delete pods lab a', 'get services lab a'], files);
    expect(rulesOf(after)).toBe(
      `# Workloads.
- apiGroups: [""] # Core.
  resources:
  - pods # Its own.
  verbs: [get, delete]
# For peers.
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - get
`.replaceAll('\n', end),
    );
  });

  test('leaves a right whose line is ignored, and takes the others', async () => {
    const files = withRules(`- apiGroups: [""]
  resources: [pods]
  verbs:
  - get
  - delete # schedkit-ignore unused-permission: only at the end of a job
  - update
`);
    const { report, rights } = await fixedBy(['get pods lab a'], files);
    expect([report.ignored.length, rights]).toEqual([1, ['delete pods', 'get pods']]);
  });

  test('writes an alias out, and changes no rule through its anchor', async () => {
    const files = withRules(`- {apiGroups: [""], resources: [pods], verbs: &all [get, delete]}
- {apiGroups: [""], resources: [services], verbs: *all}
`);
    const { rights } = await fixedBy(['get pods lab a', 'delete pods lab a', 'get services lab a'], files);
    expect(rights).toEqual(['delete pods', 'get pods', 'get services']);
  });

  test('leaves exactly what was used', () => {
    const [verbs, resources, groups] = [
      ['get', 'update', 'delete'],
      ['as', 'bs', 'cs'],
      ['apps', 'batch'],
    ];
    const some = (words) =>
      fc.oneof({ weight: 4, arbitrary: fc.shuffledSubarray(words, { minLength: 1 }) }, fc.constant(['*']));
    const rules = fc.array(fc.record({ apiGroups: some(groups), resources: some(resources), verbs: some(verbs) }), {
      minLength: 1,
      maxLength: 3,
    });
    const requests = fc.array(fc.tuple(...[verbs, resources, groups].map((words) => fc.constantFrom(...words))), {
      minLength: 1,
      maxLength: 10,
    });
    const has = (list, word) => list.includes(word) || list.includes('*');
    return fc.assert(
      fc.asyncProperty(rules, requests, async (written, made) => {
        const events = made.map(([verb, resource, group]) => `${verb} ${resource}.${group} lab a`);
        const { rights } = await fixedBy(events, granted(...JSON.parse(JSON.stringify(written))));
        const allowed = made.filter(([verb, resource, group]) =>
          written.some((each) => has(each.verbs, verb) && has(each.resources, resource) && has(each.apiGroups, group)),
        );
        expect(new Set(rights)).toEqual(
          new Set(allowed.map(([verb, resource, group]) => `${verb} ${resource} (${group})`)),
        );
      }),
      { numRuns: 12 },
    );
  });
});

describe('what others may need', () => {
  const own = role('own', undefined, rule('get update delete', 'pods'));
  const shared = (...more) => ({ 'a.yaml': [own, binding('ClusterRole/own'), ...more] });
  const toOther = binding('ClusterRole/own', 'shop', { name: 'other' });
  const labelled = (label) => ({ ...own, metadata: { name: 'own', labels: { [label]: 'true' } } });
  const gatherer = {
    ...role('all'),
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { 'example.com/aggregate': 'true' } }] },
  };
  const byOther = event('update pods shop a', { user: OTHER });

  test.each([
    ['an account that the log does not show', shared(toOther), 'ServiceAccount lab/other may need'],
    ['a group', shared(binding('ClusterRole/own', undefined, { kind: 'Group', name: 'dev' })), 'Group dev may need'],
    [
      'a built-in role',
      { 'a.yaml': [labelled(`${RBAC}/aggregate-to-edit`), binding('ClusterRole/own')] },
      'aggregated',
    ],
    [
      "another's aggregated role",
      {
        'a.yaml': [
          labelled('example.com/aggregate'),
          binding('ClusterRole/own'),
          gatherer,
          binding('ClusterRole/all', undefined, { name: 'other' }),
        ],
      },
      'lab/other may need',
    ],
    [
      'a template',
      {
        ...shared(),
        'b.yaml.j2': 'apiVersion: v1\nkind: RoleBinding\n{% if a %}\nroleRef: {name: own}\n{% endif %}\n',
      },
      'b.yaml.j2 could not be read',
    ],
  ])('stays for %s', async (_, files, why) => {
    const [finding, ...more] = unusedIn(await auditOf(['get pods lab a'], files));
    expect([finding.code, finding.fix, more]).toEqual(['unused-in-shared-role', undefined, []]);
    expect(finding.remedy).toContain(why);
  });

  test('goes where no subject used it', async () => {
    const { report, rights } = await fixedBy(['get pods lab a', byOther], shared(toOther));
    expect(rights).toEqual(['get pods', 'update pods']);
    expect(unusedIn(report).map(({ severity, code }) => `${severity} ${code}`)).toEqual([
      'warning unused',
      'info shared-role',
      'info shared-role',
    ]);
  });

  test('stays for a subject that was only denied', async () => {
    const events = ['get pods lab a', event('list nodes', { user: OTHER, code: 403, decision: 'forbid' })];
    expect((await fixedBy(events, shared(toOther))).rights).toEqual(rightsIn([own]));
  });

  test('stays for a subject that --as leaves out', async () => {
    const { report, rights } = await fixedBy(['get pods lab a', byOther], shared(toOther), { as: ACCOUNT });
    expect([unusedIn(report)[0].args.rights, rights]).toEqual([['delete pods'], rightsIn([own])]);
  });

  test('goes from a role that only its own aggregated role gathers', async () => {
    const files = { 'a.yaml': [labelled('example.com/aggregate'), gatherer, binding('ClusterRole/all')] };
    expect((await fixedBy(['get pods lab a'], files)).rights).toEqual(['get pods']);
  });

  test.skipIf(!toolsPath)("stays for another overlay's account, and is reported once, in the base", async () => {
    const overlay = (namespace) => ({ resources: ['../base'], namespace });
    const files = {
      'base/kustomization.yaml': { resources: ['a.yaml'] },
      'base/a.yaml': [account(), role('own', 'lab', rule('get delete', 'pods')), binding('Role/own', 'lab')],
      'dev/kustomization.yaml': overlay('dev'),
      'lab/kustomization.yaml': overlay('lab'),
      'qa/kustomization.yaml': overlay('lab'),
    };
    expect(unusedIn(await auditOf(['get pods lab a'], files, { env: { PATH: toolsPath } }))).toMatchObject([
      { code: 'unused-in-shared-role', file: 'base/a.yaml', remedy: expect.stringContaining('dev/batch may need') },
    ]);
  });

  test('stays where the log may be of another cluster', async () => {
    const files = { 'dev/a.yaml': shared()['a.yaml'], 'prod/a.yaml': shared()['a.yaml'] };
    const found = unusedIn(await auditOf(['get pods lab a'], files));
    expect(found.map(({ fix, assumptions }) => fix ?? assumptions[0].kind)).toEqual(['pairing', 'pairing']);
  });
});

test.each(['cluster-admin', 'view', 'system:node-proxier'])(
  'the built-in %s is reported at its binding, with no fix',
  async (name) => {
    const found = unusedIn(await auditOf(['get pods lab a'], { 'a.yaml': binding(`ClusterRole/${name}`) }));
    expect(found.map((each) => [each.code, marked(each), each.fix])).toEqual([
      ['built-in-role', `name: ${name}`, undefined],
    ]);
  },
);

test('an account that the log never shows is not checked', async () => {
  const report = await auditOf(
    [event('get pods lab a', { user: 'system:serviceaccount:prod:batch' })],
    granted(rule('get', 'pods')),
  );
  expect(unusedIn(report)).toEqual([]);
  expect(report.notChecked).toMatchObject([
    { code: 'not-in-log', why: expect.stringContaining('it has system:serviceaccount:prod:batch') },
  ]);
});

test('a class of request that the log has from no one stays, with a warning that says so', async () => {
  const cwd = folder(granted(rule('*', 'pods'), rule('create', 'events secrets')));
  const report = await audit({ cwd, paths: ['.'], log: { text: logOf(['delete pods lab a']) }, fix: true });
  expect(unusedIn(report).map(({ args, assumptions, fix }) => [args.rights, assumptions[0].kind, fix])).toEqual([
    [['get pods', 'list pods', 'watch pods'], 'audit-log', undefined],
    [['create events'], 'audit-log', undefined],
  ]);
  expect(report.fixes).toHaveLength(2);
});
