import { delimiter, isAbsolute } from 'node:path';
import which from 'which';

/** For an absolute path. */
export const isExecutable = (path: string): boolean => which.sync(path, { nothrow: true }) !== null;

/** A relative folder on PATH is passed over, so that a checked repository cannot supply the program. */
export function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const path = (env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .join(delimiter);
  return path ? (which.sync(name, { path, nothrow: true }) ?? undefined) : undefined;
}
