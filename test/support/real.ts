import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, inject } from 'vitest';
import { resourcePath } from '../../src/node/cluster/api-client.js';
import { releaseOfBinary } from '../../src/node/binaries/binaries.js';
import { startControlPlane } from '../../src/index.js';

export const binaries = inject('kubernetes');
/** That of conda-forge, unless SCHEDKIT_BIN_DIR gives others. */
export const realRelease = () => releaseOfBinary(binaries['kube-scheduler']);
export const toolsPath = inject('tools');

/** A suite that needs the real Kubernetes binaries. It gets options that point at them. */
export function describeReal(name, body) {
  describe.skipIf(!binaries)(name, () => {
    const real = { binDir: '' };
    beforeAll(() => {
      real.binDir = mkdtempSync(join(tmpdir(), 'test-bin-'));
      for (const [program, path] of Object.entries(binaries)) symlinkSync(path, join(real.binDir, program));
    });
    afterAll(() => rmSync(real.binDir, { recursive: true }));
    body(real);
  });
}

/** One control plane for a suite. */
export function usePlane(real, options = {}) {
  const plane = {};
  beforeAll(async () => Object.assign(plane, await startControlPlane({ ...real, ...options })));
  afterAll(() => plane.stop?.());
  return plane;
}

export async function create(plane, objects, query = '') {
  for (const body of objects) {
    const { apiVersion, kind, metadata } = body;
    const resource = kind === 'Endpoints' ? 'endpoints' : `${kind.toLowerCase()}s`;
    await plane.admin.expect('POST', resourcePath({ apiVersion, resource, namespace: metadata.namespace }) + query, {
      body,
    });
  }
}

/** The processes whose command line names a path, which is how a test finds those that it caused. */
export function processesUsing(path) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
    } catch {
      return '';
    }
  };
  const pids = existsSync('/proc') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  return pids
    .map((pid) => ({ pid: Number(pid), command: commandOf(pid) }))
    .filter(({ command }) => command.includes(path));
}
