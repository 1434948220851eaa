import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toFlowYaml, toYaml } from '../src/core/documents/emit.js';
import { isSecretName } from '../src/core/documents/secrets/names.js';
import { commandsFor } from '../src/core/report/kubectl.js';
import { check, formatReport, SchedkitError } from '../src/index.js';
import { checkFiles, cli, explainText, filesIn, folder } from './support/files.js';
import {
  config,
  CONF,
  connected,
  CUSTOM,
  klog,
  kubeconfig,
  object,
  role,
  rule,
  second,
  staticPod,
} from './support/manifests.js';
import { toolsPath } from './support/real.js';

const SECRET_NAMES = [
  ...[
    'token',
    'agent-token',
    'K3S_TOKEN',
    'password',
    'dbPassword',
    'DB_PASS',
    'passphrase',
    'clientSecret',
    'privateKey',
  ],
  ...['secretAccessKey', 'AWS_SECRET_ACCESS_KEY', 'apikey', 'APIKey', 'certificateKey', 'credentials', 'authorization'],
  ...[
    'etcd-s3-secret-key',
    'signing_key',
    'bootstraptoken',
    'connectionString',
    'passwordHash',
    'privkey',
    'secretvalue',
    'PassWord',
    'X-Api-Key',
    'datastore-endpoint',
  ],
];

test.each([
  'secretName',
  'tokenFile',
  'topologyKey',
  'matchLabelKeys',
  'tls-private-key-file',
  'authorization-mode',
  'key',
  'bypass',
  'tokensPerSecond',
  'author',
  'tokenizer',
  'keywords',
  'secretname',
])('%s is no secret', (name) => expect(isSecretName(name)).toBe(false));

/** All that any format would print of a command's outcome. */
async function printed(work) {
  const outcome = await work.catch((error) => error);
  if (outcome instanceof SchedkitError) return outcome.message;
  if (outcome instanceof Error) throw outcome;
  return ['text', 'json', 'sarif', 'github'].map((format) => formatReport(outcome, format, { verbose: true })).join('');
}

const b64 = (text) => Buffer.from(text).toString('base64');
const secretOf = (fields) => object('Secret', 's', 'lab', fields);
const wrongRole = role('r', 'lab', rule('get', 'deployments'));
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const unit = (name, lines) => ({ [`host/etc/systemd/system/${name}.service`]: `[Service]\n${lines.join('\n')}\n` });
const shell = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
const withArgs = (args) => ({
  profiles: [{ plugins: { score: { enabled: [{ name: 'Own' }] } }, pluginConfig: [{ name: 'Own', args }] }],
});

