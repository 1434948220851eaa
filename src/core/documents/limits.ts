import { getHeapStatistics } from 'node:v8';
import { SchedkitError } from '../errors.js';

export const MAX_DEPTH = 100;
export const MAX_ALIAS_NODES = 1_000_000;
const MAX_FILE_BYTES = 256 * 2 ** 20;
/** Parsed manifests take about this many bytes of heap for each byte of text. */
const HEAP_PER_BYTE = 12;

export function overLimit(name: string, what: string): SchedkitError {
  return new SchedkitError('limit', `${name}: ${what}`);
}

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

/** Walks a value as its readers will, with every alias expanded. `ownNodes` is what it may hold without aliases. */
export function requireBoundedValue(name: string, root: unknown, ownNodes: number): void {
  let budget = ownNodes + MAX_ALIAS_NODES;
  const visit = (value: unknown, depth: number): void => {
    if (--budget < 0) throw overLimit(name, `aliases expand past the limit of ${MAX_ALIAS_NODES} values`);
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw overLimit(name, `nested past the limit of ${MAX_DEPTH} levels`);
    for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(root, 1);
}
