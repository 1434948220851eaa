// Each kubeconfig is given to schedkit and to the real kubectl, and a real API server says whom it took them for.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { onPath } from '../../src/node/binaries/executables.js';
import { connect } from '../../src/node/cluster/connect.js';
import { CLI, folder, objectsOf, read, startCli } from '../support/files.js';
import { kubeconfig } from '../support/manifests.js';
import { describeReal, processesUsing, toolsPath, usePlane } from '../support/real.js';
import { httpProxy, PROXIED_HOST, silentServer, socksProxy } from '../support/servers.js';

const [ADMIN, ANNA] = [{ name: 'root', groups: ['system:masters'] }, { name: 'anna' }];
const EXEC = 'client.authentication.k8s.io';
const REVIEWS = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

describe.skipIf(!toolsPath)('a kubeconfig', () =>
  describeReal('beside kubectl', (real) => {
    const pki = mkdtempSync(join(tmpdir(), 'test-pki-'));
    afterAll(() => rmSync(pki, { recursive: true }));
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt -subj /CN=carla';
    spawnSync('openssl', request.split(' '), { cwd: pki });
    const plane = usePlane(real, { users: [ADMIN, ANNA], apiServerArgs: [`--client-ca-file=${join(pki, 'crt')}`] });
    const kubectl = onPath('kubectl', { PATH: toolsPath });

    const trusted = () => objectsOf(read(plane.kubeconfig))[0].clusters[0].cluster;
    const configOf = (user, cluster = {}) =>
      kubeconfig(user, { clusters: [{ name: 'lab', cluster: { ...trusted(), ...cluster } }] });
    const anna = () => ({ token: plane.tokenOf(ANNA) });
    const proxied = (more) =>
      configOf(anna(), {
        server: plane.server.replace('127.0.0.1', PROXIED_HOST),
        'tls-server-name': '127.0.0.1',
        ...more,
      });
    const credential = (status, version = 'v1') =>
      JSON.stringify({ apiVersion: `${EXEC}/${version}`, kind: 'ExecCredential', status });
    const exec = (fields) => ({
      exec: { apiVersion: `${EXEC}/v1`, command: './plugin', interactiveMode: 'IfAvailable', ...fields },
    });

    /** The files go into a folder, and both programs run in another. */
    function setUp(files, more = {}) {
      const root = folder(files);
      if (files.plugin) chmodSync(join(root, 'plugin'), 0o755);
      const KUBECONFIG = (more.KUBECONFIG ?? ['config']).map((name) => name && join(root, name)).join(delimiter);
      return { root, env: { HOME: root, PATH: `/usr/bin:/bin:${root}`, ...more, KUBECONFIG } };
    }

    const byKubectl = ({ env }) =>
      promisify(execFile)(kubectl, ['auth', 'whoami', '-o', 'json'], { env, cwd: '/' }).then(
        ({ stdout }) => JSON.parse(stdout).status.userInfo,
      );
    const bySchedkit = async ({ env }) =>
      (await connect({}, { env, cwd: '/' }).expect('POST', REVIEWS, { body: {} })).get('status', 'userInfo').value;

    const USERS = {
      'a token file, by a relative path': [
        'anna',
        () => ({ config: configOf({ tokenFile: 't' }), t: `${anna().token}\n` }),
      ],
      'a token file beside a token': [
        'anna',
        () => ({ config: configOf({ tokenFile: 't', token: plane.tokenOf(ADMIN) }), t: anna().token }),
      ],
      'a token beside a missing token file': ['anna', () => ({ config: configOf({ tokenFile: 't', ...anna() }) })],
      'impersonation with groups, a uid and extras': [
        'zoë',
        () => ({
          config: configOf({
            token: plane.tokenOf(ADMIN),
            as: 'zoë',
            'as-uid': '7',
            'as-groups': ['a', 'b, c'],
            'as-user-extra': { 'example.com/team': ['x', 'y'] },
          }),
        }),
      ],
      'a client certificate in files': [
        'carla',
        () => ({
          config: configOf({ 'client-certificate': 'c', 'client-key': 'k' }),
          c: read(pki, 'crt'),
          k: read(pki, 'key'),
        }),
      ],
      'embedded data, in JSON, with a byte order mark': [
        'carla',
        () => {
          const data = (path) => readFileSync(path, 'base64');
          const user = { 'client-certificate-data': data(join(pki, 'crt')), 'client-key-data': data(join(pki, 'key')) };
          const cluster = {
            'certificate-authority': undefined,
            'certificate-authority-data': data(trusted()['certificate-authority']),
          };
          return { config: `\ufeff${JSON.stringify(configOf(user, cluster))}` };
        },
      ],
      'an unverified server': [
        'anna',
        () => ({
          config: configOf(anna(), {
            'certificate-authority': undefined,
            'insecure-skip-tls-verify': true,
          }),
        }),
      ],
      'a plugin that gives a certificate': [
        'carla',
        () => ({
          config: configOf(exec()),
          plugin: '#!/bin/sh\ncat "$HOME/out"',
          out: credential({ clientCertificateData: read(pki, 'crt'), clientKeyData: read(pki, 'key') }),
        }),
      ],
      'a v1beta1 plugin on PATH, with arguments and variables': [
        'anna',
        () => ({
          config: configOf(
            exec({
              apiVersion: `${EXEC}/v1beta1`,
              command: 'plugin',
              interactiveMode: undefined,
              args: ['a b'],
              env: [{ name: 'OUT', value: credential(anna(), 'v1beta1') }],
            }),
          ),
          plugin: '#!/bin/sh\n[ "$1" = "a b" ] && echo "$OUT"',
        }),
      ],
      'a token beside a plugin': [
        'anna',
        () => ({ config: configOf({ ...anna(), ...exec() }), plugin: '#!/bin/sh\nexit 1' }),
      ],
    };

    test.each(Object.keys(USERS))('with %s', async (name) => {
      const [username, files] = USERS[name];
      const setup = setUp(files());
      const [ours, theirs] = [await bySchedkit(setup), await byKubectl(setup)];
      expect([ours, ours.username]).toEqual([theirs, username]);
    });

    test('in a list with empty, missing and later files', async () => {
      const { users, ...rest } = configOf({ tokenFile: 't' });
      const files = {
        empty: '',
        note: '# nothing\n',
        config: rest,
        'b/users': { users },
        'b/t': anna().token,
        late: configOf({ token: 'wrong' }),
      };
      const setup = setUp(files, { KUBECONFIG: ['empty', '', 'gone', 'note', 'config', 'b/users', 'late'] });
      expect([(await bySchedkit(setup)).username, (await byKubectl(setup)).username]).toEqual(['anna', 'anna']);
    });

    test.each(
      Object.entries({
        'a missing token file': [
          () => ({ config: configOf({ tokenFile: 'gone' }) }),
          /config:\d+: cannot read the file that tokenFile names/,
        ],
        'another authority': [
          () => ({ config: configOf(anna(), { 'certificate-authority': join(pki, 'crt') }) }),
          /certificate/,
        ],
        'another server name': [
          () => ({ config: configOf(anna(), { 'tls-server-name': 'other.test' }) }),
          /other\.test/,
        ],
        'an authority that is to be skipped': [
          () => ({ config: configOf(anna(), { 'insecure-skip-tls-verify': true }) }),
          /rule each other out/,
        ],
        'a missing plugin': [
          () => ({ config: configOf(exec({ installHint: 'Ask Anna.' })) }),
          /plugin was not found\. Ask Anna\./,
        ],
        'a plugin that fails': [
          () => ({ config: configOf(exec()), plugin: '#!/bin/sh\necho CANARY; echo log in first >&2; exit 3' }),
          /failed: log in first$/,
        ],
        'a plugin that prints a bare token': [
          () => ({ config: configOf(exec()), plugin: '#!/bin/sh\necho CANARY' }),
          /printed no ExecCredential [a-z, ]+$/,
        ],
        'a plugin that needs a terminal': [
          () => ({ config: configOf(exec({ interactiveMode: 'Always' })), plugin: '#!/bin/sh\n' }),
          /needs a terminal/,
        ],
      }),
    )('with %s fails in both', async (_, [files, words]) => {
      const setup = setUp(files());
      await expect(bySchedkit(setup)).rejects.toThrow(words);
      await expect(byKubectl(setup)).rejects.toThrow();
    });

    test.each([
      ['HTTPS_PROXY', true, (host) => ({ HTTPS_PROXY: `http://me:p%40ss@${host}` })],
      [
        'https_proxy without a scheme',
        true,
        (host) => ({ https_proxy: `me:p%40ss@${host}`, NO_PROXY: `10.0.0.0/8,${PROXIED_HOST}:1` }),
      ],
      ['HTTP_PROXY alone', false, (host) => ({ HTTP_PROXY: host })],
      ['an address in NO_PROXY', false, (host) => ({ HTTPS_PROXY: host, NO_PROXY: `a.test, ${PROXIED_HOST}` })],
      ['a range in no_proxy', false, (host) => ({ HTTPS_PROXY: host, no_proxy: `${PROXIED_HOST}/8` })],
    ])('under %s', async (_, isUsed, variables) => {
      for (const whoAmI of [bySchedkit, byKubectl]) {
        const proxy = await httpProxy('me:p@ss');
        expect([
          (await whoAmI(setUp({ config: proxied() }, variables(proxy.host)))).username,
          proxy.seen.length > 0,
        ]).toEqual(['anna', isUsed]);
      }
    });

    test('with a SOCKS proxy-url, which NO_PROXY does not undo', async () => {
      for (const whoAmI of [bySchedkit, byKubectl]) {
        const proxy = await socksProxy();
        const { username } = await whoAmI(
          setUp({ config: configOf(anna(), { 'proxy-url': `socks5://${proxy.host}` }) }, { NO_PROXY: '*' }),
        );
        expect([username, proxy.seen.length > 0]).toEqual(['anna', true]);
      }
    });

    test('with a proxy that refuses, or is silent, names the proxy without its password', async () => {
      const refusing = await httpProxy('me:right');
      for (const [host, words] of [
        [refusing.host, 'the proxy answers HTTP 403'],
        [(await silentServer()).slice(7), 'no answer in 0.5 s'],
      ]) {
        const { env } = setUp({ config: proxied() }, { HTTPS_PROXY: `http://me:CANARY@${host}` });
        const running = startCli(['check', '--live', '--request-timeout', '500ms'], { env });
        expect([await running.status, running.errors]).toEqual([
          2,
          expect.stringContaining(`through the proxy ${host}: ${words}`),
        ]);
        expect(running.errors).not.toContain('CANARY');
      }
    });

    test('for kubectl proxy', async () => {
      const child = spawn(kubectl, ['proxy', '--port=0', `--kubeconfig=${plane.kubeconfigFor(anna().token)}`], {
        env: { HOME: folder(), PATH: '/usr/bin:/bin' },
      });
      onTestFinished(() => child.kill());
      const [address] = /127\S+/.exec(String((await once(child.stdout, 'data'))[0]));
      for (const server of [`http://${address}`, address]) {
        // The administrator's token must not be sent in the clear.
        const setup = setUp({
          config: kubeconfig({ token: plane.tokenOf(ADMIN) }, { clusters: [{ name: 'lab', cluster: { server } }] }),
        });
        expect([(await bySchedkit(setup)).username, (await byKubectl(setup)).username]).toEqual(['anna', 'anna']);
      }
    });

    test('with a plugin that runs once, and is told what kubectl tells it', async () => {
      const extensions = [{ name: `${EXEC}/exec`, extension: { audience: 'a' } }];
      const setup = setUp({
        config: configOf(exec({ provideClusterInfo: true }), { extensions, 'tls-server-name': 'kubernetes' }),
        plugin: `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$HOME/runs"\necho Open your browser >&2\necho '${credential({ token: plane.tokenOf(ADMIN) })}'`,
      });
      const running = startCli(['check', '--live'], setup);
      expect([await running.status, running.errors]).toEqual([0, 'Open your browser\n']);
      const runs = () =>
        read(setup.root, 'runs')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      expect(runs()).toHaveLength(1);
      await byKubectl(setup);
      expect(runs()[0]).toEqual(runs().at(-1));
    });

    test('with a plugin whose token has expired, or is refused, runs it again', async () => {
      for (const status of [{ ...anna(), expirationTimestamp: '2001-01-01T00:00:00Z' }, { token: 'wrong' }]) {
        const setup = setUp({
          config: configOf(exec()),
          plugin: `#!/bin/sh\necho >> "$HOME/runs"\necho '${credential(status)}'`,
        });
        for (const _ of [1, 2]) await bySchedkit(setup).catch(() => _);
        expect(read(setup.root, 'runs')).toBe('\n\n');
      }
    });

    test('with a plugin that never ends gives up, and ends it', async () => {
      const setup = setUp({
        config: configOf(exec()),
        plugin: '#!/bin/sh\nprintf "PIN: " >&2\ntail -f "$HOME/config" >/dev/null',
      });
      const running = startCli(['check', '--live', '--request-timeout', '1s'], setup);
      expect([await running.status, running.errors]).toEqual([
        2,
        expect.stringMatching(/^PIN: .*gave no credentials in 1 s/),
      ]);
      await vi.waitFor(() => expect(processesUsing(setup.root)).toEqual([]));
    });

    test('with a plugin that asks at the terminal', async () => {
      const { env } = setUp({
        config: configOf(exec({ interactiveMode: 'Always' })),
        plugin: `#!/bin/sh\nprintf "PIN: " >/dev/tty\nread -r pin\n[ "$pin" = 1234 ] && echo '${credential({ token: plane.tokenOf(ADMIN) })}'`,
      });
      for (const command of [
        `${process.execPath} ${CLI} can-i get pods --as anna --live; echo`,
        `${kubectl} auth can-i get pods --as anna; echo`,
      ]) {
        const child = spawn('script', ['-qec', command, '/dev/null'], { env });
        let output = '';
        child.stdout.on(
          'data',
          (chunk) => (output += chunk) && String(chunk).includes('PIN') && child.stdin.write('1234\n'),
        );
        await once(child, 'close');
        expect(output).toMatch(/PIN: 1234\s+no\b/);
      }
    });
  }),
);
