import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { Source } from '../../core/documents/source.js';
import { byteOrderMarkOf, decodeText } from '../../core/documents/text.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { requireReadableSize } from './size-limit.js';

/** The core takes every path with forward slashes. */
export const slashed = (path: string): string => path.replaceAll(sep, '/');

export function sourceOfBytes(name: string, bytes: Buffer, origin: Source['origin'], path?: string): Source {
  requireReadableSize(name, bytes.length);
  return { name, origin, path: path && slashed(path), text: decodeText(bytes), byteOrderMark: byteOrderMarkOf(bytes) };
}

/** Reads a file that a user named. It may be a pipe, as with `<(helm template …)`. */
export function readNamedFile(name: string, cwd = '.'): Source {
  try {
    const path = resolve(cwd, name);
    const status = statSync(path);
    if (status.isCharacterDevice() && path !== '/dev/null' && path !== '/dev/stdin') throw new Error('it is a device');
    requireReadableSize(name, status.size);
    return sourceOfBytes(name, readFileSync(path), status.isFile() ? 'file' : 'stdin', path);
  } catch (error) {
    throw error instanceof SchedkitError
      ? error
      : new SchedkitError('unreadable', `cannot read ${name}: ${causeOf(error)}`);
  }
}

/** Reads each file once. */
export class FileStore {
  private bytes = 0;
  private readonly byRealPath = new Map<string, Source>();

  /** `isInside` tells whether a path lies in the input. Without it, a file keeps the name by which it was reached. */
  constructor(private readonly isInside?: (path: string) => boolean) {}

  /** `path` is where the file appears, and `target` where its bytes are, if a link has been followed by hand. */
  read(path: string, name: string, target = path): Source {
    const real = realpathSync.native(target);
    let source = this.byRealPath.get(real);
    if (!source) {
      const status = statSync(real);
      if (!status.isFile())
        throw Object.assign(new Error('it is not a regular file'), {
          code: status.isDirectory() ? 'EISDIR' : undefined,
        });
      requireReadableSize(name, status.size);
      this.bytes += status.size;
      requireReadableSize(`${name}, with the files before it`, this.bytes);
      const shown = real === path ? name : this.realNameOf(path, name, real);
      this.byRealPath.set(real, (source = sourceOfBytes(shown, readFileSync(real), 'file', path)));
    }
    return source;
  }

  /** An annotation of GitHub and a result of SARIF cannot follow a link, so a file in the input goes by its own name. */
  private realNameOf(path: string, name: string, real: string): string {
    if (!this.isInside?.(real)) return name;
    // Links above the input, such as one to a home folder, stay as the user wrote them.
    let [top, topName] = [path, name];
    for (let [at, atName] = [path, name]; basename(at) === basename(atName) && at !== dirname(at);) {
      [at, atName] = [dirname(at), dirname(atName)];
      if (this.isInside(at)) [top, topName] = [at, atName];
    }
    return join(topName, relative(realpathSync.native(top), real));
  }

  realPathOf(original: Source): string | undefined {
    return [...this.byRealPath].find(([, source]) => source === original)?.[0];
  }
}
