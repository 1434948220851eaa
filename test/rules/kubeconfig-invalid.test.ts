import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { toBase64 } from '../../src/core/documents/text.js';
import { checkFiles, explainText, summaryOf } from '../support/files.js';
import { CONF, CUSTOM, klog, kubeconfig, object, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const certificate = {
  'client-certificate-data': readFileSync('test/support/scheduler.crt', 'base64'),
  'client-key-data': 'a2V5',
};
const node = (content) => ({ ...staticPod(), [`host${CONF}`]: content });

const PEM = readFileSync('test/support/scheduler.crt', 'utf8');
const OTHER_KEY = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
  type: 'pkcs8',
  format: 'pem',
});
const TOKEN = { token: 'opaque' };
const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
const withCluster = (cluster, user = TOKEN) =>
  kubeconfig(user, { clusters: [{ name: 'lab', cluster: { server: 'https://127.0.0.1:6443', ...cluster } }] });
const exec = (fields) => ({ exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'aws', ...fields } });

/** A second scheduler whose ConfigMap holds its kubeconfig, and the files in `beside`. */
function inPod(content, { beside, ...options } = {}) {
  const files = second({ fields: { clientConnection: { kubeconfig: '/etc/batch/kubeconfig' } }, ...options });
  Object.assign(files['config.yaml'].data, { kubeconfig: toYaml(content) }, beside);
  return files;
}

const delegating = (content, ...args) =>
  inPod(kubeconfig(TOKEN), {
    beside: { other: toYaml(content) },
    args: ['--authentication-kubeconfig=/etc/batch/other', '--authorization-kubeconfig=/etc/batch/other', ...args],
  });

