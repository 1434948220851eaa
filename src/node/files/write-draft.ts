import { readFileSync, statSync } from 'node:fs';
import { groupBy } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { decodeText } from '../../core/documents/text.js';
import type { Draft } from '../../core/engine/draft.js';
import { SchedkitError } from '../../core/errors.js';
import type { FileStore } from '../input/file-store.js';
import type { FileWrite } from './atomic-write.js';

const NEWLINE = 10;

function linesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
  }
  return lines;
}

/** UTF-8 in which each line that an edit left alone keeps its bytes, so that a file in a legacy encoding loses nothing. */
function keepingBytes({ name, text }: Source, before: Buffer): Buffer {
  const written = groupBy(linesOf(before), (line) => decodeText(line));
  const lines = text.split(/(?<=\n)/).map((line) => {
    const kept = written.get(line)?.shift();
    if (kept || !line.includes('\ufffd')) return kept ?? Buffer.from(line);
    throw new SchedkitError('unwritable', `${name} is not UTF-8 on a line that a fix changes; nothing was written`);
  });
  return Buffer.concat(lines);
}

function encode(source: Source, before: Buffer): Buffer {
  const { text, byteOrderMark } = source;
  if (!byteOrderMark) return keepingBytes(source, before);
  if (byteOrderMark === 'utf-8')
    return Buffer.concat([before.subarray(0, 3), keepingBytes(source, before.subarray(3))]);
  const bytes = Buffer.from(`\ufeff${text}`, 'utf16le');
  return byteOrderMark === 'utf-16be' ? bytes.swap16() : bytes;
}

/** Each edited file in the encoding and with the mode and the owner that it had. */
export function writesOf({ edited }: Draft, store: FileStore): FileWrite[] {
  return [...edited].map(([original, current]) => {
    const path = store.realPathOf(original) ?? original.path ?? '';
    const before = readFileSync(path);
    if (decodeText(before) !== original.text)
      throw new SchedkitError('unwritable', `${original.name} has changed since it was read; nothing was written`);
    const { mode, uid, gid } = statSync(path);
    return { path, content: encode(current, before), mode: mode & 0o7777, owner: { uid, gid } };
  });
}
