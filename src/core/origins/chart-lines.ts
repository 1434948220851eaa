// Where in a chart, or in its values, a part of helm's output was written.
import { isEqual } from 'es-toolkit/predicate';
import type { Document, Field } from '../documents/field.js';
import { spanOf, type GeneratedPlace } from '../documents/locate.js';
import { cached, distinct } from '../documents/objects.js';
import { firstRoot } from '../documents/parse.js';
import { embeddedSource, lineAndColumn, lineText, type Source, type Span } from '../documents/source.js';
import { stepsOfLines } from './alignment.js';
import { stepsOf, type TemplateStep, type TemplateSurroundings, type ValuePath } from './template-steps.js';

/** The lines that helm puts before a document. */
const HEADER = /^\s*---\r?\n(# Source: .*\n)?/;

const childrenOf = (field: Field): Field[] => [...field.items, ...field.entries.map(([, child]) => child)];

/** The nearest field at or below another that has the same value, and the same key if there is one that has. */
function equalIn(within: Field, wanted: Field): Field | undefined {
  for (let level = [within]; level.length; level = level.flatMap(childrenOf)) {
    const equal = level.filter(({ value }) => isEqual(value, wanted.value));
    if (equal.length) return equal.find(({ key }) => key === wanted.key) ?? equal[0];
  }
  return undefined;
}

/** The largest value around a field that the values have as it stands tells which of several equal texts it is. */
function sameIn(values: readonly Field[], field: Field, leastEntries = 0): Field | undefined {
  const around: Field[] = [];
  for (let each: Field | undefined = field; each; each = each.parent) if (each.exists) around.unshift(each);
  for (const each of around.filter(({ entries }) => entries.length >= leastEntries)) {
    for (const within of values) {
      const found = equalIn(within, each);
      if (found) return found.get(...each.pathTo(field));
    }
  }
  return undefined;
}

/** Values may hold YAML as a text, which a template prints or passes to `tpl`. */
const withRootsOfTexts = (value: Field): Field[] => [
  value,
  ...value.leaves.flatMap((leaf) => (leaf.text?.includes('\n') ? firstRoot(embeddedSource(leaf)) : [])),
];

/** The marked text within a line of a template, or the whole line if an action printed some of it. */
function narrowed(line: Span, { source, start, end }: Span): Span {
  const marked = source.text.slice(start, end).split('\n', 1)[0]?.trimEnd() ?? '';
  const written = line.source.text.slice(line.start, line.end);
  const before = lineText(source, lineAndColumn(source, start).line).slice(0, lineAndColumn(source, start).column - 1);
  const at = written.startsWith(before.trimStart() + marked) ? before.trimStart().length : written.indexOf(marked);
  return marked && at >= 0 ? { ...line, start: line.start + at, end: line.start + at + marked.length } : line;
}

/**
 * Whether a field on a line that a template has written out is the value that it puts there. A fault at a key may be
 * about the key itself, and one at an object's name is about the object.
 */
function isPutIn({ pieces = [] }: TemplateStep, { key, path, scalar = '' }: Field, value: Field): boolean {
  if (path[0] === 'metadata' || pieces.some((piece) => piece.split(/[\s,"'[\]{}]+/).includes(scalar || ' ')))
    return false;
  return typeof key === 'number' || key === value.key || /^(name|namespace|serviceAccountName)$/.test(key ?? '');
}

/** The steps between the separators around one. */
function stepsOfDocument(step: TemplateStep, steps: readonly TemplateStep[]): TemplateStep[] {
  const index = steps.indexOf(step);
  const end = steps.findIndex(({ kind }, at) => at > index && kind === 'separator');
  const start = steps.findLastIndex(({ kind }, at) => at < index && kind === 'separator');
  return steps.slice(start + 1, end < 0 ? undefined : end);
}

/** The lines of one template. `valuesAt` gives a value in each file that sets it, with the one that wins first. */
export class TemplateOrigins {
  private readonly steps: readonly TemplateStep[];
  private readonly aligned = new WeakMap<Document, (TemplateStep | undefined)[]>();

  constructor(
    private readonly template: Source,
    private readonly valuesAt: (path: ValuePath) => Field[],
    bodyOf: TemplateSurroundings['bodyOf'],
  ) {
    this.steps = stepsOf(template, { bodyOf, valueAt: (path) => valuesAt(path)[0]?.value });
  }

  spanOf({ span, field, inner = field }: GeneratedPlace): Span {
    const { source, start, end } = field.document;
    const steps = cached(this.aligned, field.document, () => {
      const text = source.text.slice(start, end).replace(HEADER, (header) => header.replace(/./g, ''));
      return stepsOfLines(text.split('\n'), this.steps);
    });
    const index = lineAndColumn(source, span.start).line - lineAndColumn(source, start).line;
    const step = steps[index] ?? steps.slice(0, index).findLast(Boolean) ?? steps.find(Boolean);
    if (!step?.at) return { source: this.template, start: 0, end: 0 };
    const value = this.valueOf(step, inner);
    const written = value && spanOf(value);
    return written?.source.origin === 'file' ? written : narrowed(step.at, span);
  }

  private valueOf(step: TemplateStep, field: Field): Field | undefined {
    if (step.kind === 'line' && !step.values?.length) return undefined;
    const printedBy = (steps: readonly TemplateStep[]) =>
      distinct(steps.flatMap(({ values = [] }) => values))
        .flatMap(this.valuesAt)
        .flatMap(withRootsOfTexts);
    const own = printedBy([step]);
    // Lines do not show where one block ends and the next starts, but a whole mapping that a block prints does.
    const blocks = stepsOfDocument(step, this.steps).filter(({ kind, isUnlikely }) => kind === 'block' && !isUnlikely);
    const ofBlock = sameIn(own, field, 2) ? undefined : sameIn(printedBy(blocks), field, 2);
    const value = sameIn(own, field);
    return ofBlock ?? (value && (step.kind === 'block' || isPutIn(step, field, value)) ? value : undefined);
  }
}