ruleCases('kubeconfig-invalid', {
  valid: {
    'a certificate in date': { files: node(kubeconfig(certificate)), options: { now: new Date('2030-01-01') } },
    'credentials that were left out': node(kubeconfig({})),
    'a fault in a user that the context does not use': node(
      kubeconfig(
        {},
        {
          users: [
            { name: 'me', user: TOKEN },
            { name: 'old', user: { 'auth-provider': { name: 'gcp' } } },
          ],
        },
      ),
    ),
    'a CA with insecure-skip-tls-verify, without TLS': node(
      withCluster({
        server: 'http://127.0.0.1:8080',
        'insecure-skip-tls-verify': true,
        'certificate-authority-data': toBase64(PEM),
      }),
    ),
    'a token beside a tokenFile that is not there': inPod(kubeconfig({ ...TOKEN, tokenFile: 'gone' })),
    'a proxy with a password': node(withCluster({ 'proxy-url': 'socks5://me:pw@127.0.0.1:1080' })),
    'a placeholder for the server': node(withCluster({ server: 'https://API_HOST:API_PORT' })),
    'a placeholder for an exec version': node(kubeconfig(exec({ apiVersion: '${VERSION}' }))),
    'an exec plugin in a custom image': inPod(kubeconfig(exec()), { image: CUSTOM }),
    'an exec plugin in a mount': inPod(kubeconfig(exec({ command: './aws' }))),
    'an exec plugin that a token keeps from running': inPod(kubeconfig({ ...TOKEN, ...exec() })),
    'a broken delegated kubeconfig, with nothing served': delegating(
      kubeconfig(TOKEN, { kind: 'A' }),
      '--secure-port=0',
    ),
    "the CA and the token of the pod's account": inPod(
      withCluster({ 'certificate-authority': `${ACCOUNT_FOLDER}/ca.crt` }, { tokenFile: `${ACCOUNT_FOLDER}/token` }),
    ),
    "the image's own authorities": inPod(
      withCluster({ 'certificate-authority': '/etc/ssl/certs/ca-certificates.crt' }),
    ),
    'a token that a webhook mounts': inPod(kubeconfig({ tokenFile: '/var/run/secrets/azure/tokens/token' })),
    'a CA beside the kubeconfig': inPod(withCluster({ 'certificate-authority': 'ca.crt' }), {
      beside: { 'ca.crt': PEM },
    }),
    'a redacted path': inPod(withCluster({ 'certificate-authority': 'REDACTED' })),
  },
  invalid: {
    'an expired certificate': {
      files: node(kubeconfig(certificate)),
      options: { now: new Date('2040-01-01') },
      says: /expired on 2036-12-22/,
      marks: 'client-certificate-data: <redacted>',
    },
    'a certificate about to expire': {
      files: node(kubeconfig(certificate)),
      options: { now: new Date('2036-12-10') },
      severity: 'warning',
      says: /expires on/,
      marks: 'client-certificate-data: <redacted>',
    },
    'an empty file': { files: node(''), says: /is empty.*FileOrCreate/ },
    'a missing context': {
      files: node(kubeconfig({}, { 'current-context': 'lap' })),
      says: /no context "lap".*Did you mean lab/,
      marks: 'current-context: lap',
    },
    'a missing user': { files: node(kubeconfig({}, { users: [] })), says: /no user "me"/, marks: 'user: me' },
    'another apiVersion': {
      files: node(kubeconfig(TOKEN, { apiVersion: 'v2' })),
      says: /apiVersion other than v1, so the scheduler exits/,
      marks: 'apiVersion: v2',
      fixed: (text) => !text.includes('apiVersion: v2'),
    },
    'a quoted boolean': {
      files: node(withCluster({ 'insecure-skip-tls-verify': 'true' })),
      says: /insecure-skip-tls-verify that is not true or false.*Remove the quotes/,
      marks: 'insecure-skip-tls-verify: "true"',
    },
    'insecure beside a CA that was redacted': {
      files: node(withCluster({ 'insecure-skip-tls-verify': true, 'certificate-authority-data': 'DATA+OMITTED' })),
      says: /both insecure-skip-tls-verify and certificate-authority-data/,
      marks: 'insecure-skip-tls-verify: true',
    },
    'an exec plugin of v1 without a mode': {
      files: node(kubeconfig({ ...exec({ apiVersion: 'client.authentication.k8s.io/v1' }), ...TOKEN })),
      says: /without the interactiveMode/,
      marks: 'exec:',
      fixed: 'interactiveMode: Never',
    },
    'an exec plugin that the image lacks': {
      files: node(kubeconfig(exec())),
      says: /runs aws, which is neither in the image nor mounted, so every request fails/,
      marks: 'command: aws',
    },
    'Unauthorized in a log': { log: klog('failed to list *v1.Node: Unauthorized'), says: /no RBAC change will help/ },
  },
});

const codesOf = async (files, options) =>
  (await checkFiles(files, options)).findings.map(({ severity, code }) => `${severity} ${code}`);
const authority = (data) => withCluster({ 'certificate-authority-data': data });
const twice = {
  users: [
    { name: 'me', user: TOKEN },
    { name: 'me', user: TOKEN },
  ],
};
const certificateOnly = { ...certificate, 'client-key-data': undefined };