/** Each has a secret beside something that a finding or a fix is about. */
const INPUTS = {
  'a Secret': (_, value) => ({ 'a.yaml': list(secretOf({ stringData: { db: value } }), wrongRole) }),
  'a Secret with its last-applied copy': (_, value) => {
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(secretOf({ stringData: { db: value } })),
    };
    return {
      'a.yaml': list({ ...secretOf({ data: { db: value } }), metadata: { annotations, name: 's' } }, wrongRole),
    };
  },
  'a Secret without an apiVersion': (_, value) => ({
    'a.yaml': { data: { db: value }, kind: 'Secret', metadata: { name: 's' } },
  }),
  'a Secret of several lines': (_, value) => ({
    'a.yaml': secretOf({ stringData: { file: `a\n${value}\n${value}\n` } }),
  }),
  'the environment': (name, value) =>
    second({
      serviceAccountName: undefined,
      container: {
        env: [
          { name, value },
          { name: 'A', value: 1 },
        ],
      },
    }),
  'a flag in one word': (name, value) => second({ args: [`--${name}=${value}`, '--port=0'] }),
  'a flag in two words': (name, value) => second({ args: [`--${name}`, value, '--port=0'] }),
  'a flag with a space': (name, value) => second({ args: [`--${name} ${value}`] }),
  'two flags in a word': (name, value) => second({ args: [`--v=2 --${name}=${shell(value)}`] }),
  'a script': (name, value) =>
    second({ container: { command: ['sh', '-c', `kube-scheduler --${name} ${shell(value)} --port=0`] } }),
  'plugin args': (name, value) =>
    second({ image: CUSTOM, fields: { ...withArgs({ [name]: value }), leaderElection: undefined } }),
  'nested plugin args': (name, value) => ({
    'c.yaml': connected(
      CONF,
      withArgs({ to: [{ [name]: { main: value } }], url: `https://me:${encodeURIComponent(value)}@a.test/` }),
    ),
  }),
  'a field that the config lacks': (name, value) => ({ 'c.yaml': config({ [name]: value, parallelism: 0 }) }),
  'a kubeconfig in the place of its path': (_, value) =>
    second({ fields: { clientConnection: { kubeconfig: toYaml(kubeconfig({ token: b64(value) })) } } }),
  'a kubeconfig': (name, value) => ({
    ...staticPod(),
    [`host${CONF}`]: kubeconfig({
      token: value,
      'client-certificate': 'gone',
      'client-key-data': value,
      exec: { env: [{ name, value }] },
    }),
  }),
  'a server with a password': (_, value) => ({
    ...staticPod(),
    [`host${CONF}`]: kubeconfig(
      { token: 'a' },
      { clusters: [{ name: 'lab', cluster: { server: `https://me:${encodeURIComponent(value)}@a.svc` } }] },
    ),
  }),
  "k3s' config": (name, value) => ({
    'host/etc/rancher/k3s/config.yaml': { [name]: value, 'kube-scheduler-arg': 'port=0' },
  }),
  "k3s' unit": (name, value) =>
    unit('k3s', [`ExecStart=/bin/k3s server --${name} ${JSON.stringify(value)} --kube-scheduler-arg=port=0`]),
  "k3s' unit, with -t": (_, value) =>
    unit('k3s', [`ExecStart=/bin/k3s server -t \\\n ${JSON.stringify(value)} \\\n --kube-scheduler-arg=port=0`]),
  "a unit's environment": (name, value) =>
    unit('kube-scheduler', [
      `Environment=${JSON.stringify(`${name}=${value}`)}`,
      'ExecStart=/bin/kube-scheduler --port=0',
    ]),
  'a Talos config': (_, value) => ({
    'a.yaml': {
      version: 'v1alpha1',
      machine: { type: 'controlplane', token: value },
      cluster: { ca: { crt: 'a', key: value }, scheduler: { extraArgs: { bad: '1' } }, secret: value },
    },
  }),
  'a Kamaji control plane': (name, value) => ({
    'a.yaml': object(
      'TenantControlPlane',
      'a',
      'lab',
      {
        spec: {
          kubernetes: { version: 'v1.34.0' },
          controlPlane: { deployment: { extraArgs: { scheduler: [`--${name}`, value] } } },
        },
      },
      'kamaji.clastix.io/v1alpha1',
    ),
  }),
};

const LAYOUTS = [
  (value) => toYaml(value),
  (value) => toYaml(value, { indentLists: false }).replaceAll('\n', '\r\n'),
  (value) => toFlowYaml(JSON.parse(JSON.stringify(value))),
  (value) => JSON.stringify(value),
  (value) => JSON.stringify(value, null, 2),
];

/** Slips that break a file near its secret. */
const SLIPS = [
  (lines) => lines,
  (lines) => lines,
  (lines, at) => lines.toSpliced(at + 1, 0, ' x: y'),
  (lines, at) => lines.with(at, `\t${lines[at]}`),
  (lines, at) => lines.toSpliced(at, 0, lines[at]),
  ...[...'*!&#{%'].map((sign) => (lines, at) => lines.with(at, lines[at].replace(/: (?=CANARY)/, `: ${sign}`))),
  (lines, at) => lines.with(at, `${lines[at]} "`),
  (lines, at) => lines.toSpliced(at, 0, `# ${lines[at].trim()}`),
  (lines) => lines.map((line) => line.trimStart()),
];

const marked = fc
  .array(fc.constantFrom('', '_', '_', '7', 'x9', ' ', '/', '+', '=', '.', '-', '@', '#', ',', ':', '!'), {
    maxLength: 2,
  })
  .map((gaps) => ['CANARY1', ...gaps.map((gap) => `${gap}CANARY2`)].join(''));
const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 20) };

