import { SchedkitError } from '../errors.js';

export const MAX_DEPTH = 100;
export const MAX_ALIAS_NODES = 1_000_000;

export function overLimit(name: string, what: string): SchedkitError {
  return new SchedkitError('limit', `${name}: ${what}`);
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
