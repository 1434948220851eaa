// Fills in variables, as Flux does after a build and as envsubst does.
import { escapeRegExp } from 'es-toolkit/string';
import { Field } from '../documents/field.js';
import { spanOf } from '../documents/locate.js';
import { documentRanges, parse } from '../documents/parse.js';
import { hasMarkedPlaceholder } from '../documents/placeholders.js';
import type { Source } from '../documents/source.js';

/** Flux's variables. */
export interface FluxVariables {
  /** A variable whose value is secret has none here. */
  readonly values: Readonly<Record<string, string | null>>;
  /** There are no others, so a default applies to any other name. */
  readonly isComplete: boolean;
}

/** The project file's. */
export type Substitutions = Readonly<Record<string, string>>;

const BRACED = String.raw`(?<!\$)\$\{(?<name>[A-Za-z_]\w*)(?:(?<operator>:?[-=])(?<fallback>[^{}\n]*))?\}`;
const OPTED_OUT = /kustomize\.toolkit\.fluxcd\.io\/substitute["']?: *["']?disabled/;

/** A name of the project file also stands as `$NAME`, and by itself if it has the form of a placeholder. */
function patternFor(given: Substitutions): RegExp {
  const names = Object.keys(given).sort((a, b) => b.length - a.length);
  const bare = names.map((name) =>
    hasMarkedPlaceholder(name) ? `\\$?${escapeRegExp(name)}` : `\\$${escapeRegExp(name)}\\b`,
  );
  return new RegExp([BRACED, ...bare].join('|'), 'g');
}

const valueIn = <T>(values: Readonly<Record<string, T>>, name: string) =>
  Object.hasOwn(values, name) ? values[name] : undefined;

/** A variable of which no value is known stays as it is written, and is then taken for a placeholder. */
function filledIn(text: string, pattern: RegExp, given: Substitutions, variables?: FluxVariables): string {
  return text.replace(pattern, (written, name?: string, operator?: string, fallback?: string) => {
    if (name === undefined) return valueIn(given, written) ?? valueIn(given, written.slice(1)) ?? written;
    const ofFlux = variables && valueIn(variables.values, name);
    const value = ofFlux ?? valueIn(given, name);
    const isUnset = value === undefined ? variables?.isComplete && ofFlux !== null : !value && operator?.[0] === ':';
    return (isUnset ? fallback : undefined) ?? value ?? written;
  });
}

export function substitutedText({ text }: Source, given: Substitutions, variables?: FluxVariables): string {
  const pattern = patternFor(given);
  if (text.search(pattern) < 0) return text;
  return documentRanges(text)
    .map((range) => text.slice(...range))
    .map((document) => filledIn(document, pattern, given, OPTED_OUT.test(document) ? undefined : variables))
    .join('');
}

/** A source with another text, whose fields lead back to the same fields of the original. */
export function rewritten(original: Source, text: string): Source {
  const writtenAt: Source['writtenAt'] = ({ field }) => {
    const { source, start } = field.document;
    const [from = 0, to = 0] =
      documentRanges(original.text)[documentRanges(source.text).findIndex(([, end]) => start < end)] ?? [];
    const document = parse(original).documents.find((each) => each.start >= from && each.start < to);
    return document ? spanOf(Field.root(document).get(...field.path)) : { source: original, start: from, end: from };
  };
  return { ...original, origin: 'generated', text, writtenAt };
}
