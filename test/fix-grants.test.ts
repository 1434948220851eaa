// What a fix grants, and what it leaves alone.
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { accessReviewer, check } from '../src/index.js';
import { checkFiles, explainText, filesIn, folder, objectsOf, read, summaryOf } from './support/files.js';
import { account, ACCOUNT, binding, crd, denial, klog, role, rule, workload } from './support/manifests.js';

const RBAC = 'rbac.authorization.k8s.io';
const controller = (...rules) => [account(), workload(), role('a', 'lab', ...rules), binding('Role/a', 'lab')];
const clusterWide = (...rules) => [account(), workload(), role('a', undefined, ...rules), binding('ClusterRole/a')];
const denied = (verb, resource, namespace, name) => klog(denial(ACCOUNT, verb, resource, { namespace, name }));

/** Fixes the input from a log. `can` takes `VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAMESPACE|-] [NAME]`. */
async function fixed(content, ...lines) {
  const files = typeof content === 'string' || Array.isArray(content) ? { 'a.yaml': content } : content;
  const cwd = folder(files);
  const report = lines.length
    ? await explainText(lines.join(''), files, { fix: true }, cwd)
    : await checkFiles(files, { fix: true }, cwd);
  const review = await accessReviewer({ cwd, paths: ['.'] });
  const can = (question) => {
    const [verb, written, namespace, name] = question.split(' ');
    const [, resource, group, subresource] = /^([^./]+)\.?([^/]*)\/?(.*)$/.exec(written);
    const resourceAttributes = { verb, resource, group, subresource, name, namespace: namespace?.replace(/^-$/, '') };
    return review({ user: ACCOUNT, resourceAttributes });
  };
  const allowedOf = (...questions) => questions.filter(can);
  return { ...report, cwd, allowedOf, left: summaryOf(await check({ cwd, paths: ['.'] })) };
}

describe('names', () => {
  test.each(['serviceaccounts/token', 'pods/exec', 'pods/eviction'])('create on %s keeps them', async (resource) => {
    const log = ['one', 'two'].map((name) => denied('create', resource, 'lab', name));
    const asked = ['one', 'two', 'three'].map((name) => `create ${resource} lab ${name}`);
    for (const own of [
      rule('get', 'pods'),
      rule('get', resource),
      rule('get', resource, '', { resourceNames: ['three'] }),
    ])
      expect((await fixed(controller(own), ...log)).allowedOf(...asked)).toEqual(asked.slice(0, 2));
  });

  test('tokens stay named, however many accounts and namespaces are denied', async () => {
    const log = [...'abcdefghijklmnop'].flatMap((name) =>
      ['lab', 'b', 'c', 'd', 'e'].map((namespace) => denied('create', 'serviceaccounts/token', namespace, name)),
    );
    const { allowedOf, fixes } = await fixed(controller(), ...log);
    const ask = (where) => `create serviceaccounts/token ${where}`;
    expect(allowedOf(ask('lab a'), ask('lab z'), ask('other a'))).toEqual([ask('lab a')]);
    expect(fixes[0].summary).toContain('leads to more rights');
  });

  test('a log that has lost the name gets a grant to complete, and no fix', async () => {
    const { changes, findings } = await fixed(controller(), denied('create', 'pods/exec', 'lab'));
    expect(changes).toEqual([]);
    expect(findings).toMatchObject([{ remedy: expect.stringContaining('add it under resourceNames') }]);
  });

  test('a scheduler binds any pod in any namespace', async () => {
    const { findings } = await explainText(denied('create', 'pods/binding', 'shop', 'web-0'));
    const rules = objectsOf(findings[0].grant).find(({ kind }) => kind === 'ClusterRole').rules;
    expect(rules).toContainEqual(rule('create', 'pods/binding'));
    expect(findings[0].grant).not.toMatch(/web-0|shop/);
  });
});

