import { getHeapStatistics } from 'node:v8';
import { overLimit } from '../../core/documents/limits.js';

const MAX_FILE_BYTES = 256 * 2 ** 20;
/** Parsed manifests take about this many bytes of heap for each byte of text. */
const HEAP_PER_BYTE = 12;

/** Refuses text that is too large, before reading it would end the process for lack of memory. */
export function requireReadableSize(name: string, bytes: number): void {
  if (bytes < 2 ** 20) return;
  const mebibytes = (count: number) => `${Math.ceil(count / 2 ** 20)} MiB`;
  if (bytes > MAX_FILE_BYTES) throw overLimit(name, `larger than the limit of ${mebibytes(MAX_FILE_BYTES)}`);
  const heap = getHeapStatistics();
  if (bytes * HEAP_PER_BYTE > heap.heap_size_limit - heap.used_heap_size) {
    throw overLimit(
      name,
      `${mebibytes(bytes)} of input does not fit the heap limit of ${mebibytes(heap.heap_size_limit)}; ` +
        'raise it with NODE_OPTIONS=--max-old-space-size=<MiB>',
    );
  }
}
