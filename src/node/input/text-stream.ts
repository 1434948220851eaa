import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { overLimit } from '../../core/documents/limits.js';
import { decoderFor } from '../../core/documents/text.js';

export const MAX_LINE_LENGTH = 16 * 2 ** 20;
/** A string of this size is short-lived garbage; a larger one gets memory of its own, which is several times slower. */
const PIECE_BYTES = 2 ** 16;

export type Chunks = AsyncIterable<Uint8Array | string>;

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

/** The text of a stream, which may be gzipped. */
async function* textOf(chunks: Chunks): AsyncGenerator<string> {
  const [head, all] = await peek(chunks);
  if (head[0] === 0x1f && head[1] === 0x8b) {
    const gunzip = createGunzip({ chunkSize: 2 ** 18 });
    Readable.from(all)
      .on('error', (error) => gunzip.destroy(error))
      .pipe(gunzip);
    yield* textOf(gunzip);
    return;
  }
  const decoder = decoderFor(head);
  for await (const chunk of all) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES)
      yield decoder.decode(chunk.subarray(at, at + PIECE_BYTES), { stream: true });
  }
}

/** Cuts a stream into blocks of whole lines, in bounded memory. */
export class LineBlocks {
  /** What has been read after the last line end. */
  rest = '';

  constructor(
    private readonly name: string,
    private readonly chunks: Chunks,
  ) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    for await (const text of textOf(this.chunks)) {
      const [first, last] = [text.indexOf('\n') + 1, text.lastIndexOf('\n') + 1];
      this.rest += first ? text.slice(0, first) : text;
      if (this.rest.length > MAX_LINE_LENGTH)
        throw overLimit(this.name, `has a line longer than the limit of ${MAX_LINE_LENGTH / 2 ** 20} MiB`);
      if (!first) continue;
      const completed = this.rest;
      this.rest = text.slice(last);
      yield completed;
      yield text.slice(first, last);
    }
  }
}