describe('a dead rule', () => {
  const dead = [
    rule('get create delete', 'roles clusterrolebindings', RBAC),
    rule('get list', 'pods nodes nodes/proxy persistentvolumes'),
  ];

  test('is no reason for a fix', async () => {
    const { changes, findings } = await fixed(controller(...dead));
    expect([changes, findings[0].severity, findings[0].fix]).toEqual([[], 'warning', undefined]);
  });

  test('beside one that is an error stays where it is', async () => {
    const { allowedOf, left } = await fixed([
      ...controller(...dead, rule('get', 'zones', 'example.com')),
      crd('zones', 'Cluster'),
    ]);
    expect(allowedOf('get zones.example.com', 'get nodes', `delete clusterrolebindings.${RBAC}`)).toEqual([
      'get zones.example.com',
    ]);
    expect(left).toEqual(['warning cluster-scoped-resource-in-role']);
  });

  test('is moved only where a log shows the need', async () => {
    const { allowedOf } = await fixed(controller(...dead), denied('get', 'nodes', undefined, 'n1'));
    expect(allowedOf('list nodes', 'get nodes/proxy', 'get persistentvolumes', 'get pods lab')).toEqual([
      'list nodes',
      'get pods lab',
    ]);
  });

  test('gives of a way to more rights only what was denied', async () => {
    const resource = `clusterrolebindings.${RBAC}`;
    const { allowedOf, fixes } = await fixed(controller(...dead), denied('delete', resource, undefined, 'mine'));
    expect(allowedOf(`delete ${resource} - mine`, `delete ${resource} - other`, `create ${resource}`)).toEqual([
      `delete ${resource} - mine`,
    ]);
    expect(fixes[0].summary).toMatch(/Remove clusterrolebindings from Role lab\/a.*leads to more rights: delete/);
  });

  test.each([
    ['the wrong group', rule('get list watch', 'pods deployments'), 'deployments.apps'],
    [
      'two wrong groups',
      { ...rule('get list watch', 'deployments'), apiGroups: ['', 'extensions'] },
      'deployments.apps',
    ],
    ['a group with a version', rule('get list watch', 'jobs cronjobs', 'batch/v1'), 'jobs.batch'],
    ['the singular', rule('get list watch', 'pods service'), 'services'],
  ])('with %s leaves no copy', async (_, wrong, resource) => {
    const { allowedOf, cwd } = await fixed(clusterWide(wrong), denied('list', resource));
    expect(allowedOf(`get ${resource} shop`, `delete ${resource} shop`)).toEqual([`get ${resource} shop`]);
    const stem = resource.replace(/s(\..*)?$/, '');
    expect(read(cwd, 'a.yaml').match(new RegExp(`- ${stem}s?$`, 'gm'))).toHaveLength(1);
  });

  test('of a group that may have such a resource is kept', async () => {
    const { allowedOf } = await fixed(clusterWide(rule('list', 'nodes', 'metrics.k8s.io')), denied('list', 'nodes'));
    expect(allowedOf('list nodes', 'list nodes.metrics.k8s.io')).toHaveLength(2);
  });

  test('that others share is not brought to life for them', async () => {
    const shared = [...controller(rule('get', 'jobs')), binding('Role/a', 'lab', { name: 'other' })];
    const { allowedOf, cwd } = await fixed(shared, denied('get', 'jobs.batch', 'lab', 'a'));
    expect(allowedOf('get jobs.batch lab')).toHaveLength(1);
    expect(objectsOf(read(cwd, 'a.yaml'))[2].rules).toEqual([rule('get', 'jobs')]);
  });
});

