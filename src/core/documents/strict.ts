import { isMap, isNode, visit } from 'yaml';
import type { Document, Field } from './field.js';
import { documentRanges, parseYaml, type SyntaxProblem } from './parse.js';
import { EXACT_JSON_SCHEMA } from './scalars.js';
import type { Source, Span } from './source.js';
import { keyOf, mergedBy, parseTree } from './syntax-tree.js';

/**
 * Reads a component's config file as the component does, which is not as kubectl does: only the first document
 * counts, and a text that starts with `{` must be JSON.
 */
export function parseComponentFile(source: Source): Document | SyntaxProblem {
  const { text } = source;
  // The binary looks at the first bytes, so a byte order mark sends JSON to the YAML reader.
  if (!/^\s*\{/.test(text) || text.startsWith('\ufeff') || source.byteOrderMark) {
    return parseYaml(source, documentRanges(text)[0] ?? [0, 0]);
  }
  try {
    JSON.parse(text);
  } catch (error) {
    const start = Number(/position (\d+)/.exec(String(error))?.[1] ?? text.indexOf('{'));
    return {
      code: 'not-json',
      at: { source, start, end: start + 1 },
      cause: 'a file that starts with "{" is read as JSON, and this is not valid JSON',
      remedy: 'Write valid JSON, or block YAML.',
      text,
    };
  }
  return parseYaml(source, [0, text.length], EXACT_JSON_SCHEMA);
}

export interface RepeatedKey {
  readonly key: string;
  readonly at: Span;
  /** One of the two comes from a `<<` merge. */
  readonly merged: boolean;
}

/** The keys that a strict reader refuses: those written twice, and those that override a merged one. */
export function repeatedKeys({ document }: Field): RepeatedKey[] {
  const { source, start, end } = document;
  const tree = parseTree(source.text.slice(start, end));
  const keysOf = (map: unknown): string[] =>
    isMap(map)
      ? map.items.flatMap((pair) => (keyOf(pair) === '<<' ? mergedBy(tree, pair).flatMap(keysOf) : (keyOf(pair) ?? [])))
      : [];
  const repeated: RepeatedKey[] = [];
  visit(tree, {
    Map(_, map) {
      const seen = new Map<string, boolean>();
      for (const pair of map.items) {
        const name = keyOf(pair);
        const [from = 0, to = 0] = (isNode(pair.key) ? pair.key.range : undefined) ?? [];
        for (const key of name === '<<' ? mergedBy(tree, pair).flatMap(keysOf) : name === undefined ? [] : [name]) {
          const merged = name === '<<' || seen.get(key) === true;
          if (seen.has(key)) repeated.push({ key, merged, at: { source, start: start + from, end: start + to } });
          seen.set(key, merged);
        }
      }
    },
  });
  return repeated;
}
