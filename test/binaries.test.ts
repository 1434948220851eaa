import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findBinary } from '../src/index.js';
import { filesIn, folder, read } from './support/files.js';

const PLATFORM = `v1/linux-${process.arch}`;
const ARCH = { x64: 'amd64' }[process.arch] ?? process.arch;
const SCHEDULER = `/release/v1.34.3/bin/linux/${ARCH}/kube-scheduler`;
const program = (version) => `#!/bin/sh\necho Kubernetes ${version}\n`;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const RELEASE = {
  '/release/stable-1.34.txt': 'v1.34.3\n',
  [SCHEDULER]: program('v1.34.3'),
  [`${SCHEDULER}.sha256`]: sha256(program('v1.34.3')),
};

/** A mirror on loopback. A value is a body, or a function that answers. */
async function mirrorOf(files) {
  const server = createServer((request, response) => {
    const file = files[request.url];
    if (typeof file === 'function') file(response);
    else response.writeHead(file ? 200 : 404).end(file);
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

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

test('etcd is unpacked from its archive', async () => {
  const name = `etcd-v3.5.21-linux-${ARCH}`;
  const cwd = withProgram(`${name}/etcd`, 'etcd');
  spawnSync('tar', ['-czf', 'a.tgz', name], { cwd });
  const archive = readFileSync(join(cwd, 'a.tgz'));
  const mirror = await mirrorOf({
    '/etcd/v3.5.21/SHA256SUMS': `${sha256('')}  other.zip\n${sha256(archive)}  ${name}.tar.gz\n`,
    [`/etcd/v3.5.21/${name}.tar.gz`]: archive,
  });
  expect(read(await findBinary('etcd', '1.34', { cacheDir: folder(), mirror }))).toBe(program('etcd'));
});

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
