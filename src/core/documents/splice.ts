import { isCollection, isMap, isScalar, isSeq, type Node, type Pair, type YAMLMap, type YAMLSeq } from 'yaml';
import { commentsBelow, startOfCommentsAbove, toCommentedYaml } from './comments.js';
import { toFlowYaml, toYaml } from './emit.js';
import { isList, isMapping, type Key } from './field.js';
import { isJson, toJson } from './json-values.js';
import { descend, endOf, parseTree, startOf, type Reached } from './syntax-tree.js';

export type FieldChange =
  | { readonly op: 'set' | 'append'; readonly value: unknown }
  | { readonly op: 'rename'; readonly to: string }
  /** Writes comment lines above a key, or above the nearest one that starts a line. */
  | { readonly op: 'comment'; readonly lines: readonly string[] }
  /** With `isMoved`, the comments above it go too, since they are written again elsewhere. */
  | { readonly op: 'remove'; readonly isMoved?: boolean };

const isEmptyCollection = (value: unknown) => (isList(value) || isMapping(value)) && !Object.keys(value).length;

/** Changes the text of one document in place, touching no line that the change does not need. */
class Splicer {
  private readonly newline: string;
  private readonly json: boolean;
  private readonly indentLists: boolean;

  constructor(private readonly text: string) {
    this.newline = text.includes('\r\n') ? '\r\n' : '\n';
    this.json = isJson(text);
    this.indentLists = !/^( *)\w+:\s*\n\1- /m.test(text);
  }

  apply(path: readonly Key[], change: FieldChange): string | undefined {
    if (change.op === 'comment') return this.comment(path, change.lines);
    const reached = descend(parseTree(this.text), path);
    const { node, pair } = reached;
    const missing = path.slice(reached.depth);
    if (change.op === 'remove') return missing.length ? this.text : this.remove(reached, change.isMoved);
    if (change.op === 'rename') {
      return pair && this.replace(startOf(pair), endOf(pair.key, this.text), this.inline(change.to));
    }
    const blank = this.withoutEmptyBrackets(reached, change);
    if (blank !== undefined) return splice(blank, path, change);
    if (change.op === 'append' && !missing.length && isSeq(node)) return this.addTo(node, [change.value]);
    const leaf = change.op === 'append' ? [change.value] : change.value;
    const value = missing.reduceRight((inner, key) => (typeof key === 'number' ? [inner] : { [key]: inner }), leaf);
    return missing.length && isCollection(node) ? this.addTo(node, value) : this.overwrite(reached, value);
  }

  private comment(path: readonly Key[], lines: readonly string[]): string {
    const { pair } = descend(parseTree(this.text), path);
    if (!pair || this.json) return this.text;
    const start = this.lineStart(startOf(pair));
    const indentation = this.text.slice(start, startOf(pair));
    if (indentation.trim()) return this.comment(path.slice(0, -1), lines);
    return this.replace(start, start, lines.map((line) => `${indentation}${line}\n`).join(''));
  }

  /** In a block, `{}` and `[]` only say that nothing is there yet, so what fills them is written as a block. */
  private withoutEmptyBrackets({ node, pair, container }: Reached, change: { value: unknown }): string | undefined {
    const isInBlock = pair && isMap(container) && !container.flow;
    if (!isInBlock || !isCollection(node) || node.items.length || node.anchor || isEmptyCollection(change.value))
      return undefined;
    const [colon, start] = [this.text.indexOf(':', endOf(pair.key, this.text)) + 1, startOf(node)];
    return this.text.slice(colon, start).trim() ? undefined : this.replace(colon, endOf(node, this.text), '');
  }

  private replace(start: number, end: number, text: string): string {
    return this.text.slice(0, start) + text.replace(/\r?\n/g, this.newline) + this.text.slice(end);
  }

  private lineStart(offset: number): number {
    return this.text.lastIndexOf('\n', offset - 1) + 1;
  }

  private lineEnd(offset: number): number {
    return offset + this.text.slice(offset).search(/\r?\n|$/);
  }

  private column(node: unknown): number {
    return startOf(node) - this.lineStart(startOf(node));
  }

  private inline(value: unknown): string {
    return this.json ? toJson(value) : toFlowYaml(value);
  }

  private block(value: unknown, column: number): string {
    const lines = toCommentedYaml(value, { indentLists: this.indentLists }).replace(/\n$/, '');
    return `\n${lines.replace(/^(?=.)/gm, ' '.repeat(column))}`;
  }

  /** Adds the entries of a mapping, or the items of a list, after the last one. */
  private addTo(collection: YAMLMap | YAMLSeq, entries: unknown): string {
    const last = collection.items.at(-1);
    if (!collection.flow) {
      const at = this.lineEnd(endOf(last, this.text));
      return this.replace(at, at, this.block(entries, this.column(collection)));
    }
    const indentation = `\n${' '.repeat(this.column(collection) + 1)}`;
    const comments = commentsBelow(entries).flatMap(([, lines]) => lines);
    const above = comments.length ? [...comments, ''].map((line) => indentation + line).join('') : '';
    const inner = above + this.inline(entries).slice(1, -1);
    if (!last) return this.replace(startOf(collection) + 1, startOf(collection) + 1, inner);
    const before = this.text.slice(this.lineStart(startOf(last)), startOf(last));
    const at = endOf(last, this.text);
    return this.replace(at, at, `,${above ? '' : before.trim() ? ' ' : `\n${before}`}${inner}`);
  }

