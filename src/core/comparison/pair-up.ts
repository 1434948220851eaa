import { groupBy } from '../documents/objects.js';
import type { SideName } from './comparison.js';

export type Both<T> = Readonly<Record<SideName, T>>;

export const onBoth = <T, U>(both: Both<T>, make: (one: T, side: SideName) => U): Both<U> => ({
  old: make(both.old, 'old'),
  new: make(both.new, 'new'),
});

/**
 * Pairs the items of two sides by the first of several keys that they agree in. Those that share a key are paired in
 * their order, and only if each side has as many. An item whose key is absent waits for the next.
 */
export function pairUp<T>(
  items: Both<readonly T[]>,
  ...keys: ((item: T, side: SideName) => string | undefined)[]
): { pairs: Both<T>[]; unpaired: Both<readonly T[]> } {
  const pairs: Both<T>[] = [];
  let unpaired = items;
  for (const keyOf of keys) {
    const groups = onBoth(unpaired, (all, side) => groupBy(all, (item) => keyOf(item, side)));
    for (const [key, olds] of groups.old) {
      const news = groups.new.get(key);
      if (key === undefined || news?.length !== olds.length) continue;
      for (const [index, old] of olds.entries()) pairs.push({ old, new: news[index] ?? old });
    }
    unpaired = onBoth(unpaired, (all, side) => {
      const paired = new Set(pairs.map((pair) => pair[side]));
      return all.filter((item) => !paired.has(item));
    });
  }
  return { pairs, unpaired };
}
