import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findBinary } from '../src/index.js';
import { obtain, withStandIns } from '../src/node/binaries/obtainable.js';
import { proxyFor } from '../src/node/network/proxy.js';
import { filesIn, folder, read } from './support/files.js';
import { httpProxy, PROXIED_HOST, serve } from './support/servers.js';

const PLATFORM = `v1/linux-${process.arch}`;
const ARCH = { x64: 'amd64' }[process.arch] ?? process.arch;
const SCHEDULER = `/release/v1.34.3/bin/linux/${ARCH}/kube-scheduler`;
const program = (version) => `#!/bin/sh\necho ${version.startsWith('v') ? 'Kubernetes' : 'etcd Version:'} ${version}\n`;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const RELEASE = {
  '/release/stable-1.34.txt': 'v1.34.3\n',
  [SCHEDULER]: program('v1.34.3'),
  [`${SCHEDULER}.sha256`]: sha256(program('v1.34.3')),
};

/** A mirror on loopback. A value is a body, or a function that answers. */
const mirrorOf = (files) =>
  serve((request, response) => {
    const file = files[request.url];
    if (typeof file === 'function') file(response);
    else response.writeHead(file ? 200 : 404).end(file);
  });

function withProgram(path, version) {
  const root = folder({ [path]: program(version) });
  chmodSync(join(root, path), 0o755);
  return root;
}

test('--bin-dir comes first, then the cache, then PATH if its version fits', async () => {
  const cached = `${PLATFORM}/kubernetes-1.34/kube-scheduler`;
  const [binDir, cacheDir, PATH] = [
    withProgram('kube-scheduler', 'v1.1.0'),
    withProgram(cached, 'v1.34.0'),
    withProgram('kube-scheduler', 'v1.34.1'),
  ];
  const find = (options, release = '1.34') =>
    findBinary('kube-scheduler', release, { env: { PATH }, mirror: 'http://127.0.0.1:1', ...options });
  expect([await find({ binDir, cacheDir }), await find({ cacheDir }), await find({ cacheDir: folder() })]).toEqual([
    join(binDir, 'kube-scheduler'),
    join(cacheDir, cached),
    join(PATH, 'kube-scheduler'),
  ]);
  await expect(find({ cacheDir: folder() }, '1.33')).rejects.toThrow('cannot download');
  await expect(find({ binDir: folder() })).rejects.toThrow('has no executable kube-scheduler');
});

describe('where not every release can be had', () => {
  const PATCH = `/release/v1.34.7/bin/linux/${ARCH}/kube-scheduler`;
  const get = async (versions, options) => {
    const said = [];
    const obtained = await obtain('kube-scheduler', versions, {
      cacheDir: folder(),
      progress: (line) => said.push(line),
      ...options,
    });
    return [obtained.version, said.filter((line) => line.includes('cannot be had'))];
  };

  test('the newest that can is taken, and that is said', async () => {
    const mirror = await mirrorOf(RELEASE);
    expect(await get(withStandIns('1.36'), { mirror })).toEqual([
      '1.34',
      ['Kubernetes 1.36 cannot be had here, so 1.34.3 is used'],
    ]);
    await expect(get(withStandIns('1.33'), { mirror })).rejects.toThrow('stable-1.33.txt: HTTP 404');
  });

  test('a stated patch release is kept if it can be had', async () => {
    const mirror = await mirrorOf({
      ...RELEASE,
      [PATCH]: program('v1.34.7'),
      [`${PATCH}.sha256`]: sha256(program('v1.34.7')),
    });
    expect(await get(['v1.34.7+k3s1'], { mirror })).toEqual(['1.34.7', []]);
    expect(await get(['1.34.8'], { mirror })).toEqual([
      '1.34',
      ['Kubernetes 1.34.8 cannot be had here, so 1.34.3 is used'],
    ]);
    const cacheDir = withProgram(`${PLATFORM}/kubernetes-1.34/kube-scheduler`, 'v1.34.9');
    expect(await get(['1.34.9'], { cacheDir, mirror })).toEqual(['1.34.9', []]);
  });

  test('one that could not be installed is not tried again at once, unless it has come since', async () => {
    const proxy = await serve((request, response) => response.writeHead(403).end());
    const cacheDir = withProgram(`${PLATFORM}/kubernetes-1.34/kube-scheduler`, 'v1.34.3');
    const tries = async (env) => {
      const said = [];
      const options = { cacheDir, env: { HTTPS_PROXY: proxy, ...env }, progress: (line) => said.push(line) };
      const { release } = await obtain('kube-scheduler', withStandIns('1.36'), options);
      return [release, said.filter((line) => line.startsWith('Downloading')).length];
    };
    expect([await tries(), await tries(), await tries({ PATH: withProgram('kube-scheduler', 'v1.36.1') })]).toEqual([
      ['1.34', 2],
      ['1.34', 0],
      ['1.36', 0],
    ]);
  });
});

test('two downloads at once leave one whole program', async () => {
  const [cacheDir, mirror, said] = [folder(), await mirrorOf(RELEASE), []];
  const [path, same] = await Promise.all(
    [1, 2].map(() => findBinary('kube-scheduler', '1.34', { cacheDir, mirror, progress: (line) => said.push(line) })),
  );
  expect([same, filesIn(cacheDir), said[0]]).toEqual([
    path,
    { [`${PLATFORM}/kubernetes-1.34/kube-scheduler`]: program('v1.34.3') },
    expect.stringContaining('Downloading kube-scheduler 1.34'),
  ]);
});