describe('a kubeconfig', () => {
  test.each([
    ['error repeated-name', kubeconfig({}, twice)],
    ['error conflict', kubeconfig({ ...TOKEN, password: 'REDACTED' })],
    ['error conflict', kubeconfig({ ...certificate, 'client-key': '/a.key' })],
    ['error impersonates-nobody', kubeconfig({ ...TOKEN, 'as-groups': ['a'] })],
    ['error server-url', withCluster({ server: 'https://127.0.0.1:port' })],
    ['error proxy-url', withCluster({ 'proxy-url': '127.0.0.1:3128' })],
    ['error no-server', withCluster({ server: undefined })],
    ['error path-as-data', authority('/etc/kubernetes/pki/ca.crt')],
    ['error not-base64', authority(PEM)],
    ['warning not-base64', authority(toBase64(PEM).slice(0, 201))],
    ['error not-a-certificate', authority(toBase64(toBase64(PEM)))],
    ['warning not-a-certificate', authority(toBase64(PEM.slice(0, 200)))],
    ['error key-mismatch', kubeconfig({ ...certificate, 'client-key-data': toBase64(OTHER_KEY) })],
    ['warning no-key', kubeconfig(certificateOnly)],
    ['error exec-version', kubeconfig(exec({ apiVersion: 'client.authentication.k8s.io/v1alpha1' }))],
    ['error exec-command', kubeconfig(exec({ command: undefined }))],
    ['error exec-env', kubeconfig(exec({ env: [{ value: 'a' }] }))],
    ['error exec-interactive', kubeconfig(exec({ command: './aws', interactiveMode: 'Always' }))],
    ['error auth-provider', kubeconfig({ 'auth-provider': { name: 'oidc' } })],
  ])('gives %s (%#)', async (code, content) => {
    expect(await codesOf(inPod(content), { now: new Date('2030-01-01') })).toEqual([code]);
  });

  test('may have an alpha exec plugin before 1.24', async () => {
    const files = inPod(kubeconfig({ ...TOKEN, ...exec({ apiVersion: 'client.authentication.k8s.io/v1alpha1' }) }));
    expect(await codesOf(files, { kubernetesVersion: '1.23' })).not.toContain('error exec-version');
    expect(await codesOf(files, { kubernetesVersion: '1.24' })).toContain('error exec-version');
  });

  test('may use an auth provider in a custom build', async () => {
    const files = inPod(kubeconfig({ 'auth-provider': { name: 'oidc' } }), { image: CUSTOM });
    expect(await codesOf(files)).toEqual(['warning auth-provider']);
  });

  test('with a key and a certificate in files that do not fit lets the scheduler start', async () => {
    const content = kubeconfig({ 'client-certificate': 'a.crt', 'client-key': 'a.key' });
    const { findings } = await checkFiles(inPod(content, { beside: { 'a.crt': PEM, 'a.key': OTHER_KEY } }));
    expect(findings[0]).toMatchObject({ severity: 'error', code: 'key-mismatch', args: { exits: false } });
  });

  test('of the delegated checks is reported once, and does not get the server of --master', async () => {
    const files = delegating(withCluster({ server: undefined }), '--master=https://127.0.0.1:6443');
    expect(await codesOf(files)).toEqual(['error no-server']);
  });

  test('of the delegated checks is only warned of where the scheduler still starts', async () => {
    expect(await codesOf(delegating(kubeconfig(certificate)), { now: new Date('2040-01-01') })).toEqual([
      'warning expired',
    ]);
  });

  test('accounts for the exit that a log shows', async () => {
    const log = klog('"command failed" err="no Auth Provider found for name \\"gcp\\""');
    const report = await explainText(log, inPod(kubeconfig({ 'auth-provider': { name: 'gcp' } })));
    expect(summaryOf(report)).toEqual(['error kubeconfig-invalid']);
  });
});

