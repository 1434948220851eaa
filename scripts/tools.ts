// Programs other than Kubernetes' own that the tests and the benchmark use.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findConda, installFromConda } from '../src/node/binaries/conda.js';
import { onPath } from '../src/node/binaries/executables.js';

const FOLDER = resolve('node_modules/.cache/schedkit-tools');
const PACKAGES: Record<string, string> = { helm: 'kubernetes-helm', kubectl: 'kubernetes-client' };

/** The path of a program: on PATH, or else installed from conda-forge. A `version`, such as `3`, is always installed. */
export async function findTool(program: string, version?: string): Promise<string> {
  const { env } = process;
  const folder = join(FOLDER, version ? `${program}-${version}` : program);
  const path = (version ? undefined : onPath(program, env)) ?? join(folder, 'bin', program);
  if (existsSync(path)) return path;
  const conda = findConda(env);
  if (!conda) throw new Error(`${program} is not at hand, and there is no conda to install it with`);
  console.error(`Installing ${program} from conda-forge`);
  mkdirSync(FOLDER, { recursive: true });
  const staging = mkdtempSync(join(FOLDER, '.installing-'));
  // The whole environment is kept, since some of these programs need its libraries.
  await installFromConda(conda, `${PACKAGES[program] ?? program}${version ? `=${version}` : ''}`, [], staging, { env });
  renameSync(join(staging, 'environment'), folder);
  rmSync(staging, { recursive: true });
  return path;
}
