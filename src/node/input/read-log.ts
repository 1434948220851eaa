import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import { Digest } from '../../core/logs/digest.js';
import type { LogSummary } from '../../core/logs/events.js';
import { LineReader } from '../../core/logs/line-reader.js';
import type { InputOptions } from './input.js';
import { LineBlocks, type Chunks } from './text-stream.js';

export interface LogOptions {
  /** A file, `-` for `stdin`, or the log itself. */
  readonly log: string | { readonly text: string } | AsyncIterable<Uint8Array | string>;
  /** Stops the reading; the command goes on with what was read by then. */
  readonly signal?: AbortSignal;
}

/** The name of a log and its bytes. A file is opened when they are first asked for. */
export function openLog({ log, paths, stdin = '', cwd = '.' }: LogOptions & InputOptions): [string, Chunks] {
  if (log === '-' && paths?.includes('-'))
    throw new SchedkitError('usage', 'standard input can be the log or the manifests, but not both');
  if (log === '-')
    return ['stdin', typeof stdin === 'string' || stdin instanceof Uint8Array ? Readable.from([stdin]) : stdin];
  if (typeof log !== 'string') return ['log', 'text' in log ? Readable.from([log.text]) : log];
  const file = async function* () {
    yield* createReadStream(resolve(cwd, log), { highWaterMark: 2 ** 19 }) as AsyncIterable<Buffer>;
  };
  return [log, file()];
}

/** Hands a reader whole lines in bounded memory, to the end or until the signal aborts. Returns why it ended early, if it did. */
export async function feedLines(
  reader: { read(lines: string): void },
  name: string,
  chunks: Chunks,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const blocks = new LineBlocks(name, chunks);
  const consume = async () => {
    for await (const block of blocks) {
      if (signal?.aborted) return;
      reader.read(block);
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
  reader.read(blocks.rest);
  return cutShort;
}

/** The failures in a log. */
export async function readLog(
  name: string,
  chunks: Chunks,
  signal?: AbortSignal,
): Promise<LogSummary & { lines: number; cutShort?: string }> {
  const digest = new Digest(name, { readsPods: true });
  const reader = new LineReader(digest);
  const cutShort = await feedLines(reader, name, chunks, signal);
  return { ...digest.summary(), lines: reader.line, cutShort };
}
