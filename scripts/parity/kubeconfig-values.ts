// Random kubeconfigs. Every server and proxy in them is on loopback, and no program that they name exists.
import { changed } from '../../src/core/documents/edit.js';
import { Field, type Key } from '../../src/core/documents/field.js';
import type { Random } from './random.js';

export const SERVER = 'https://127.0.0.1:1';
const ODD_SERVERS = [
  ...['http://127.0.0.1:1', '127.0.0.1:1', '127.0.0.1:1/', '127.0.0.1:1/api', '//127.0.0.1:1', 'https:/127.0.0.1:1'],
  ...['HTTPS://127.0.0.1:1', 'htps://127.0.0.1:1', 'https://[::1]:1', 'https://[::1:1', 'https://me:pw@127.0.0.1:1'],
  ...['/k8s?a=%', '/a b', '/%zz', '/%41', ' ', 'x', '\n', '#a'].map((end) => SERVER + end),
  ` ${SERVER}`,
];
const PROXIES = [
  ...['http', 'https', 'socks5', 'HTTP', 'socks5h', 'ftp'].map((scheme) => `${scheme}://127.0.0.1:1`),
  ...['127.0.0.1:1', 'localhost:1', 'http://127.0.0.1:1x', 'http://127.0.0.1:1 ', 'http://me:pw@127.0.0.1:1', ''],
];
const EXEC = 'client.authentication.k8s.io';
const WRONG = [7, true, 'yes', ['a'], [1], { a: 'b' }, null, [], {}, ''];

/** Keys are made anew in each process, so an input names a file of `materials`, and `FORM:FILE` stands for its text. */
const FILES = {
  'certificate-authority': ['a.crt', 'b.crt', 'both.pem', 'bundle.pem', 'a.key', 'bare', 'cut.crt', 'empty'],
  'client-certificate': ['a.crt', 'b.crt', 'both.pem', 'bundle.pem', 'a.key', 'bare', 'cut.crt'],
  'client-key': ['a.key', 'b.key', 'both.pem', 'a.crt', 'locked.key'],
};

function material(random: Random, key: keyof typeof FILES, oddness: number): Record<string, string> {
  const file = random.chance(oddness) ? random.pick(FILES[key]) : (FILES[key][0] ?? '');
  const forms = ['wrapped', 'spaced', 'twice', 'raw', 'clipped'];
  const paths = [`./${file}`, `../own/${file}`, `/etc/own/${file}`, 'gone.crt', '/etc/own/gone', 'base64:a.crt'];
  const data = { [`${key}-data`]: `${random.chance(oddness) ? random.pick(forms) : 'base64'}:${file}` };
  const path = { [key]: random.chance(2 * oddness) ? random.pick(paths) : file };
  if (!random.chance(oddness)) return random.pick([data, path]);
  return random.pick([{ ...data, ...path }, { ...data, [key]: '' }, { [`${key}-data`]: '/etc/own/a.crt' }, {}]);
}

