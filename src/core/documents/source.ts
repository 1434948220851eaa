import { isUtf8 } from 'node:buffer';
import type { Document, Field } from './field.js';

export type Encoding = 'utf8' | 'utf8-bom' | 'utf16le' | 'utf16be' | 'latin1';

/** A text that is read: a file, standard input, a tool's output, or a string inside another document. */
export interface Source {
  /** The name that findings show. */
  readonly name: string;
  readonly text: string;
  readonly origin: 'file' | 'stdin' | 'generated' | 'cluster' | 'built-in';
  /** The absolute path of a file. */
  readonly path?: string;
  readonly encoding?: Encoding;
  /** The string field that holds this text, such as a ConfigMap's key. */
  readonly host?: { readonly field: Field; readonly base64: boolean };
  /** For a tool's output: the file that a document was made from. */
  readonly templateOf?: (document: Document) => Source | undefined;
}

export interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

export function encodingOf(bytes: Buffer): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf16be';
  if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) return 'utf8-bom';
  // Latin-1 keeps every byte, so an edit loses nothing of a file in an unknown encoding.
  return isUtf8(bytes) ? 'utf8' : 'latin1';
}

export function decodeText(bytes: Buffer): { text: string; encoding: Encoding } {
  const encoding = encodingOf(bytes);
  const units = () => Buffer.from(bytes.subarray(2, bytes.length - (bytes.length % 2)));
  switch (encoding) {
    case 'utf16le':
      return { encoding, text: units().toString('utf16le') };
    case 'utf16be':
      return { encoding, text: units().swap16().toString('utf16le') };
    case 'utf8-bom':
      return { encoding, text: bytes.toString('utf8', 3) };
    default:
      return { encoding, text: bytes.toString(encoding) };
  }
}

export function encodeText(text: string, encoding: Encoding = 'utf8'): Buffer {
  switch (encoding) {
    case 'utf16le':
      return Buffer.from(`\ufeff${text}`, 'utf16le');
    case 'utf16be':
      return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
    case 'utf8-bom':
      return Buffer.from(`\ufeff${text}`);
    default:
      return Buffer.from(text, encoding);
  }
}

/** The text in a string field, as a source of its own whose positions lead back into the field. */
export function embeddedSource(field: Field, base64 = false): Source {
  const { name, origin } = field.document.source;
  const text = field.text ?? '';
  return { name, origin, text: base64 ? decodeText(Buffer.from(text, 'base64')).text : text, host: { field, base64 } };
}

export function outermost(source: Source): Source {
  return source.host ? outermost(source.host.field.document.source) : source;
}

const lineStarts = new WeakMap<Source, number[]>();

function startsOf(source: Source): number[] {
  let starts = lineStarts.get(source);
  if (!starts) {
    starts = [0];
    for (let at = source.text.indexOf('\n'); at >= 0; at = source.text.indexOf('\n', at + 1)) starts.push(at + 1);
    lineStarts.set(source, starts);
  }
  return starts;
}

/** Line and column, both counted from 1. */
export function lineAndColumn(source: Source, offset: number): { line: number; column: number } {
  const starts = startsOf(source);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}

export function offsetOfLine(source: Source, line: number): number {
  return startsOf(source)[line - 1] ?? source.text.length;
}

export function lineText(source: Source, line: number): string {
  return source.text.slice(offsetOfLine(source, line), offsetOfLine(source, line + 1)).replace(/\r?\n$/, '');
}
