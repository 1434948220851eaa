// Gets the real programs once, before any test, in the way that schedkit itself gets them.
import { delimiter, dirname } from 'node:path';
import { findTool } from '../../scripts/tools.js';
import { PACKAGED_RELEASE } from '../../src/node/binaries/obtainable.js';
import { findBinary } from '../../src/node/binaries/binaries.js';

const { env } = process;

async function kubernetes() {
  // With conda-forge's etcd on PATH, the tests need no other source than conda-forge.
  const etcd =
    (env.SCHEDKIT_BIN_DIR ?? env.SCHEDKIT_MIRROR) ? undefined : await findTool('etcd').catch(() => undefined);
  const options = {
    env: etcd ? { ...env, PATH: [dirname(etcd), env.PATH].join(delimiter) } : env,
    binDir: env.SCHEDKIT_BIN_DIR,
    cacheDir: env.SCHEDKIT_CACHE_DIR,
    mirror: env.SCHEDKIT_MIRROR,
    progress: console.log,
  };
  const paths = {};
  for (const program of ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubeadm']) {
    paths[program] = await findBinary(program, PACKAGED_RELEASE, options);
  }
  return paths;
}

async function tools() {
  const folders = [];
  for (const program of ['helm', 'kustomize', 'kubectl', 'talosctl']) folders.push(dirname(await findTool(program)));
  return folders.join(delimiter);
}

export default async function setup(project) {
  for (const [name, get] of Object.entries({ kubernetes, tools })) {
    try {
      project.provide(name, await get());
    } catch (error) {
      if (env.CI) throw error;
      console.warn(`The tests that need real ${name} binaries are skipped: ${error.message}`);
    }
  }
}
