import { isEqual } from 'es-toolkit/predicate';
import { loadAll, YAMLException, type Schema } from 'js-yaml';
import { Field, type Document } from './field.js';
import { jsonValueRanges, toJson } from './json-values.js';
import { MAX_ALIAS_NODES, MAX_DEPTH, overLimit, requireBoundedValue } from './limits.js';
import { isTemplateProblem, withPlainPlaceholders } from './placeholders.js';
import { KUBERNETES_SCHEMA } from './scalars.js';
import type { Source, Span } from './source.js';

/** A document that Kubernetes could not read. */
export interface SyntaxProblem {
  readonly code:
    | 'syntax'
    | 'no-break-space'
    | 'carriage-return'
    | 'code-fence'
    | 'tab'
    | 'lost-indentation'
    | 'nul-bytes'
    | 'not-json';
  readonly at: Span;
  readonly cause: string;
  readonly remedy: string;
  /** The text of the document, from which a caller judges whether it mattered. */
  readonly text: string;
}

export interface Parsed {
  readonly documents: readonly Document[];
  readonly problems: readonly SyntaxProblem[];
}

const NO_BREAK_SPACE = /[\u00a0\u2007\u202f]/g;
const STRUCTURAL_NO_BREAK_SPACE = /(?<=^[ -]*|:)[\u00a0\u2007\u202f]/m;

const cache = new WeakMap<Source, Parsed>();

/** Reads every document as kubectl does: the last of two equal keys wins. One broken document spoils no other. */
export function parse(source: Source): Parsed {
  let parsed = cache.get(source);
  if (!parsed) {
    const results = parseJson(source) ?? documentRanges(source.text).map((range) => parseYaml(source, range));
    const documents = results.filter((result): result is Document => 'value' in result && result.value != null);
    parsed = { documents, problems: results.filter((result) => 'cause' in result) };
    cache.set(source, parsed);
  }
  return parsed;
}

/** The root of a source's first document, which is all that a program reading one file looks at. */
export function firstRoot(source: Source): Field {
  return Field.root(parse(source).documents[0] ?? { source, value: undefined, start: 0, end: source.text.length });
}

