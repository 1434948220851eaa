// No child outlives the command, and nothing that a child has started does either.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { launch } from '../src/node/processes/process.js';
import { runCommand } from '../src/node/processes/command.js';
import { folder, startCli } from './support/files.js';
import { second } from './support/manifests.js';
import { processesUsing } from './support/real.js';
import { serve } from './support/servers.js';

/** A folder with a program that starts a helper, and then waits for ever unless `then` says otherwise. */
function withHelper(name, files = {}, then = 'wait') {
  const root = folder({ ...files, [name]: `#!/bin/sh\ntail -n 0 -f "$0" &\necho > "$0.started"\n${then}\n` });
  chmodSync(join(root, name), 0o755);
  onTestFinished(() => processesUsing(join(root, name)).forEach(({ pid }) => process.kill(pid, 'SIGKILL')));
  const started = () => vi.waitFor(() => expect(existsSync(join(root, `${name}.started`))).toBe(true), 20_000);
  const gone = () => vi.waitFor(() => expect(processesUsing(join(root, name))).toEqual([]), 5000);
  return { root, path: join(root, name), started, gone };
}

const COMMANDS = {
  helm: [['check', 'c'], { 'c/Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' } }],
  kustomize: [['check', 'k'], { 'k/kustomization.yaml': { resources: [] } }],
  micromamba: [['verify', '.', '--cache-dir', 'cache'], second()],
};

test.each(Object.keys(COMMANDS).flatMap((name) => ['SIGKILL', 'SIGTERM'].map((signal) => [name, signal])))(
  '%s ends when the command gets %s',
  async (name, signal) => {
    const [args, files] = COMMANDS[name];
    const { root, started, gone } = withHelper(name, files);
    const { child, status } = startCli(args, { cwd: root, env: { PATH: `${root}:/usr/bin:/bin` } });
    await started();
    child.kill(signal);
    await status;
    await gone();
  },
);

test('tar ends when the command is killed', async () => {
  const sums = `${createHash('sha256').update('a').digest('hex')}  etcd-v3.6.5-linux-${{ x64: 'amd64' }[process.arch] ?? process.arch}.tar.gz`;
  const mirror = await serve(({ url }, response) => response.end(url.endsWith('SUMS') ? sums : 'a'));
  const { root, started, gone } = withHelper('tar', { ...second(), 'kube-apiserver': '#!/bin/sh\necho v1.34.0' });
  chmodSync(join(root, 'kube-apiserver'), 0o755);
  const { child } = startCli(['verify', '.', '--cache-dir', 'cache', '--mirror', mirror], {
    cwd: root,
    env: { PATH: `${root}:/bin` },
  });
  await started();
  child.kill('SIGKILL');
  await gone();
});

test('a helper that holds the pipes keeps no command from ending, or from timing out', async () => {
  for (const [then, outcome] of [
    ['echo done', { ok: true, stdout: 'done\n' }],
    ['wait', { ok: false, timedOut: true }],
  ]) {
    const { path, gone } = withHelper('program', {}, then);
    expect(await runCommand(path, [], { timeoutMs: then === 'wait' ? 300 : 20_000 })).toMatchObject(outcome);
    await gone();
  }
});

test('a server behind a wrapper script ends with it', async () => {
  const { path, started, gone } = withHelper('wrapper');
  const child = launch(path, []);
  await started();
  await child.stop(1000);
  await gone();
});
