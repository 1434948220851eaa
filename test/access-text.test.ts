import { describe, expect, test } from 'vitest';
import { formatHolders, formatRules } from '../src/cli/access-text.js';
import { listAccess, whoCan } from '../src/index.js';
import { cli, folder } from './support/files.js';
import { ACCOUNT, binding, role, rule } from './support/manifests.js';

const GROUP = 'infrastructure.cluster.x-k8s.io';
const LONG = `operator-${'x'.repeat(120)}`;
const files = {
  [`${'a-long-folder/'.repeat(8)}role.yaml`]: [
    role(
      LONG,
      undefined,
      rule('create delete deletecollection get list patch update watch', 'awsmanagedmachinepooltemplates pods', GROUP),
      rule('get', `${'y'.repeat(63)}/finalizers`, GROUP, { resourceNames: ['first', 'z'.repeat(200)] }),
      rule('get', 'pods'),
    ),
    binding(`ClusterRole/${LONG}`),
    binding('ClusterRole/edit', 'lab'),
  ],
};
const input = () => ({ cwd: folder(files), paths: ['.'], namespace: 'lab' });
const widthOf = (text) => Math.max(...text.split('\n').map(({ length }) => length));
const squeezed = (text) => text.replace(/\s/g, '');
const qualified = (resource, group) => (group ? resource.replace(/^[^/]*/, `$&.${group}`) : resource);
const namesIn = ({ binding: { name, file, line }, role: bound, rule: own }) => [
  file ? `${name} (${file}:${line})` : name,
  bound,
  own.file ?? '',
  bound.startsWith('Role ') ? '' : own.role,
];

describe.each([40, 80, 131])('in %i columns', (width) => {
  test.each([ACCOUNT, 'system:kube-scheduler'])('the rules of %s lose nothing', async (as) => {
    const { rules } = await listAccess({ ...input(), as });
    const text = formatRules(rules, width);
    expect(widthOf(text)).toBeLessThanOrEqual(width);
    const wanted = rules.flatMap((held) => {
      const { resources, apiGroups, nonResourceURLs, resourceNames, verbs } = held;
      const targets = [
        ...resources.flatMap((each) => apiGroups.map((group) => qualified(each, group))),
        ...nonResourceURLs,
      ];
      const names = resourceNames.length ? `named ${resourceNames}` : '';
      return [`${held.rule.line ?? ''}${targets}${names}${verbs}`, ...namesIn(held)];
    });
    expect(wanted.filter((part) => !squeezed(text).includes(squeezed(part)))).toEqual([]);
  });

  test('the holders of a right lose nothing', async () => {
    const { holders } = await whoCan({ ...input(), verb: 'get', resource: 'pods' });
    const text = formatHolders(holders, width);
    expect(widthOf(text)).toBeLessThanOrEqual(width);
    const wanted = holders.flatMap((holder) => [holder.subject.name, ...namesIn(holder)]);
    expect(wanted.filter((part) => !squeezed(text).includes(squeezed(part)))).toEqual([]);
  });
});

test('a long name that fits a line stays whole, and its verbs follow', async () => {
  const { rules } = await listAccess({ ...input(), as: ACCOUNT });
  expect(formatRules(rules, 80)).toContain(
    [
      `   6  awsmanagedmachinepooltemplates.${GROUP},`,
      `        pods.${GROUP}`,
      `${' '.repeat(39)}create,delete,deletecollection,get,list,`,
      `${' '.repeat(39)}patch,update,watch\n`,
    ].join('\n'),
  );
});

test('no control character is printed', async () => {
  const cwd = folder({
    'a\x1b.yaml': [role('r\x1b', undefined, rule('get\x07', 'a\nb')), binding('ClusterRole/r\x1b')],
  });
  const text = formatRules((await listAccess({ cwd, paths: ['.'], as: ACCOUNT })).rules, 80);
  expect(text).toContain('a\\u000ab');
  expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test("the width is COLUMNS, or else the terminal's, or else 80", () => {
  const args = ['can-i', '--list', '--as', 'system:kube-scheduler'];
  const terminal = 'data:text/javascript,Object.assign(process.stdout,{isTTY:true,columns:60})';
  const outputs = [cli(args, { env: { COLUMNS: '100' } }), cli(args, { node: ['--import', terminal] }), cli(args)];
  expect(outputs.map(({ stdout }) => Math.ceil(widthOf(stdout) / 20) * 20)).toEqual([100, 60, 80]);
});
