import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';

export interface FileWrite {
  readonly path: string;
  readonly content: Buffer | string;
  readonly mode: number;
  readonly owner?: { readonly uid: number; readonly gid: number };
}

function stage({ content, mode, owner }: FileWrite, descriptor: number): void {
  try {
    writeFileSync(descriptor, content);
    if (owner) keepOwner(descriptor, owner);
    fchmodSync(descriptor, mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function keepOwner(descriptor: number, { uid, gid }: NonNullable<FileWrite['owner']>): void {
  const own = fstatSync(descriptor);
  try {
    if (own.uid !== uid || own.gid !== gid) fchownSync(descriptor, uid, gid);
  } catch (cause) {
    throw new Error(`it would lose its owner and group, ${uid}:${gid}; run as that owner or as root, or use --diff`, {
      cause,
    });
  }
}

/**
 * Writes every file beside its place, then moves them all in. A rename needs no right on the old file, so a 0400 file
 * is replaced too. The temporary names start with a dot, which a kubelet passes over.
 */
export function writeAtomically(files: readonly FileWrite[]): void {
  const staged = new Map<string, string>();
  const changed: string[] = [];
  let current = '';
  try {
    for (const file of files) {
      current = file.path;
      const temporary = join(dirname(current), `.${basename(current).slice(0, 100)}.${randomBytes(6).toString('hex')}`);
      const descriptor = openSync(temporary, 'wx', 0o600);
      staged.set(temporary, current);
      stage(file, descriptor);
    }
    for (const [temporary, path] of staged) {
      current = path;
      renameSync(temporary, path);
      changed.push(path);
    }
  } catch (error) {
    for (const temporary of staged.keys()) rmSync(temporary, { force: true });
    const outcome = changed.length ? `Changed before that: ${changed.join(', ')}. No other file was` : 'No file was';
    throw new SchedkitError('unwritable', `cannot write ${current}: ${causeOf(error)}. ${outcome} changed.`);
  }
}
