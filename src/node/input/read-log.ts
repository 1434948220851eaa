import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { overLimit } from '../../core/documents/limits.js';
import { encodingOf } from '../../core/documents/source.js';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import { isAuditLine } from '../../core/logs/audit.js';
import { Digest } from '../../core/logs/digest.js';
import type { LogSummary } from '../../core/logs/events.js';

export const MAX_LINE_BYTES = 16 * 2 ** 20;
const NEWLINE = 10;
/** An audit line that matters holds one of these, with or without a space after the colon. */
const REFUSED = /"code": ?40[13]|"forbid"/g;

type Chunks = AsyncIterable<Uint8Array | string>;

/** The first bytes of a stream, and the stream with them put back. */
async function peek(chunks: Chunks): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const iterator = chunks[Symbol.asyncIterator]();
  const next = async () => {
    const result = await iterator.next();
    return result.done ? undefined : Buffer.isBuffer(result.value) ? result.value : Buffer.from(result.value);
  };
  let head = Buffer.alloc(0);
  for (let chunk; head.length < 3 && (chunk = await next());) head = Buffer.concat([head, chunk]);
  async function* all() {
    try {
      yield head;
      for (let chunk; (chunk = await next());) yield chunk;
    } finally {
      void iterator.return?.();
    }
  }
  return [head, all()];
}

/** Plain UTF-8, from gzip and from UTF-16 too. */
async function* decoded(chunks: Chunks): AsyncGenerator<Buffer> {
  const [head, all] = await peek(chunks);
  const encoding = encodingOf(head.subarray(0, 3));
  if (head[0] === 0x1f && head[1] === 0x8b) {
    const gunzip = createGunzip({ chunkSize: 2 ** 18 });
    Readable.from(all)
      .on('error', (error) => gunzip.destroy(error))
      .pipe(gunzip);
    yield* decoded(gunzip);
  } else if (encoding === 'utf8' || encoding === 'latin1') yield* all;
  else {
    const decoder = new TextDecoder(encoding === 'utf8-bom' ? 'utf-8' : encoding.replace('utf', 'utf-'));
    for await (const chunk of all) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  }
}

/** A string of this size is short-lived garbage; a larger one gets memory of its own, which is several times slower. */
async function* inPieces(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks)
    for (let at = 0; at < chunk.length; at += 2 ** 16) yield chunk.subarray(at, at + 2 ** 16);
}

/** Feeds whole lines to a digest. In an audit log, it skips the lines that show nothing refused without parsing them. */
class LineReader {
  private line = 0;
  private isAudit = false;

  constructor(private readonly digest: Digest) {}

  read(block: Buffer): void {
    // Latin-1 is a plain copy, and its offsets are those of the bytes.
    const text = block.toString('latin1');
    let refused = -1;
    const follows = new Map<string, number>();
    const nextOf = (user: string, start: number) => {
      let at = follows.get(user) ?? -1;
      if (at < start) follows.set(user, (at = (text.indexOf(JSON.stringify(user), start) + 1 || Infinity) - 1));
      return at;
    };
    for (let start = 0; start < text.length;) {
      const end = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
      this.line++;
      let wanted = !this.isAudit || text[start] !== '{';
      if (!wanted) {
        REFUSED.lastIndex = start;
        if (refused < start) refused = REFUSED.exec(text)?.index ?? Infinity;
        wanted = refused < end;
        if (this.line < this.digest.followedUntil)
          for (const user of this.digest.followed.keys()) wanted ||= nextOf(user, start) < end;
      }
      if (wanted) {
        const written = block.toString('utf8', start, end);
        this.isAudit = isAuditLine(written);
        this.digest.add(written, this.line);
      }
      start = end + 1;
    }
  }
}

/** Reads a log to its end, or until the signal aborts, in bounded memory. */
export async function readLog(
  name: string,
  chunks: Chunks,
  signal?: AbortSignal,
): Promise<LogSummary & { cutShort?: string }> {
  const digest = new Digest(name);
  const reader = new LineReader(digest);
  let rest: Buffer[] = [];
  const consume = async () => {
    for await (const chunk of inPieces(decoded(chunks))) {
      if (signal?.aborted) return;
      const [first, last] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
      rest.push(first < 0 ? chunk : chunk.subarray(0, first + 1));
      if (rest.reduce((size, { length }) => size + length, 0) > MAX_LINE_BYTES)
        throw overLimit(name, `has a line longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB`);
      if (first < 0) continue;
      reader.read(Buffer.concat(rest));
      reader.read(chunk.subarray(first + 1, last + 1));
      rest = [chunk.subarray(last + 1)];
    }
  };
  let cutShort: string | undefined;
  try {
    const interrupted = new Promise((resolve) => signal?.addEventListener('abort', resolve, { once: true }));
    await Promise.race([consume(), interrupted]);
    if (signal?.aborted) cutShort = 'reading was interrupted';
  } catch (error) {
    if (error instanceof SchedkitError) throw error;
    if (errnoOf(error) !== 'Z_BUF_ERROR')
      throw new SchedkitError('unreadable', `cannot read ${name}: ${causeOf(error)}`);
    cutShort = 'the gzip data ends early';
  }
  reader.read(Buffer.concat(rest));
  return { ...digest.summary(), cutShort };
}