export function documentRanges(text: string): [number, number][] {
  const ranges: [number, number][] = [];
  let start = 0;
  for (const { index } of text.matchAll(/^---(?=\s|$)/gm)) {
    if (index > 0 && text[index - 1] !== '\n') continue;
    // Comments and directives before the first marker belong to the document that it opens.
    if (start === 0 && ranges.length === 0 && !/^[ \t]*[^\s#%]/m.test(text.slice(0, index))) continue;
    ranges.push([start, index]);
    start = index;
  }
  return [...ranges, [start, text.length]];
}

function parseJson(source: Source): Document[] | undefined {
  const { text, name } = source;
  if (!/^\s*[{[]/.test(text)) return undefined;
  const read = (ranges: [number, number][]): Document[] | undefined => {
    try {
      return ranges.map(([start, end]) => ({
        source,
        start,
        end,
        value: JSON.parse(text.slice(start, end)) as unknown,
      }));
    } catch {
      return undefined;
    }
  };
  const stream = () => {
    const ranges = jsonValueRanges(text, 0);
    // Each range starts where the last one ended, so that no stray text is passed over.
    return ranges.length > 1
      ? read(ranges.map(([, end], i) => [ranges[i - 1]?.[1] ?? 0, i === ranges.length - 1 ? text.length : end]))
      : undefined;
  };
  const documents = read([[0, text.length]]) ?? stream();
  for (const { value } of documents ?? []) requireBoundedValue(name, value, text.length);
  return documents;
}

function loadFirst(name: string, text: string, schema: Schema): unknown {
  const options = { schema, json: true, maxDepth: MAX_DEPTH, maxTotalMergeKeys: MAX_ALIAS_NODES };
  try {
    const [value] = loadAll(text, null, options);
    if (text.includes('*') && text.includes('&')) requireBoundedValue(name, value, text.length);
    return value;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw overLimit(name, `nested past the limit of ${MAX_DEPTH} levels`);
    if (error.reason.includes('maxTotalMergeKeys')) {
      throw overLimit(name, `merges expand past the limit of ${MAX_ALIAS_NODES} values`);
    }
    return error;
  }
}

/** js-yaml's name for a key that is itself a mapping, which is what a bare `{{ x }}` is. */
const MAPPING_KEY = /^\[object Object\]$/;
const BRACED_KEY = /^(\[object Object\]|[A-Z][A-Z\d_]+)$/;

const hasKey = (value: unknown, pattern: RegExp): boolean =>
  typeof value === 'object' &&
  value !== null &&
  Object.entries(value).some(([key, item]) => pattern.test(key) || hasKey(item, pattern));

/** Where braces around a placeholder break the YAML or change its meaning, the placeholder is read as a string. */
function loadTemplate({ name, origin }: Source, text: string, schema: Schema): unknown {
  const value = loadFirst(name, text, schema);
  const spoilt =
    origin !== 'generated' && /\{[{A-Z]/.test(text) && (value instanceof YAMLException || hasKey(value, BRACED_KEY));
  return spoilt ? loadFirst(name, withPlainPlaceholders(text), schema) : value;
}

export function parseYaml(
  source: Source,
  [start, end]: readonly [number, number],
  schema = KUBERNETES_SCHEMA,
): Document | SyntaxProblem {
  // Files joined with `cat` keep their byte order marks; three characters for three keep the offsets.
  const text = source.text.slice(start, end).replace(/^---(\r?\n)\ufeff/, '--- $1');
  const problem = (code: SyntaxProblem['code'], offset: number, cause: string, remedy: string): SyntaxProblem => {
    const at = start + Math.min(offset, Math.max(0, text.trimEnd().length - 1));
    return { code, at: { source, start: at, end: at + 1 }, cause, remedy, text };
  };
  const value = loadTemplate(source, text, schema);

  const space = text.search(NO_BREAK_SPACE) < 0 ? -1 : text.search(STRUCTURAL_NO_BREAK_SPACE);
  if (space >= 0 && spacesMatter(value, loadFirst(source.name, text.replace(NO_BREAK_SPACE, ' '), schema))) {
    return problem(
      'no-break-space',
      space,
      'a no-break space stands where YAML needs a plain space',
      'Replace it with a plain space.',
    );
  }
  const marker = text.search(/\r---(\s|$)/);
  if (marker >= 0)
    return problem(
      'carriage-return',
      marker,
      'its lines end in a bare carriage return, so kubectl sees only one document',
      'Save it with LF or CRLF line ends.',
    );
  if (!(value instanceof YAMLException)) {
    if (!text.includes('{{') || !hasKey(value, MAPPING_KEY)) return { source, value, start, end };
    return problem('syntax', text.indexOf('{{'), 'a mapping stands where a key must be', 'Quote the text in braces.');
  }
  const fence = text.search(/^```/m);
  if (fence >= 0) return problem('code-fence', fence, 'a Markdown code fence was copied with it', 'Remove that line.');

  // Some errors, such as an unreadable character, carry no mark.
  const position = (value.mark as typeof value.mark | undefined)?.position ?? 0;
  const lineEnd = text.indexOf('\n', position);
  const tab = text.slice(0, lineEnd < 0 ? undefined : lineEnd).search(/(?<=^ *)\t.*\r?(\n.*\r?)?$(?![^])/m);
  if (tab >= 0) return problem('tab', tab, 'a tab is used for indentation', 'Indent with spaces.');
  if (/^metadata:\s*\n[a-z]/m.test(text)) {
    return problem(
      'lost-indentation',
      position,
      'the text has lost its indentation',
      'Copy it again from its raw source.',
    );
  }
  return problem('syntax', position, withoutQuotation(value.reason), 'Correct the YAML at or just above this place.');
}

/** js-yaml quotes an alias or a tag that it does not know, and that is often an unquoted password. */
function withoutQuotation(reason: string): string {
  if (reason.startsWith('unidentified alias'))
    return 'a value that starts with * is an alias, and no anchor has its name';
  return /\btag\b/.test(reason) ? 'a value that starts with ! has a tag, and this one cannot be read' : reason;
}

function spacesMatter(written: unknown, meant: unknown): boolean {
  if (meant instanceof YAMLException) return false;
  if (written instanceof YAMLException) return true;
  const skeleton = (value: unknown) => toJson(value ?? null).replace(/\\n|\s/g, '');
  return !isEqual(skeleton(written), skeleton(meant));
}

/** Whether a file that a program reads whole is a template, so that what the program will read is not known. */
export const isTemplate = (source: Source): boolean => parse(source).problems.some(isTemplateProblem);
