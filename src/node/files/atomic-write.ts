import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';

export interface FileWrite {
  readonly path: string;
  readonly content: Buffer | string;
  readonly mode: number;
  readonly owner?: { readonly uid: number; readonly gid: number };
}

/**
 * Writes every file beside its place, then moves them all in. A rename needs no right on the old file, so a 0400 file
 * is replaced too. The temporary names start with a dot, which a kubelet passes over.
 */
export function writeAtomically(files: readonly FileWrite[]): void {
  const staged = files.map((file) => ({
    ...file,
    temporary: join(dirname(file.path), `.${basename(file.path).slice(0, 100)}.${randomBytes(6).toString('hex')}`),
  }));
  const created: string[] = [];
  let current = '';
  try {
    for (const { path, temporary, content, mode, owner } of staged) {
      current = path;
      const descriptor = openSync(temporary, 'wx', 0o600);
      created.push(temporary);
      try {
        writeFileSync(descriptor, content);
        fsyncSync(descriptor);
      } finally {
        closeSync(descriptor);
      }
      if (owner && process.getuid?.() === 0) chownSync(temporary, owner.uid, owner.gid);
      chmodSync(temporary, mode);
    }
    for (const { path, temporary } of staged) {
      current = path;
      renameSync(temporary, path);
    }
  } catch (error) {
    for (const temporary of created) rmSync(temporary, { force: true });
    throw new SchedkitError('unwritable', `cannot write ${current}: ${causeOf(error)}`);
  }
}
