// A Go template as a program that prints lines, with the named templates that it calls written out.
import type { Source, Span } from '../documents/source.js';
import { variablesIn, type TemplateAction } from './go-template.js';
import { rowsOf, type TemplateRow } from './template-rows.js';

/** The keys below `.Values`, or `FILES` with the name of a file if the template spells one out. */
export type ValuePath = readonly string[];
export const FILES = '.Files';

export interface TemplateStep {
  /** A `line` prints one line, and a `block` any number. A `fork` may go on to the next step, and a `jump` may not. */
  readonly kind: 'line' | 'block' | 'separator' | 'fork' | 'jump';
  /** Where a fork or a jump leads. */
  target?: number;
  readonly at?: Span;
  readonly pieces?: readonly string[];
  /** That of a line, or the least of a block. */
  readonly indent?: number;
  /** The values that it may print. */
  readonly values?: readonly ValuePath[];
  /** The values are against a condition around it. That only decides between steps that could print the same. */
  readonly isUnlikely?: boolean;
}

/** What a template draws on. */
export interface TemplateSurroundings {
  readonly bodyOf: (name: string) => Span | undefined;
  readonly valueAt: (path: ValuePath) => unknown;
}

interface OpenBlock {
  readonly kind: TemplateAction['kind'];
  readonly first: number;
  /** The step that leads past the present branch. */
  skip?: TemplateStep;
  readonly exits: TemplateStep[];
  /** What the dot stands for. */
  dot: readonly ValuePath[];
  isUnlikely: boolean;
  isTaken: boolean;
}

/** The action that has called the template at hand. */
interface TemplateCall extends Pick<TemplateStep, 'at' | 'values' | 'isUnlikely'> {
  readonly indent: number;
  readonly names: readonly string[];
}

const MAX_STEPS = 50_000;
const CONDITION = /^(?:else\s+)?(?:if|with|range)\s+(?:(not|eq|ne)\s+)?\$?\.Values\.([\w.]+)(?:\s+"([^"]*)")?$/;

const pathsIn = (code: string): ValuePath[] => [
  ...[...code.matchAll(/\.Values((?:\.\w+)*)((?: +"[^"]+")*)/g)].flatMap(({ 1: keys = '', 2: texts = '', index }) => {
    const indexes = /\bindex +[$\w]*$/.test(code.slice(0, index)) ? texts.split('"').filter((each) => each.trim()) : [];
    const path = [...keys.split('.').slice(1), ...indexes];
    return path.length ? [path] : [];
  }),
  ...[...code.matchAll(/\.Files\.(?:Get +"([^"]+)")?/g)].map(([, name]) => (name ? [FILES, name] : [FILES])),
];

/** Nothing, unless the condition is a plain test of one value. */
function holds(code: string, { valueAt }: TemplateSurroundings): boolean | undefined {
  const [, test, path, compared] = CONDITION.exec(code) ?? [];
  if (path === undefined) return undefined;
  const value = valueAt(path.split('.'));
  if (test === 'eq' || test === 'ne') return (value === compared) === (test === 'eq');
  return Boolean(typeof value === 'object' && value ? Object.keys(value).length : value) !== (test === 'not');
}

export function stepsOf(template: Source, surroundings: TemplateSurroundings): TemplateStep[] {
  const steps: TemplateStep[] = [];
  const add = (step: TemplateStep) => {
    steps.push(step);
    return step;
  };

  function compile({ source, start, end }: Span, call: TemplateCall): void {
    const open: OpenBlock[] = [];
    const variables = new Map<string, readonly ValuePath[]>();
    const valuesIn = (code: string): readonly ValuePath[] => {
      const named = [...pathsIn(code), ...variablesIn(code).flatMap((name) => variables.get(name) ?? [])];
      return named.length ? named.slice(0, 10) : (open.at(-1)?.dot ?? []);
    };

    function follow({ kind, code }: TemplateAction): void {
      const values = valuesIn(code);
      for (const name of variablesIn(/^[^=]*=/.exec(code)?.[0] ?? '')) variables.set(name, values);
      if (kind === 'silent') return;
      if (kind !== 'else' && kind !== 'end')
        open.push({ kind, first: steps.length, exits: [], dot: [], isUnlikely: false, isTaken: false });
      const block = kind === 'end' ? open.pop() : open.at(-1);
      if (!block) return;
      if (block.kind === 'range' && kind !== 'range') add({ kind: 'fork', target: block.first });
      if (kind === 'else') block.exits.push(add({ kind: 'jump' }));
      for (const step of [block.skip, ...(kind === 'end' ? block.exits : [])]) if (step) step.target = steps.length;
      if (kind === 'end') return;
      block.skip = code === 'else' ? undefined : add({ kind: kind === 'define' ? 'jump' : 'fork' });
      block.dot = /^(else\s+)?(with|range)\b/.test(code) ? values : (open.at(-2)?.dot ?? []);
      const truth = holds(code, surroundings);
      block.isUnlikely = block.isTaken || truth === false;
      block.isTaken ||= truth === true;
    }

    function print({ start: from, end: to, pieces, code, indent }: TemplateRow): void {
      const at = { source, start: from, end: to };
      const isUnlikely = call.isUnlikely === true || open.some((block) => block.isUnlikely);
      const hasText = pieces.some(Boolean);
      const values = valuesIn(code);
      const printed = code ? (values.length ? values : call.values) : [];
      if (/^---(\s|$)/.test(pieces[0] ?? '')) add({ kind: 'separator' });
      else if (hasText) add({ kind: 'line', at, pieces, indent: call.indent + indent, isUnlikely, values: printed });
      const added = /\bn?indent\s+(\d+)/.exec(code)?.[1];
      if (hasText && added === undefined) return;

      // A named template that prints whatever it is given says less than its call does.
      const origin = values.length || !call.values?.length ? { at, values } : call;
      const block = { at: origin.at, values: origin.values, indent: call.indent + Number(added ?? 0), isUnlikely };
      const name = /^(?:include|template)\s+"([^"]+)"/.exec(code)?.[1] ?? '';
      const body = call.names.includes(name) || steps.length > MAX_STEPS ? undefined : surroundings.bodyOf(name);
      add({ kind: 'block', ...block });
      if (!body) return;
      const past = add({ kind: 'fork' });
      compile(body, { ...block, names: [...call.names, name] });
      past.target = steps.length;
    }

    for (const row of rowsOf(source.text, start, end)) {
      row.before.forEach(follow);
      if (row.start >= 0 && !open.some(({ kind }) => kind === 'define')) print(row);
      row.after.forEach(follow);
    }
  }

  compile({ source: template, start: 0, end: template.text.length }, { indent: 0, names: [] });
  return steps;
}