test.each(Object.keys(INPUTS))('no output has a secret from %s', async (kind) => {
  let withExcerpt = 0;
  const property = fc.asyncProperty(
    fc.constantFrom(...SECRET_NAMES),
    marked,
    fc.nat(LAYOUTS.length - 1),
    fc.nat(SLIPS.length - 1),
    fc.nat(),
    async (name, value, layout, slip, pick) => {
      const files = Object.entries(INPUTS[kind](name, value)).map(([path, content]) => {
        if (typeof content === 'string') return [path, content];
        const lines = [content].flat().map(LAYOUTS[layout]).join('\n---\n').split('\n');
        const places = lines.flatMap((line, index) => (/CANARY|Q0FOQVJZ/.test(line) ? index : []));
        return [path, (places.length ? SLIPS[slip](lines, places[pick % places.length]) : lines).join('\n')];
      });
      const input = Object.fromEntries(files);
      const cwd = folder(input);
      const run = (options) => printed(checkFiles(input, { ...options, kubernetesVersion: '1.34' }, cwd));
      const shown = await run({ diff: true, showConfig: true, replacements: true });
      if (pick % 4 === 0) await run({ writeBaseline: 'baseline.json' });
      const output = shown + (filesIn(cwd)['baseline.json'] ?? '');
      withExcerpt += Number(output.includes('"excerpt"'));
      expect(output.match(/.*(ANARY|Q0FOQVJZ).*/)?.[0], files.map(([, text]) => text).join('\n')).toBeUndefined();
    },
  );
  await fc.assert(property, settings);
  expect(withExcerpt).toBeGreaterThan(0);
});

test('no output has a secret from a log', () => {
  const forms = [
    (name, value) => `bad option --${name}=${value}`,
    (name, value) => `cannot run "tool --${name} ${value}"`,
    (name, value) => `cannot decode {\\"${name}\\":\\"${value}\\"}`,
    (name, value) => `bad args map[a:1 ${name}:${value}]`,
    (name, value) => `bad ${name}: ${value}`,
    (name, value) => `invalid argument \\"${value}\\" for \\"--${name}\\" flag`,
    (name, value) => `Get \\"https://a.test/api?${name}=${value}\\": EOF`,
    (_, value) => `cannot use postgres://me:${value}@db/a`,
    (_, value) => `refused Authorization: Bearer ${value.replace(/[@#,:!]/g, '')}x`,
  ];
  const property = fc.asyncProperty(
    fc.constantFrom(...forms),
    fc.constantFrom(...SECRET_NAMES),
    marked,
    async (form, name, value) => {
      const output = await printed(
        explainText(klog(`"command failed" err="${form(name, value.replaceAll(' ', ''))}"`)),
      );
      expect(output).toContain('<redacted>');
      expect(output).not.toContain('ANARY');
    },
  );
  return fc.assert(property, { ...settings, numRuns: settings.numRuns * 5 });
});

test.each([
  'unable to read token: open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory',
  'open /etc/kubernetes/token: permission denied',
  'getting credentials: exec: executable aws not found',
  'cannot get token: context deadline exceeded',
  'cannot refresh token: ExpiredTokenException',
  'failed to get secret: "webhook-1" not found',
  'invalid password: too short',
  '--token is required',
  'bad --tls-private-key-file=/etc/tls/tls.key',
  'cannot pull registry.example.com/team/token:v1.2.3 as system:serviceaccount:secret:token',
])('a message without a secret stays whole: %s', async (words) => {
  const output = await printed(explainText(klog(`"command failed" err="${words.replaceAll('"', '\\"')}"`)));
  expect(output).not.toContain('redacted');
  expect(output).toContain(words.split(' ').at(-1));
});

test('our own words stay, whatever a Secret holds', async () => {
  const files = filesIn('examples/hosted-control-plane');
  const words = { a: 'clientConnection.kubeconfig', b: '--config', c: 'token', d: CONF };
  const [plain, beside] = [
    await checkFiles(files),
    await checkFiles({ ...files, 's.yaml': secretOf({ stringData: words }) }),
  ];
  expect(beside.findings).toEqual(plain.findings);
  expect(formatReport(beside)).not.toContain('redacted');
});

test('an excerpt shows the part that matters, with its mark under it', async () => {
  const report = await checkFiles(
    unit('k3s', ['ExecStart=/bin/k3s server --token abc123 --kube-scheduler-arg=port=0 --node-name a']),
  );
  expect(formatReport(report)).toContain(
    '2 │ ExecStart=<redacted> --kube-scheduler-arg=port=0 …\n     │                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^\n',
  );
});

