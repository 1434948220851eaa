// Text that a template engine, envsubst, a script or a person has yet to replace.
import type { Assumption } from '../statement.js';
import type { SyntaxProblem } from './parse.js';
import { lineAndColumn, offsetOfLine } from './source.js';

/** Forms that are no value of Kubernetes'. */
const MARKED = new RegExp(
  [
    /\$\{|\{[{%]|%\{|<%|««|\$[A-Z][A-Z\d_]+\b/,
    /<[A-Za-z][\w -]*>|__(?!proto_)[A-Za-z]\w*__|@[A-Z][A-Z\d_]+@|@@\w+@@|%[A-Z][A-Z\d_]{2,}%|%%\w+%%|##[A-Z_]+##|\{[A-Z][A-Z\d_]+\}/,
    /(?<![A-Za-z\d])(?:(?:PUT|INSERT|REPLACE|YOUR|ENTER|CHANGE)[_-][A-Z]|[A-Z]+[_-]HERE\b|X[A-Z]{3,}X\b)/,
    /PLACEHOLDER|CHANGEME|REPLACEME|\b(?:replace|change)[-_]?me\b|unknown--|^ENC\[|(?:^|[=/ ])%[sdvq]\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Upper-case words, `$(NAME)` and words such as `your-namespace`, which a script may replace, and which may also be a mistake. */
const UNMARKED =
  /\$\([A-Za-z_][\w.]*\)|(?<![\w-])placeholder(?![\w-])|\byour[-_]\w+|(?<![A-Za-z\d_])(?!TLS_|(?:MOST|LEAST)_ALLOCATED)(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|NAMESPACE|VERSION|KUBECONFIG|IMAGE|PORT|TODO)(?![a-z])/;

export interface Placeholder {
  readonly text: string;
  /** Its form shows that it is not meant as it stands. */
  readonly marked: boolean;
}

export function placeholderIn(value: string | undefined = ''): Placeholder | undefined {
  if (MARKED.test(value)) return { text: value, marked: true };
  const [text] = UNMARKED.exec(value) ?? [];
  return text === undefined ? undefined : { text, marked: false };
}

export const hasPlaceholder = (value: string | undefined): boolean => placeholderIn(value) !== undefined;

export const hasMarkedPlaceholder = (value: string | undefined): boolean => MARKED.test(value ?? '');

/** The assumption that a finding makes when it takes a placeholder at its word. */
export function literally({ text, marked }: Placeholder): Assumption {
  return {
    kind: 'placeholder',
    assumed: marked
      ? 'no placeholder in these objects stands for what is missing'
      : `${text} is meant as it stands, and is no placeholder`,
    settle: 'check the files with their values filled in, as in: envsubst < FILE | schedkit check -',
  };
}

const BRACED = /(?<=[:-] +|[^\s"'{[,]|[[,] *)\{\{.*?\}\}|(?<=: +)\{[A-Z][A-Z\d_]+\}/g;

/**
 * YAML reads a bare `{{ x }}` or `{X}` as a mapping. This writes each as plain text of the same length, so that the
 * rest of a template can be read, and every position stays.
 */
export function withPlainPlaceholders(text: string): string {
  return text.replace(BRACED, (written) => `««${written.slice(2, -2).replace(/[:#"',[\]{}]/g, '_')}»»`);
}

/** A line of a template that makes structure and not a value, or a line that stands for text that was left out. */
const STRUCTURAL =
  /^[ \t]*(?:#?(?:\{[{%]|%\{|<%)(?!.*\}\}\S*: )|(?:- )?(?:<\.\.\.>|\[\.\.\.\]|…)[ \t]*\r?$)|^(?:[ \t]+|[ \t]*- )\.\.\.[ \t]*\r?$/m;

/** A word in capitals that has a line to itself, where a script inserts more lines. */
const INSERTION = /^[ \t]*[A-Z][A-Z\d]*(?:_[A-Z\d]+)+[ \t]*\r?$/m;

/** Whether YAML could not be read because it is a template or an excerpt, and not because it is wrong. */
export function isTemplateProblem({ at: { source, start }, text }: SyntaxProblem): boolean {
  if (source.origin === 'generated' || source.origin === 'cluster') return false;
  // A parser stops at a placeholder, or within two lines after one. One further off is part of some string.
  const { line } = lineAndColumn(source, start);
  const near = source.text.slice(offsetOfLine(source, Math.max(1, line - 2)), offsetOfLine(source, line + 1));
  return STRUCTURAL.test(text) || INSERTION.test(text) || MARKED.test(near);
}
