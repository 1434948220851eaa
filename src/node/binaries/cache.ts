// The binary cache, whose layout is the stored format v1.
import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';

const STAGING = '.installing-';
const ABANDONED_MS = 24 * 3600_000;

export interface CacheOptions {
  /** Default: `$XDG_CACHE_HOME/schedkit`, or `~/.cache/schedkit`. */
  readonly cacheDir?: string;
  /** Where `PATH`, `XDG_CACHE_HOME` and the proxy variables are read, and what conda runs with. Default: none. */
  readonly env?: NodeJS.ProcessEnv;
}

function cacheDirOf({ cacheDir, env }: CacheOptions): string {
  const base = env?.XDG_CACHE_HOME?.startsWith('/') ? env.XDG_CACHE_HOME : join(homedir(), '.cache');
  return resolve(cacheDir ?? join(base, 'schedkit'));
}

/** The folder of this machine's build of a package, such as `kubernetes-1.34`. */
export const cacheFolder = (name: string, options: CacheOptions): string =>
  join(cacheDirOf(options), 'v1', `${process.platform}-${process.arch}`, name);

async function stage(folder: string): Promise<string> {
  try {
    await mkdir(folder, { recursive: true });
    for (const name of (await readdir(folder)).filter((entry) => entry.startsWith(STAGING))) {
      const age = Date.now() - ((await stat(join(folder, name)).catch(() => undefined))?.mtimeMs ?? Date.now());
      if (age > ABANDONED_MS) await rm(join(folder, name), { recursive: true, force: true });
    }
    return await mkdtemp(join(folder, STAGING));
  } catch (error) {
    throw new SchedkitError('unwritable', `cannot use the binary cache ${folder}: ${causeOf(error)}`);
  }
}

/**
 * Has `fill` put programs into a folder of its own, and moves those that it returns. A program enters the cache by one
 * rename, so whatever is in the cache is whole, however installs end or overlap.
 */
export async function installInto(
  folder: string,
  fill: (staging: string) => Promise<readonly string[]>,
): Promise<void> {
  const staging = await stage(folder);
  try {
    for (const name of await fill(staging)) await rename(join(staging, name), join(folder, name));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
