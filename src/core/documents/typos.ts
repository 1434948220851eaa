// Finds the names of the input that a word is a typing slip for. Such names come in families, so the test is strict.
import { addTo } from './objects.js';

/**
 * Whether one slip of the fingers turns a name into another. A digit, a letter before a word, or another letter early
 * in a word makes a sibling instead: `shard-1` and `shard-2`, `clusters` and `vclusters`, `aks` and `eks`.
 */
export function isTypo(one: string, other: string): boolean {
  const [short, long] = one.length <= other.length ? [one, other] : [other, one];
  if (one === other || long.length - short.length > 1 || long.length < 4) return false;
  let at = 0;
  while (short[at] === long[at]) at++;
  const [mine, theirs] = [short.charAt(at), long.charAt(at)];
  if (/\d/.test(theirs)) return false;
  const lettersBefore = at - long.slice(0, at).search(/[a-z\d]*$/i);
  if (short.length < long.length) return lettersBefore > 0 && short.slice(at) === long.slice(at + 1);
  if (/\d/.test(mine)) return false;
  if (short.slice(at + 1) === long.slice(at + 1)) return lettersBefore > 2 || /^[\W_]+$/.test(mine + theirs);
  return mine === long[at + 1] && theirs === short[at + 1] && short.slice(at + 2) === long.slice(at + 2);
}

/** Names that differ only in a number are a series, not a slip. */
export const areOfSeries = (one: string, other: string): boolean =>
  one.replace(/\d+/g, '') === other.replace(/\d+/g, '');

/** Longer than any name that Kubernetes allows. */
const MAX_LENGTH = 320;

/** Two words that are one slip apart share one of these. */
const keysOf = (word: string): Set<string> =>
  new Set(
    word.length > MAX_LENGTH ? [] : [word, ...Array.from(word, (_, at) => word.slice(0, at) + word.slice(at + 1))],
  );

/** Values by their names, to be found by a misspelt name without a look at all the others. */
export class TypoIndex<T> {
  private readonly byKey = new Map<string, (readonly [string, T])[]>();

  constructor(entries: Iterable<readonly [name: string, value: T]>) {
    for (const entry of entries) for (const key of keysOf(entry[0])) addTo(this.byKey, key, entry);
  }

  /** The values that have this name. */
  named(word: string): T[] {
    return [...new Set(this.byKey.get(word)?.flatMap(([name, value]) => (name === word ? [value] : [])))];
  }

  /** The values that have one of these names, or else a name for which one of these is a slip. */
  closest(words: readonly string[]): T[] {
    const exact = words.flatMap((word) => this.named(word));
    return [...new Set(exact.length ? exact : words.flatMap((word) => this.near(word)))];
  }

  /** The values that have a name for which this is a slip. */
  near(word: string): T[] {
    const entries = [...keysOf(word)].flatMap((key) => this.byKey.get(key) ?? []);
    return [...new Set(entries.flatMap(([name, value]) => (isTypo(word, name) ? [value] : [])))];
  }
}

/**
 * What a reference would have become, had kustomize given it the prefix or the suffix that its own object got. It
 * renames only the references that are exact.
 */
export function withAffixesOf(own: string, reference: string): string[] {
  const words = own.split('-');
  return words
    .slice(1)
    .flatMap((_, index) => [
      [...words.slice(0, index + 1), reference],
      [reference, ...words.slice(index + 1)],
    ])
    .map((parts) => parts.join('-'));
}
