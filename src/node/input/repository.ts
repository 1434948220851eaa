// The bounds of what a chart, a kustomization or a Flux object in the input may draw on.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';

export function isAtOrUnder(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** The nearest folder at or above a path that is the top of a git checkout. */
export function repositoryOf(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path;
  return dirname(path) === path ? undefined : repositoryOf(dirname(path));
}

/** Tells whether a path that exists lies in one of the named folders, or in the repository of one. */
export function insideOf(named: readonly string[]): (path: string) => boolean {
  const folders = named.filter(existsSync).map((path) => (statSync(path).isDirectory() ? path : dirname(path)));
  const tops = [...new Set(folders.map((folder) => realpathSync.native(repositoryOf(folder) ?? folder)))];
  return (path) => existsSync(path) && tops.some((top) => isAtOrUnder(realpathSync.native(path), top));
}
