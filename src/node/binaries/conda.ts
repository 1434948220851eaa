import { constants } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { SchedkitError } from '../../core/errors.js';
import { runCommand } from '../processes/command.js';
import { onPath } from './executables.js';

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => onPath(name, env)).find(Boolean);
}

/** Copies programs out of a conda-forge package into `into`. They are statically linked, so they run from anywhere. */
export async function installFromConda(
  conda: string,
  spec: string,
  programs: readonly string[],
  into: string,
  { env, signal }: { env: NodeJS.ProcessEnv; signal?: AbortSignal },
): Promise<void> {
  const prefix = join(into, 'environment');
  const args = [
    'create',
    '--quiet',
    '--yes',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    spec,
  ];
  const { ok, stdout, stderr } = await runCommand(conda, args, { env, signal, timeoutMs: 20 * 60_000 });
  if (!ok) {
    const said = (stderr.trim() || stdout.trim()).split('\n').slice(-4).join(' ').replace(/\s+/g, ' ');
    throw new SchedkitError('missing-tool', `conda-forge did not supply ${spec}: ${withoutSecrets(said)}`);
  }
  for (const program of programs)
    await copyFile(join(prefix, 'bin', program), join(into, program), constants.COPYFILE_FICLONE);
}
