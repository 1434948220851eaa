import { readFileSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { requireReadableSize } from '../../core/documents/limits.js';
import { decodeText, type Source } from '../../core/documents/source.js';
import { causeOf, SchedkitError } from '../../core/errors.js';

export function sourceOfBytes(name: string, bytes: Buffer, origin: Source['origin'], path?: string): Source {
  requireReadableSize(name, bytes.length);
  return { name, origin, path, ...decodeText(bytes) };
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

/** Reads each file once, and holds edits that are not written yet, so that a fix can be checked in memory. */
export class FileStore {
  private bytes = 0;

  constructor(
    private readonly byRealPath = new Map<string, Source>(),
    /** Each edited source as it was read, with what it is now. */
    readonly edited: ReadonlyMap<Source, Source> = new Map(),
  ) {}

  /** `path` is where the file appears, and `target` where its bytes are, if a link has been followed by hand. */
  read(path: string, name: string, target = path): Source {
    const real = realpathSync.native(target);
    let source = this.byRealPath.get(real);
    if (!source) {
      const status = statSync(real);
      if (!status.isFile()) throw new Error(status.isDirectory() ? 'it is a folder' : 'it is not a regular file');
      requireReadableSize(name, status.size);
      this.bytes += status.size;
      requireReadableSize(`${name}, with the files before it`, this.bytes);
      this.byRealPath.set(real, (source = sourceOfBytes(name, readFileSync(real), 'file', path)));
    }
    return this.current(source);
  }

  current(original: Source): Source {
    return this.edited.get(original) ?? original;
  }

  realPathOf(original: Source): string | undefined {
    return [...this.byRealPath].find(([, source]) => source === original)?.[0];
  }

  /** A store in which these sources have new texts. */
  withTexts(texts: ReadonlyMap<Source, string>): FileStore {
    const originals = new Map([...this.edited].map(([original, current]) => [current, original]));
    const edited = new Map(this.edited);
    for (const [source, text] of texts) edited.set(originals.get(source) ?? source, { ...source, text });
    return new FileStore(this.byRealPath, edited);
  }
}