test('--show-config hides secrets and nothing else', async () => {
  const open = {
    topologyKey: 'zone',
    tokenFile: '/etc/token',
    maxTokens: 10,
    secretRef: { name: 'a', key: 'b' },
    useToken: true,
  };
  const { schedulers } = await checkFiles(
    { 'c.yaml': connected(CONF, withArgs({ ...open, pin: { password: 12345 } })) },
    { showConfig: true, image: CUSTOM },
  );
  expect(schedulers[0].config.profiles[0].pluginConfig.find(({ name }) => name === 'Own').args).toEqual({
    ...open,
    pin: { password: '<redacted>' },
  });
});

test('a diff leaves out context with a secret, and still applies', async () => {
  const files = second({ args: ['--token=CANARY1', '--port=0', '--v=2', '--token=CANARY2'] });
  const cwd = folder(files);
  const before = filesIn(cwd)['deployment.yaml'];
  const { changes } = await check({ cwd, paths: ['.'], diff: true });
  expect(changes[0].diff).not.toMatch(/CANARY|redacted/);
  expect(applyPatch(before, changes[0].diff)).toBe(before.replace(/.*--port=0.*\n/, ''));
});

test('a setting that is refused is not quoted', () => {
  const { status, stderr } = cli(['render', 'k3s', '--set', 'extenders[0].tlsConfig.keyData=[CANARY1']);
  expect([status, stderr]).toEqual([2, expect.not.stringContaining('CANARY')]);
});

describe.skipIf(!toolsPath)('what helm and kustomize say', () => {
  const chart = (template, values) => ({
    'c/Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' },
    'c/values.yaml': values,
    'c/templates/a.yaml': template,
  });
  const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n';
  const generated = (fields, more) => ({
    'k/kustomization.yaml': { secretGenerator: [{ name: 'a', ...fields }] },
    ...more,
  });

  test.each(
    Object.entries({
      'an alias': chart(`${secret}  db: {{ .Values.db }}\n`, { db: '*CANARY1' }),
      'a mapping': chart(`${secret}  db: {{ .Values.password }}\n`, { password: '{{CANARY1}}' }),
      'a failure of the chart': chart('{{ fail (printf "bad %s" .Values.password) }}', { password: 'CANARY1' }),
      'a broken template': chart(`${secret}  db: CANARY1 {{ .Values.a }\n`, {}),
      'broken values': chart('', 'password: CANARY1\n  a: b: c\n'),
      'a literal': generated({ literals: ['CANARY1'] }),
      'a file of variables': generated({ envs: ['env'] }, { 'k/env': Buffer.from('A=CANARY1\xff\n', 'latin1') }),
      'a repeated key': {
        'k/kustomization.yaml': { resources: ['s.yaml'] },
        'k/s.yaml': `${secret}  db: CANARY1\n  db: CANARY2\n`,
      },
      'a patch that fails': {
        'k/kustomization.yaml': { patches: [{ patch: 'kind: Secret\nstringData:\n  db: CANARY1\n' }] },
      },
    }),
  )('has no secret from %s', async (_, files) => {
    const output = await printed(checkFiles(files, { env: { PATH: toolsPath } }));
    expect(output).toMatch(/render-failed|invalid-yaml/);
    expect(output).not.toContain('CANARY');
  });
});

test('a change to a cluster that would put a secret into a command is printed as comments', () => {
  const sourceOf = (fields) => ({ name: 'a', origin: 'cluster', text: toYaml(second({ fields })['config.yaml']) });
  const fields = withArgs({ token: 'CANARY1' });
  const printedFor = commandsFor(sourceOf(fields), sourceOf({ ...fields, parallelism: 4 }));
  expect(printedFor).toMatch(/^# Make this change[^]*^# \+ +parallelism: 4$/m);
  expect(printedFor).not.toMatch(/CANARY|^[^#\n]/m);
});

test('a value with = in a broken file is not taken for a name and a value', async () => {
  const text = '{"kind": "Pod", "args": [\n  "--token",\n  "CANARY1=CANARY2"\n  "CANARY1=CANARY2"\n]}\n';
  const output = await printed(checkFiles({ 'a.yaml': text }));
  expect(output).toContain('"excerpt"');
  expect(output).not.toContain('CANARY');
});