function userOf(random: Random, oddness: number): object {
  const odd = <T>(usual: T, others: readonly T[]) => (random.chance(2 * oddness) ? random.pick(others) : usual);
  const certificate = () => ({
    ...material(random, 'client-certificate', oddness),
    ...material(random, 'client-key', oddness),
  });
  const exec = () => ({
    exec: {
      command: odd<string | undefined>('./no-such-plugin', ['', undefined]),
      apiVersion: odd<string | undefined>(`${EXEC}/${random.pick(['v1', 'v1beta1'])}`, [
        `${EXEC}/v1alpha1`,
        'v1',
        undefined,
      ]),
      interactiveMode: random.pick(['Never', 'Never', 'IfAvailable', 'Always', undefined, odd('Never', ['never', ''])]),
      args: ['token'],
      env: [odd<object | null>({ name: 'A', value: 'b' }, [{ value: 'b' }, { name: 'A' }, null])],
      provideClusterInfo: random.chance(0.3),
    },
  });
  const kinds = [
    ...[certificate, certificate, certificate, exec, exec],
    () => ({ token: odd('abc', ['']) }),
    () => ({ tokenFile: odd('token', ['gone', 'empty', 'blank', '/etc/own/token']) }),
    () => odd<object>({ username: 'me', password: 'pw' }, [{ username: 'me' }, { password: 'pw' }]),
  ];
  const extras = [
    () => ({ 'auth-provider': random.pick([{ name: 'gcp' }, { name: 'azure' }, { name: 'oidc', config: {} }, {}]) }),
    () => ({
      ...random.pick([{ as: 'other' }, { as: '' }, {}]),
      ...random.pick([{ 'as-uid': '1' }, { 'as-groups': ['g'] }, { 'as-groups': [] }, { 'as-user-extra': { a: [] } }]),
    }),
    () => material(random, 'client-key', 0.5),
    () => ({ unknown: 1, Token: 2 }),
  ];
  const parts = [
    ...random.several(1, 2, () => random.pick(kinds)),
    ...(random.chance(0.3) ? [random.pick(extras)] : []),
  ];
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part())));
}

function clusterOf(random: Random, oddness: number): object {
  const hasAuthority = random.chance(0.7);
  return {
    server: random.chance(0.2) ? random.pick(ODD_SERVERS) : SERVER,
    ...(hasAuthority ? material(random, 'certificate-authority', oddness) : {}),
    'insecure-skip-tls-verify': random.chance(hasAuthority ? 0.07 : 0.7),
    ...(random.chance(0.15) ? { 'proxy-url': random.pick(PROXIES) } : {}),
    ...(random.chance(0.1) ? { 'tls-server-name': 'lab', 'disable-compression': true } : {}),
    ...(random.chance(0.1)
      ? { extensions: random.several(1, 2, () => ({ name: 'a', extension: random.pick([{}, null]) })) }
      : {}),
  };
}

const fieldsIn = (field: Field): Field[] =>
  [...field.items, ...field.entries.map(([, child]) => child)].flatMap((child) => [child, ...fieldsIn(child)]);

export function randomKubeconfig(random: Random): unknown {
  const oddness = random.pick([0, 0.1, 0.25]);
  // An entry that is not used may be wrong in any way that the decoder lets pass.
  const names = ['a', ...(random.chance(0.25) ? [random.pick(['b', 'b', 'b', 'a'])] : [])];
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    preferences: {},
    clusters: names.map((name) => ({ name, cluster: clusterOf(random, oddness) })),
    users: names.map((name) => ({ name, user: userOf(random, oddness) })),
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a', namespace: random.pick(['lab', 'No Name']) } }],
    'current-context': 'a',
  };
  const root = Field.of(kubeconfig, 'kubeconfig', 'generated');
  const set = (path: readonly Key[], value: unknown) => changed(kubeconfig, path, { op: 'set', value });
  const holdsAddress = (at: Field) => at.leaves.some(({ key }) => key === 'server' || key === 'proxy-url');
  if (random.chance(0.15)) {
    const at = random.pick(fieldsIn(root).filter((each) => each.key !== 'command'));
    return set(at.path, holdsAddress(at) ? [at.value] : random.pick(WRONG));
  }
  if (!random.chance(0.15)) return kubeconfig;
  const [path, values] = random.pick<[Key[], unknown[]]>([
    [['apiVersion'], [undefined, '', 'v2', 'V1', 'v1beta1', 'kubeconfig/v1']],
    [['kind'], [undefined, '', 'config', 'ConfigMap']],
    [['current-context'], [undefined, 'gone']],
    [
      ['contexts', 0, 'context', random.pick(['cluster', 'user'])],
      [undefined, 'gone', 'b'],
    ],
    [
      ['contexts', 1],
      [{ name: 'a' }, { name: 'b' }, {}],
    ],
    [
      ['users', names.length],
      [{ name: 'a' }, {}],
    ],
  ]);
  return set(path, random.pick(values));
}
