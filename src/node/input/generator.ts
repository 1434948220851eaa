import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toYaml } from '../../core/documents/emit.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { SchedkitError } from '../../core/errors.js';
import { runCommand, withoutCluster } from '../processes/process.js';
import { inWorkspace } from '../processes/workspace.js';
import { slashed } from './file-store.js';
import { requireReadableSize } from './size-limit.js';

const NO_CLUSTER = {
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:1' } }],
  contexts: [{ name: 'none', context: { cluster: 'none' } }],
  'current-context': 'none',
};

export interface Generator {
  /** Such as `helm template`. */
  readonly label: string;
  readonly binary: string;
  /** Given a kubeconfig that leads nowhere. */
  readonly args: (kubeconfig: string) => string[];
  readonly templateOf: Source['templateOf'];
}

/** Runs a tool that prints manifests, where it can find no cluster. */
export async function generate(
  folder: Entry,
  { label, binary, args, templateOf }: Generator,
  env: NodeJS.ProcessEnv,
): Promise<Source> {
  const { ok, stdout, stderr } = await inWorkspace(async (workspace) => {
    const kubeconfig = join(workspace, 'kubeconfig');
    await writeFile(kubeconfig, toYaml(NO_CLUSTER), { mode: 0o600 });
    return runCommand(binary, args(kubeconfig), { env: withoutCluster(env), timeoutMs: 120_000 });
  });
  if (!ok)
    throw new SchedkitError(
      'process',
      `${label} failed: ${stderr
        .trim()
        .replace(/\s*\n\s*/g, ' ')
        .slice(0, 1000)}`,
    );
  const name = `${folder.name} (${label})`;
  requireReadableSize(name, stdout.length);
  return { name, origin: 'generated', text: stdout, path: slashed(folder.path), templateOf };
}