  private overwrite({ node, pair, container }: Reached, value: unknown): string | undefined {
    // The document has only comments, or nothing.
    if (!container && (!node || (isScalar(node) && node.source === ''))) {
      const at = this.text.trimEnd().length;
      return this.replace(at, this.text.length, `${this.block(value, 0).slice(at ? 0 : 1)}\n`);
    }
    if (!node) return undefined;
    const [start, end] = [startOf(node), endOf(node, this.text)];
    if (isScalar(node) && node.type === 'BLOCK_LITERAL' && typeof value === 'string') {
      return this.rewriteLiteral(start, String(node.value), value);
    }
    const inFlow = isCollection(container) && container.flow === true;
    const written = isScalar(node) && node.source === '' && node.type === 'PLAIN' ? undefined : node;
    if (!written && pair) {
      const colon = this.text.indexOf(':', endOf(pair.key, this.text)) + 1;
      if (inFlow || typeof value !== 'object') return this.replace(colon, colon, ` ${this.inline(value)}`);
      const at = this.lineEnd(colon);
      return this.replace(
        at,
        at,
        this.block(value, this.column(pair) + (Array.isArray(value) && !this.indentLists ? 0 : 2)),
      );
    }
    if (isCollection(node) && !node.flow) {
      // Only a list may stand as far left as its key.
      const flush = pair && this.column(node) === this.column(pair) && !(Array.isArray(value) && value.length);
      return this.replace(
        start,
        end,
        (flush ? '  ' : '') + this.block(value, this.column(node) + (flush ? 2 : 0)).trimStart(),
      );
    }
    return this.replace(start, end, this.scalarLike(node, value, inFlow));
  }

  /** Keeps the quotes that the old value had. */
  private scalarLike(old: Node, value: unknown, inFlow: boolean): string {
    if (typeof value !== 'string' || !isScalar(old) || /[^ -~]/.test(value)) return this.inline(value);
    if (old.type === 'QUOTE_DOUBLE') return JSON.stringify(value);
    if (old.type === 'QUOTE_SINGLE') return `'${value.replaceAll("'", "''")}'`;
    return inFlow ? this.inline(value) : toYaml(value).trimEnd();
  }

  /** Replaces only the lines of a `|` block that differ. */
  private rewriteLiteral(header: number, before: string, after: string): string {
    const [from, to] = [before.replace(/\n$/, '').split('\n'), after.replace(/\n$/, '').split('\n')];
    const bodyStart = this.text.indexOf('\n', header) + 1;
    const written = this.text.slice(bodyStart).split('\n', from.length);
    const sample = from.findIndex((line) => line.trim());
    const indent = ' '.repeat((written[sample]?.replace(/\r$/, '').length ?? 0) - (from[sample]?.length ?? 0));
    let [head, tail] = [0, 0];
    while (head < Math.min(from.length, to.length) && from[head] === to[head]) head++;
    while (head + tail < Math.min(from.length, to.length) && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
    const changed = to.slice(head, to.length - tail).map((line) => line && indent + line);
    const kept = written.map((line) => line.replace(/\r$/, ''));
    const lines = [...kept.slice(0, head), ...changed, ...kept.slice(from.length - tail)];
    return this.replace(bodyStart, bodyStart + written.join('\n').replace(/\r$/, '').length, lines.join('\n'));
  }

  private remove({ node, pair, container }: Reached, isMoved = false): string | undefined {
    if (!isCollection(container)) return undefined;
    const entries: unknown[] = container.items;
    const entry: Pair | Node | undefined = pair ?? node;
    const [previous, next] = [entries[entries.indexOf(entry) - 1], entries[entries.indexOf(entry) + 1]];
    const end = endOf(entry, this.text);
    if (container.flow) {
      if (next) return this.replace(startOf(entry), startOf(next), '');
      return this.replace(previous ? endOf(previous, this.text) : startOf(entry), end, '');
    }
    const start = isSeq(container) ? this.text.lastIndexOf('-', startOf(entry) - 1) : startOf(entry);
    const top = isMoved ? startOfCommentsAbove(this.text, this.lineStart(start)) : this.lineStart(start);
    const before = this.text.slice(0, top) + this.text.slice(this.lineStart(start), start);
    if (!previous && !next) {
      // An emptied collection is written out, or it would read as null.
      const head = /^[^#]*:\s*$/.test(before.trimEnd().split('\n').at(-1) ?? '')
        ? `${before.trimEnd()} `
        : `${before}  `;
      return `${head}${isMap(container) ? '{}' : '[]'}${this.text.slice(this.lineEnd(end))}`;
    }
    // The first key of a list item shares its line with the dash.
    if (before.slice(top).trim()) return this.replace(start, startOf(next), '');
    const after = this.text.indexOf('\n', end);
    return after < 0 ? before.slice(0, top).replace(/\r?\n$/, '') : this.replace(top, after + 1, '');
  }
}

export function splice(text: string, path: readonly Key[], change: FieldChange): string | undefined {
  return new Splicer(text).apply(path, change);
}
