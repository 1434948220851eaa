import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Digest } from '../core/logs/digest.js';
import type { Symptom } from '../core/logs/events.js';
import { refusalIn } from '../core/logs/refusal.js';
import { runCommand } from '../node/processes/command.js';

export type Verdict =
  | { readonly accepted: true; readonly written: string }
  | {
      readonly accepted: false;
      readonly message: string;
      /** The known failure that its output shows. */
      readonly symptom?: Symptom;
      /** It tried to reach its server, as a plugin may while it is built. */
      readonly needsCluster: boolean;
    };

interface Asking {
  readonly args?: readonly string[];
  readonly secrets?: readonly string[];
  readonly server?: string;
}

const NO_SERVER = '127.0.0.1:1';

/**
 * Has a real kube-scheduler load a config and build its plugins. Its only server is a closed loopback port, unless
 * another is given. The config must name no kubeconfig that it should not read. A refusal quotes none of `secrets`.
 */
export async function askBinary(
  binary: string,
  config: string | Buffer,
  folder: string,
  { args = [], secrets = [], server = `https://${NO_SERVER}` }: Asking = {},
): Promise<Verdict> {
  const [input, output] = [join(folder, randomUUID()), join(folder, randomUUID())];
  await writeFile(input, config, { mode: 0o600 });
  try {
    const own = [`--config=${input}`, `--master=${server}`, '--secure-port=0', `--write-config-to=${output}`];
    const { ok, timedOut, stderr } = await runCommand(binary, [...args, ...own], { cwd: folder });
    const written = ok ? await readFile(output, 'utf8').catch(() => undefined) : undefined;
    if (written !== undefined) return { accepted: true, written };
    const digest = new Digest(binary);
    for (const [index, line] of stderr.split('\n').entries()) digest.add(line, index + 1);
    const symptom = digest.summary().events.findLast((event) => event.kind !== 'denial');
    const message = refusalIn(stderr, secrets).replaceAll(input, 'the config') || 'it wrote no config';
    return { accepted: false, message, symptom, needsCluster: timedOut || message.includes(NO_SERVER) };
  } finally {
    await Promise.all([input, output].map((path) => rm(path, { force: true })));
  }
}
