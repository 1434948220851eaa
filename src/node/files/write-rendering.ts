import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { RenderedFile } from '../../core/distributions/plan.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { isWithin } from '../../core/setup/files.js';
import { writeAtomically, type FileWrite } from './atomic-write.js';

/** Where a file goes under the output folder: a node's file under `host/`, at its absolute path. */
export const outputPathOf = ({ path }: RenderedFile): string =>
  path.startsWith('/') ? join('host', resolve('/', path)) : path;

interface Placement {
  readonly path: string;
  readonly content: string;
  readonly mode: number;
  /** Folders from this one down get mode 0700. */
  readonly privateFrom?: string;
}

const statusOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [...foldersAbove(dirname(path)), dirname(path)];

/** Writes all files or none. No link below `root` is followed, so nothing is written outside it. `edited` are files that exist. */
export function placeFiles(
  root: string,
  files: readonly Placement[],
  force: boolean,
  edited: readonly FileWrite[] = [],
): void {
  const created: string[] = [];
  let current = root;
  try {
    for (const { path, content } of files) {
      current = path;
      const link = [...foldersAbove(path), path].find(
        (each) => each !== root && isWithin(root, each) && statusOf(each)?.isSymbolicLink(),
      );
      if (link) throw new Error(`${link} is a symbolic link, which may lead out of ${root}`);
      if (statusOf(path)?.isDirectory()) throw new Error('it is a folder');
      if (!force && statusOf(path) && readFileSync(path, 'utf8') !== content)
        throw new Error('it exists with other content; --force replaces it');
    }
    for (const { path, privateFrom } of files) {
      current = path;
      for (const folder of foldersAbove(path)) {
        const isPrivate = privateFrom !== undefined && isWithin(privateFrom, folder);
        if (!statusOf(folder)) {
          mkdirSync(folder, { mode: isPrivate ? 0o700 : 0o755 });
          created.push(folder);
        } else if (isPrivate && folder !== privateFrom) chmodSync(folder, 0o700);
      }
    }
    writeAtomically([...files, ...edited]);
  } catch (error) {
    for (const folder of created.reverse()) if (!readdirSync(folder).length) rmdirSync(folder);
    throw error instanceof SchedkitError
      ? error
      : new SchedkitError('unwritable', `cannot write ${current}: ${causeOf(error)}`);
  }
}

/** Writes a rendering under a folder, and returns the paths. A file with other content is replaced only with `force`. */
export function writeRendering(
  { files }: { readonly files: readonly RenderedFile[] },
  out: string,
  { force = false } = {},
): string[] {
  const root = resolve(out);
  const placed = files.map((file) => ({
    ...file,
    path: join(root, outputPathOf(file)),
    privateFrom: file.privateFrom && resolve(root, `host/${file.privateFrom}`),
  }));
  const outside = placed.find(({ path }) => !isWithin(root, path));
  if (outside) throw new SchedkitError('unwritable', `${outside.path} is outside ${root}`);
  placeFiles(root, placed, force);
  return files.map((file) => join(out, outputPathOf(file)));
}
