import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { refusalIn } from '../core/logs/refusal.js';
import { runCommand } from '../node/processes/process.js';

export type Verdict =
  { readonly accepted: true; readonly written: string } | { readonly accepted: false; readonly message: string };

/**
 * Has a real kube-scheduler load a config and build its plugins, with no cluster: its only server is a closed
 * loopback port. The config must name no kubeconfig that it should not read.
 */
export async function askBinary(
  binary: string,
  config: string | Buffer,
  folder: string,
  args: readonly string[] = [],
): Promise<Verdict> {
  const [input, output] = [join(folder, randomUUID()), join(folder, randomUUID())];
  await writeFile(input, config, { mode: 0o600 });
  try {
    const own = [`--config=${input}`, '--master=https://127.0.0.1:1', '--secure-port=0', `--write-config-to=${output}`];
    const { ok, stderr } = await runCommand(binary, [...args, ...own], { cwd: folder });
    const written = ok ? await readFile(output, 'utf8').catch(() => undefined) : undefined;
    if (written !== undefined) return { accepted: true, written };
    return { accepted: false, message: refusalIn(stderr).replaceAll(input, 'the config') || 'it wrote no config' };
  } finally {
    await Promise.all([input, output].map((path) => rm(path, { force: true })));
  }
}
