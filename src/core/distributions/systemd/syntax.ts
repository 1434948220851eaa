// The lines and words of a unit file, as systemd.syntax(7) and systemd's conf-parser.c have them.
import type { Source, Span } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';

/** A line with its continuations. What lies between them is filled with CR, which no line has, so that offsets hold. */
export interface UnitLine {
  readonly value: string;
  readonly at: Span;
}

export interface Assignment extends UnitLine {
  readonly section: string | undefined;
  /** A section header that cannot be read has the key `[`. */
  readonly key: string;
  readonly keyAt: Span;
  /** The lines after it that are no setting, which systemd passes over. */
  readonly strays: UnitLine[];
}

export interface UnitWord extends Argument {
  readonly at: Span;
  readonly written: string;
  readonly hasOpenQuote: boolean;
  readonly hasUnknownEscape: boolean;
}

/** A line of a template that only chooses or repeats other lines. */
export const TEMPLATE_LINE = /^[ \t]*(?:\{%|%\{|<%[^=]|\{\{-? *(?:if|else|end|range|with)\b)/m;

export const wholeValue = ({ value, at }: UnitLine): Argument => ({ text: value.replaceAll('\r', ''), at });

/** A part of a line, without the white space around it. */
export function partOf({ value, at }: UnitLine, from = 0, to = value.length): UnitLine {
  const part = value.slice(from, to);
  const start = at.start + from + part.length - part.trimStart().length;
  return { value: part.trim(), at: { source: at.source, start, end: start + part.trim().length } };
}

function linesIn(source: Source): UnitLine[] {
  const lines: UnitLine[] = [];
  let [value, start] = ['', 0];
  const end = () => {
    if (value.trim()) lines.push(partOf({ value, at: { source, start, end: start + value.length } }));
    value = '';
  };
  for (const { 1: line = '', index } of source.text.matchAll(/([^\r\n]*)(?:\r\n?|\n\r?|$)/g)) {
    if (/^[ \t]*[#;]/.test(line) || TEMPLATE_LINE.test(line)) continue;
    if (!value) start = index;
    const continues = line.replaceAll('\\\\', '').endsWith('\\');
    value = value.padEnd(index - start, '\r') + (continues ? `${line.slice(0, -1)} ` : line);
    if (!continues) end();
  }
  end();
  return lines;
}

export function assignmentsIn(source: Source): Assignment[] {
  const assignments: Assignment[] = [];
  let [section, last]: [string?, Assignment?] = [];
  for (const line of linesIn(source)) {
    const { value, at } = line;
    const key = /^[A-Za-z][\w-]*(?=\s*=)/.exec(value)?.[0];
    if (value.startsWith('[')) {
      const name = /^\[([^"'\\\p{Cc}]*)\]$/u.exec(value)?.[1];
      if (name === undefined) assignments.push({ section, key: '[', keyAt: at, value, at, strays: [] });
      [section, last] = [name ?? /\w+/.exec(value)?.[0], undefined];
    } else if (key) {
      const keyAt = { ...at, end: at.start + key.length };
      last = { section, key, keyAt, ...partOf(line, value.indexOf('=') + 1), strays: [] };
      assignments.push(last);
    } else last?.strays.push(line);
  }
  return assignments;
}

/** A template's `{{ x }}` stays within its word. */
const WORD =
  /(?:\{\{.{0,200}?\}\}|[^ \t\r\n"'\\]|\\[^]?|"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*')+(["'][^]*)?|(["'][^]*)/g;
const QUOTE_OR_ESCAPE = /["']|\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-3][0-7]{2}|[^]?)/g;
const ESCAPES = new Map(Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', s: ' ' }));

function unescaped(escape: string): string | undefined {
  if (escape.length < 2) return /["'\\]/.test(escape) ? escape : ESCAPES.get(escape);
  const code = /^\d/.test(escape) ? parseInt(escape, 8) : parseInt(escape.slice(1), 16);
  return code ? String.fromCodePoint(code) : undefined;
}

/** Quotes group anywhere in a word, and C escapes count in both kinds of them. An unknown escape stays as it is. */
export function wordsIn({ value, at }: UnitLine): UnitWord[] {
  return [...value.matchAll(WORD)].map(({ 0: written, 1: openAfter, 2: openAtStart, index }) => {
    let [quote, hasUnknownEscape] = ['', false];
    const text = written.replaceAll('\r', '').replace(QUOTE_OR_ESCAPE, (piece, escape?: string) => {
      if (escape !== undefined) {
        hasUnknownEscape ||= unescaped(escape) === undefined;
        return unescaped(escape) ?? piece;
      }
      if (quote && quote !== piece) return piece;
      quote = quote ? '' : piece;
      return '';
    });
    const span = { source: at.source, start: at.start + index, end: at.start + index + written.length };
    return { text, at: span, written, hasOpenQuote: Boolean(openAfter ?? openAtStart), hasUnknownEscape };
  });
}