function etcdRelease(version) {
  const name = `etcd-v${version}-linux-${ARCH}`;
  const cwd = withProgram(`${name}/etcd`, version);
  spawnSync('tar', ['-czf', 'a.tgz', name], { cwd });
  const archive = readFileSync(join(cwd, 'a.tgz'));
  return {
    [`/etcd/v${version}/SHA256SUMS`]: `${sha256('')}  other.zip\n${sha256(archive)}  ${name}.tar.gz\n`,
    [`/etcd/v${version}/${name}.tar.gz`]: archive,
  };
}

test.each([
  ['1.30', {}, '3.5.21'],
  ['1.34', {}, '3.6.5'],
  ['1.34', { mirrored: ['3.5.21'] }, '3.5.21'],
  ['1.34', { onPath: '3.3.25' }, '3.6.5'],
  ['1.34', { onPath: '4.0.0' }, '3.6.5'],
  ['1.34', { onPath: '3.4.23' }, '3.4.23'],
  ['1.34', { cached: '3.4.16' }, '3.4.16'],
  ['1.33', { cached: '3.4.16', onPath: '3.5.100' }, '3.5.100'],
  ['1.30', { cached: '3.4.16', onPath: '3.5.100' }, '3.4.16'],
])('the etcd for %s, with %j, is %s', async (release, { mirrored = ['3.5.21', '3.6.5'], onPath, cached }, version) => {
  const path = await findBinary('etcd', release, {
    cacheDir: cached ? withProgram(`${PLATFORM}/etcd/etcd`, cached) : folder(),
    env: { PATH: onPath && withProgram('etcd', onPath) },
    mirror: await mirrorOf(Object.assign({}, ...mirrored.map(etcdRelease))),
  });
  expect(read(path)).toBe(program(version));
});

test('a download follows redirects, through the proxy unless NO_PROXY names the host', async () => {
  const elsewhere = (await mirrorOf(RELEASE)).replace('127.0.0.1', PROXIED_HOST);
  const redirecting = await serve(({ url }, response) => response.writeHead(302, { location: elsewhere + url }).end());
  for (const [NO_PROXY, hosts] of [
    ['', [elsewhere.slice(7)]],
    [PROXIED_HOST, []],
  ]) {
    const proxy = await httpProxy();
    const env = { HTTP_PROXY: proxy.host, NO_PROXY };
    expect(read(await findBinary('kube-scheduler', '1.34', { cacheDir: folder(), mirror: redirecting, env }))).toBe(
      program('v1.34.3'),
    );
    expect([...new Set(proxy.seen)]).toEqual(hosts);
  }
});

test('the official download is asked of HTTPS_PROXY, and a password stays out of the message', async () => {
  const proxy = await httpProxy('me:right');
  const env = { HTTPS_PROXY: `http://me:CANARY@${proxy.host}` };
  for (const mirror of [undefined, 'https://me:CANARY@mirror.test']) {
    const { message } = await findBinary('kube-scheduler', '1.34', { cacheDir: folder(), env, mirror }).catch(
      (error) => error,
    );
    expect(message).toContain(`through the proxy ${proxy.host}: the proxy answers HTTP 403`);
    expect(message).not.toContain('CANARY');
  }
  expect(proxy.seen).toEqual(['dl.k8s.io:443', 'mirror.test:443']);
});

test.each([
  ['example.test', 'https://api.example.test', false],
  ['example.test', 'https://badexample.test', true],
  ['.example.test', 'https://example.test', true],
  ['*.Example.test', 'https://a.b.example.test', false],
  ['example.test:443', 'https://example.test', false],
  ['example.test:443', 'https://example.test:6443', true],
  ['fd00::/8', 'https://[fd00::1]:6443', false],
  ['[fd00::1]:6443', 'https://[fd00::1]:6443', false],
  ['10.0.0.0/8', 'https://[fd00::1]', true],
  ['', 'https://[::1]', false],
])('with NO_PROXY=%s, the proxy for %s is used: %s', (NO_PROXY, url, isUsed) =>
  expect(proxyFor(new URL(url), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }) !== undefined).toBe(isUsed),
);

test('a wrong checksum, or an interruption, installs nothing', async () => {
  const [cacheDir, control] = [folder(), new AbortController()];
  await expect(
    findBinary('kube-scheduler', '1.34', { cacheDir, mirror: await mirrorOf({ ...RELEASE, [SCHEDULER]: 'other' }) }),
  ).rejects.toThrow('SHA-256');
  const mirror = await mirrorOf({ ...RELEASE, [SCHEDULER]: (response) => response.write('#!', () => control.abort()) });
  await expect(findBinary('kube-scheduler', '1.34', { cacheDir, mirror, signal: control.signal })).rejects.toThrow(
    'interrupted',
  );
  expect(readdirSync(join(cacheDir, PLATFORM, 'kubernetes-1.34'))).toEqual([]);
});

test('an unsupported platform gets a clear message', async () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => platform.mockRestore());
  await expect(findBinary('kube-apiserver', '1.34', { cacheDir: folder() })).rejects.toThrow(
    /publishes no kube-apiserver for darwin.*--bin-dir/,
  );
});
