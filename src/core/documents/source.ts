import type { Assumption } from '../statement.js';
import type { Rebuildable } from './build.js';
import type { Field } from './field.js';
import { textOfBase64, type ByteOrderMark } from './text.js';

/** A text that is read: a file, standard input, a tool's output, or a string inside another document. */
export interface Source {
  /** The name that findings show. */
  readonly name: string;
  readonly text: string;
  readonly origin: 'file' | 'stdin' | 'generated' | 'cluster' | 'built-in';
  /** The absolute path of a file, with forward slashes. */
  readonly path?: string;
  readonly byteOrderMark?: ByteOrderMark;
  /** The string field that holds this text, such as a ConfigMap's key. */
  readonly host?: { readonly field: Field; readonly base64: boolean };
  /** For an object of the cluster, which has no text: the YAML in which it is edited. */
  readonly manifest?: () => string;
  /** For a tool's output: the tool. */
  readonly renderer?: 'helm' | 'kustomize';
  /** For a tool's output: where in the user's files a part of it was written. */
  readonly writtenAt?: (generated: Generated) => Span | undefined;
  /** For kustomize's output: how its files can be changed. */
  readonly build?: Rebuildable;
  /** Where those of its objects are installed that name no namespace, if the repository states it. */
  readonly namespace?: string;
  /** The paths of the files from which Flux or Argo CD comes to it. It is for their clusters, wherever it lies. */
  readonly appliedFrom?: readonly string[];
  /** The version of the cluster that it is for, if the project file states one for its path. */
  readonly kubernetesVersion?: string;
  /** That what it was rendered without, such as values from a Secret, does not bear on a fault in it. */
  readonly assumption?: Assumption;
}

/** A place in a tool's output. */
export interface Generated {
  readonly span: Span;
  /** The field that is meant, or that holds the text which is. It may be absent from its document. */
  readonly field: Field;
}

export interface Span {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

/** The text in a string field, as a source of its own whose positions lead back into the field. */
export function embeddedSource(field: Field, base64 = false): Source {
  const { name, origin } = field.document.source;
  const text = field.text ?? '';
  return { name, origin, text: base64 ? textOfBase64(text) : text, host: { field, base64 } };
}

export function outermost(source: Source): Source {
  return source.host ? outermost(source.host.field.document.source) : source;
}

export const withText = (source: Source): Source =>
  source.text || !source.manifest ? source : { ...source, text: source.manifest() };

/** Whether a person could open it, which is not so for an object of the cluster or a built-in one. */
export const hasFile = ({ origin }: Source): boolean => origin !== 'cluster' && origin !== 'built-in';

const lineStarts = new WeakMap<Source, Uint32Array>();

/** The offset of each line. A dump of a cluster has millions. */
export function startsOf(source: Source): Uint32Array {
  const known = lineStarts.get(source);
  if (known) return known;
  const { text } = source;
  let [starts, count] = [new Uint32Array(16), 1];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
    if (count === starts.length) {
      const larger = new Uint32Array(2 * count);
      larger.set(starts);
      starts = larger;
    }
    starts[count++] = at + 1;
  }
  starts = starts.subarray(0, count);
  lineStarts.set(source, starts);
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