describe('the files that a kubeconfig names', () => {
  test.each([
    ['/etc/batch/ca.crt', withCluster({ 'certificate-authority': 'ca.crt' })],
    ['/etc/a.key', kubeconfig({ ...certificateOnly, 'client-key': '../a.key' })],
    ['/pki/a.crt', kubeconfig({ 'client-certificate': '/pki/a.crt', 'client-key-data': 'REDACTED' })],
    ['/etc/batch/token', kubeconfig({ tokenFile: 'token' })],
  ])('must have %s', async (path, content) => {
    for (const files of [inPod(content), delegating(content)]) {
      const { findings } = await checkFiles(files, { now: new Date('2030-01-01') });
      const rule = path === '/pki/a.crt' ? 'kubeconfig-invalid' : 'file-not-found';
      expect(findings).toMatchObject([{ severity: 'error', rule, message: expect.stringContaining(path) }]);
    }
  });

  test("do not include the account's token in a static pod", async () => {
    const files = node(kubeconfig({ tokenFile: `${ACCOUNT_FOLDER}/token` }));
    expect(summaryOf(await checkFiles(files))).toEqual(['error file-not-found']);
  });

  test.each(['k3s', 'rke2'])('are those that %s creates', async (product) => {
    const server = `/var/lib/rancher/${product}/server`;
    const user = {
      'client-certificate': `${server}/tls/client-scheduler.crt`,
      'client-key': `${server}/tls/client-scheduler.key`,
    };
    const { findings, schedulers } = await checkFiles({
      [`host/etc/rancher/${product}/config.yaml`]: { 'kube-scheduler-arg': ['v=2'] },
      [`host${server}/cred/scheduler.kubeconfig`]: withCluster(
        { 'certificate-authority': `${server}/tls/server-ca.crt` },
        user,
      ),
    });
    expect([findings, schedulers[0].identity.server]).toEqual([[], 'https://127.0.0.1:6443']);
  });

  test('may have been left out of --host-root', async () => {
    const { findings, notChecked } = await checkFiles({
      'host/etc/systemd/system/kube-scheduler.service':
        '[Service]\nExecStart=/bin/kube-scheduler --kubeconfig=/etc/own/config\n',
      'host/etc/own/config': withCluster({ 'certificate-authority': 'ca.crt' }),
    });
    expect(findings).toEqual([]);
    expect(notChecked).toContainEqual(expect.objectContaining({ what: '/etc/own/ca.crt' }));
  });

  test.each([
    ['tokenFile', '07401b.f395accd246ae52d', 'f395accd246ae52d'],
    ['client-key', toBase64(OTHER_KEY), toBase64(OTHER_KEY).slice(60, 90)],
    ['client-key', OTHER_KEY, OTHER_KEY.split('\n')[2]],
  ])('are not quoted where %s holds the secret itself (%#)', async (key, value, secret) => {
    const report = await checkFiles(
      inPod(kubeconfig({ ...(key === 'tokenFile' ? {} : certificateOnly), [key]: value })),
    );
    expect(report.findings[0].code).toBe('no-such-file');
    expect(JSON.stringify(report)).not.toContain(secret);
  });
});

describe('a redacted kubeconfig', () => {
  const isOnlyNotChecked = async (files) => {
    const { findings, notChecked } = await checkFiles(files);
    return !findings.length && notChecked.some(({ code }) => code === 'redacted');
  };
  const STAND_INS = [
    ...['REDACTED', 'DATA+OMITTED', '<base64 of ca.crt>', '${DATA}', '{{ data }}', '[REDACTED]', '***', '"***"', '...'],
    ...[
      'LS0tLS1CRUdJTi...',
      'LS0tLS1CRUdJTi',
      'xxxxxxxx',
      'BASE64_DATA',
      'my-data',
      '省略',
      toBase64('-----BEGIN CERTIFICATE-----'),
      toBase64('redacted'),
    ],
    toBase64('-----BEGIN RSA PRIVATE KEY-----\nREDACTED\n-----END RSA PRIVATE KEY-----\n'),
  ];

  test.each(STAND_INS)('may have %s for its data', async (standIn) => {
    const user = { 'client-certificate-data': 'here', 'client-key-data': 'here' };
    const text = toYaml(withCluster({ 'certificate-authority-data': 'here' }, user)).replaceAll('here', () => standIn);
    expect(await isOnlyNotChecked(node(text))).toBe(true);
  });

  test.each([{ 'current-context': 'REDACTED' }, { users: [{ name: '<user>', user: TOKEN }] }, { users: 'REDACTED' }])(
    'may have %j',
    async (fields) => {
      expect(await isOnlyNotChecked(node(kubeconfig(TOKEN, fields)))).toBe(true);
    },
  );

  test.each(['REDACTED', '<base64>', toBase64('<redacted>')])('may be %s as a whole, in a Secret', async (standIn) => {
    const files = inPod(kubeconfig(TOKEN));
    const sources = [{ configMap: { name: 'batch' } }, { secret: { name: 'batch' } }];
    delete files['config.yaml'].data.kubeconfig;
    files['deployment.yaml'].spec.template.spec.volumes = [{ name: 'config', projected: { sources } }];
    const secret = object('Secret', 'batch', 'lab', { data: { kubeconfig: standIn } });
    expect(await isOnlyNotChecked({ ...files, 'secret.yaml': secret })).toBe(true);
  });
});