describe('comments go with a moved entry', () => {
  const header = (kind, name) => `apiVersion: ${RBAC}/v1\nkind: ${kind}\nmetadata: {name: ${name}, namespace: lab}\n`;
  const RULES = {
    'a whole rule':
      '# stays\n- {apiGroups: [""], resources: [pods], verbs: [get]}\n# one\n- apiGroups: ["", "#x"]\n  # two\n  resources: [nodes] # three\n  verbs: [get] # four\n',
    'the only rule':
      '# one\n- apiGroups: [""] # two\n  resources:\n  # three\n  - nodes # four\n  verbs: [get]\n# stays\n',
    'one resource':
      '- apiGroups: [""]\n  verbs: [get]\n  resources:\n  - pods # stays\n  # one\n  # two\n  # three\n  - nodes # four\n',
  };
  const TARGETS = {
    'a new role': {},
    'a role of its own': { 'b.yaml': [role('b', undefined, rule('get', 'namespaces')), binding('ClusterRole/b')] },
    'a list on one line': {
      'b.yaml': `${header('ClusterRole', 'b')}rules: [{apiGroups: [""], resources: [namespaces], verbs: [get]}]\n`,
      'c.yaml': binding('ClusterRole/b'),
    },
    'a role in JSON': {
      'b.json': JSON.stringify({
        apiVersion: 'v1',
        kind: 'List',
        items: [role('b', undefined), binding('ClusterRole/b')],
      }),
    },
  };
  const cases = Object.keys(RULES).flatMap((from) =>
    Object.keys(TARGETS).flatMap((to) => [
      [from, to, '\n'],
      [from, to, '\r\n'],
    ]),
  );

  test.each(cases)('%s, to %s, with %j', async (from, to, newline) => {
    const text = `${header('Role', 'a')}rules:\n${RULES[from]}`.replaceAll('\n', newline);
    const files = { 'a.yaml': text, 'app.yaml': [workload(), binding('Role/a', 'lab')], ...TARGETS[to] };
    const { cwd, allowedOf, left } = await fixed(files, denied('get', 'nodes', undefined, 'n1'));
    expect([allowedOf('get nodes'), left]).toEqual([['get nodes'], []]);
    const all = Object.values(filesIn(cwd)).join('');
    expect(all.match(/# \w+/g).sort()).toEqual(['# four', '# one', '# stays', '# three', '# two']);
    expect(all).toMatch(/# one\s+# two\s+# three\s+# four\s+[-{] ?apiGroups/);
    expect(read(cwd, 'a.yaml')).toContain('# stays');
  });
});

describe('scope', () => {
  test('a denial in one namespace adds no verb to a cluster-wide rule', async () => {
    const { allowedOf } = await fixed(clusterWide(rule('get', 'pods')), denied('delete', 'pods', 'lab', 'a'));
    expect(allowedOf('delete pods lab', 'delete pods shop')).toEqual(['delete pods lab']);
  });

  test('many namespaces make pods cluster-wide, but not Secrets', async () => {
    const log = ['a', 'b', 'c', 'd'].flatMap((namespace) =>
      ['pods', 'secrets'].map((each) => denied('list', each, namespace)),
    );
    expect((await fixed(controller(), ...log)).allowedOf('list pods', 'list secrets', 'list secrets d')).toEqual([
      'list pods',
      'list secrets d',
    ]);
  });

  test('a binding is not redirected to cluster-wide Secrets until a denial shows the need', async () => {
    const files = [
      ...clusterWide(rule('get list watch', 'pods secrets')).slice(0, 3),
      binding('ClusterRole/a', undefined, { namespace: 'old' }),
    ];
    for (const log of [[], [denied('list', 'pods')]]) {
      const { changes, findings } = await fixed(files, ...log);
      expect([changes, findings[0].remedy]).toEqual([[], expect.stringMatching(/left to you.*secrets/)]);
    }
    const { allowedOf, fixes } = await fixed(files, denied('list', 'secrets'));
    expect([allowedOf('list secrets').length, fixes[0].summary]).toEqual([
      1,
      expect.stringContaining('leads to more rights'),
    ]);
  });
});

describe('events', () => {
  const log = denied('create', 'events', 'lab');
  const asked = ['patch events lab', 'patch events shop', 'create events other', 'delete events lab'];

  test('follow a controller that watches every namespace', async () =>
    expect((await fixed(clusterWide(rule('list watch', 'pods')), log)).allowedOf(...asked)).toEqual(asked.slice(0, 3)));

  test('follow one that watches two, and nodes', async () => {
    const watching = [
      ...controller(rule('watch', 'pods')),
      role('b', 'shop', rule('watch', 'pods')),
      binding('Role/b', 'shop'),
    ];
    const nodes = [role('c', undefined, rule('watch', 'nodes')), binding('ClusterRole/c')];
    expect((await fixed([...watching, ...nodes], log)).allowedOf(...asked)).toEqual(asked.slice(0, 2));
  });

  test('get patch from a log alone', async () => {
    const { findings } = await explainText(denied('create', 'events.events.k8s.io', 'lab'));
    expect(objectsOf(findings[0].grant)[0]).toMatchObject({
      kind: 'Role',
      rules: [rule('create patch', 'events', 'events.k8s.io')],
    });
  });
});

describe('a moved entry keeps its comments', () => {
  const commented = (objects) => toYamlDocuments(objects).replace(/(?<=- (nodes|zones|regions))$/gm, ' # why $1');
  const own = (...rules) => ({ 'b.yaml': [role('b', undefined, ...rules), binding('ClusterRole/b')] });

  test('where one more verb in another rule would do', async () => {
    const files = { 'a.yaml': commented(controller(rule('get', 'pods nodes'))), ...own(rule('list', 'nodes')) };
    const { cwd, left } = await fixed(files, denied('get', 'nodes', undefined, 'n1'));
    expect([read(cwd, 'b.yaml').match(/# why \w+/g), left]).toEqual([['# why nodes'], []]);
  });

  test('and one that needs no new rule stays with them', async () => {
    const files = {
      'a.yaml': commented(controller(rule('get', 'zones', 'example.com'), rule('get', 'regions', 'example.com'))),
      'crds.yaml': [crd('zones', 'Cluster'), crd('regions', 'Cluster')],
      ...own(rule('get', 'regions', 'example.com')),
    };
    const { cwd } = await fixed(files);
    expect(['a.yaml', 'b.yaml'].map((name) => read(cwd, name).match(/# why \w+/g))).toEqual([
      ['# why regions'],
      ['# why zones'],
    ]);
  });
});
