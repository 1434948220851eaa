import { gunzipSync } from 'node:zlib';

const BLOCK = 512;
/** helm's own limit for an unpacked chart. */
const MAX_BYTES = 100 * 2 ** 20;

/** The files of a packed chart, by their paths below its top folder. Nothing, if it is no such archive. */
export function unpackChart(packed: Buffer): Map<string, Buffer> | undefined {
  let tar: Buffer;
  try {
    tar = gunzipSync(packed, { maxOutputLength: MAX_BYTES });
  } catch {
    return undefined;
  }
  const files = new Map<string, Buffer>();
  let longName: string | undefined;
  for (let at = 0; at + BLOCK <= tar.length && tar[at];) {
    const header = (offset: number, length: number) =>
      tar.toString('utf8', at + offset, at + offset + length).replace(/\0.*/s, '');
    const size = parseInt(header(124, 12), 8);
    if (!(size >= 0)) return undefined;
    const [type, data] = [header(156, 1), tar.subarray(at + BLOCK, at + BLOCK + size)];
    const [, ...path] = (longName ?? [header(345, 155), header(0, 100)].filter(Boolean).join('/')).split(/[/\\]/);
    if (path.includes('..')) return undefined;
    if (type === '0' || type === '') files.set(path.join('/'), data);
    // PAX and GNU tar each put a long name into an entry before that of its file.
    const pattern = { x: /^\d+ path=(.*)/m, L: /^([^\0]+)/ }[type];
    longName = pattern?.exec(data.toString())?.[1];
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  return files.has('Chart.yaml') ? files : undefined;
}
