// The listings of can-i and who-can, in lines of a given width. Nothing is cut off.
import type { AccessPath, HeldRule, Holder } from '../commands/access.js';
import { describeObject, groupBy } from '../core/documents/objects.js';
import { printable } from '../core/report/printable.js';
import type { Location } from '../core/report/report.js';

const MIN_WIDTH = 40;
/** The length of the seven verbs that a controller usually has on its own resources. */
const USUAL_VERBS = 41;

/** A piece that is too long for any line, cut at its spaces, or else after a slash or a dot, or else anywhere. */
function cut(piece: string, room: number): string[] {
  if (piece.length <= room) return [piece];
  const parts = [/(?<= )/, /(?<=[/.:])/, /(?:)/u].map((at) => piece.split(at)).find(({ length }) => length > 1);
  return parts?.flatMap((part) => cut(part, room)) ?? [piece];
}

/** Pieces in as few lines as they fit. The first starts with `head`, and the others with `indent` spaces. */
function filled(head: string, pieces: readonly string[], indent: number, width: number): string[] {
  const lines: string[] = [];
  let line = head;
  for (const piece of pieces.flatMap((each) => cut(printable(each), width - indent))) {
    if (line.length + piece.trimEnd().length > width) {
      lines.push(line);
      line = ' '.repeat(indent);
    }
    line += piece;
  }
  return [...lines, line].map((each) => each.trimEnd());
}

const withCommas = (words: readonly string[]) =>
  words.map((word, index) => (index < words.length - 1 ? `${word},` : word));

const placeOf = ({ file, line, inFile }: Partial<Location>) =>
  file ? [`(${file}${line === undefined || inFile === false ? '' : `:${line}`})`] : [];

/** The way from a binding to a rule: on one line if it fits, and otherwise with a line for each step. */
function pathLines({ binding, role, rule }: AccessPath, margin: string, width: number): string[] {
  const isOwn = rule.role === role || role.startsWith('Role ');
  const steps = [
    [`${binding.name} `, ...placeOf(binding)],
    ...(isOwn ? [] : [[`→ ${role}`]]),
    [`→ ${isOwn ? role : rule.role} `, ...placeOf(rule)],
  ];
  const whole = printable(margin + steps.map((step) => step.join('').trimEnd()).join(' '));
  return whole.length <= width ? [whole] : steps.flatMap((step) => filled(margin, step, margin.length + 2, width));
}

function targetsOf({ resources, apiGroups, nonResourceURLs, resourceNames }: HeldRule): string[] {
  const qualified = resources.flatMap((each) =>
    apiGroups.map((group) => (group ? each.replace(/^[^/]*/, (type) => `${type}.${group}`) : each)),
  );
  const targets = withCommas([...qualified, ...nonResourceURLs]);
  if (!resourceNames.length) return targets;
  const [first = '', ...others] = withCommas(resourceNames.map((name) => name || '""'));
  return [...targets.slice(0, -1), `${targets.at(-1) ?? ''} `, `named ${first}`, ...others];
}

const longest = (texts: readonly string[]) => texts.reduce((most, { length }) => Math.max(most, length), 0);
const asText = (lines: readonly string[]) => lines.map((line) => `${line}\n`).join('');

/** The rules under the binding and the role that give them, each with its line in the role's file. */
export function formatRules(rules: readonly HeldRule[], columns: number): string {
  const width = Math.max(columns, MIN_WIDTH);
  const rows = rules.map((held) => {
    const { binding, role, rule } = held;
    const path = { binding, role, rule: { ...rule, line: undefined, column: undefined } };
    return { path, line: String(rule.line ?? ''), targets: targetsOf(held), verbs: withCommas(held.verbs) };
  });
  const lineWidth = longest(rows.map(({ line }) => line));
  const gutter = lineWidth ? Math.max(lineWidth, 'LINE'.length) + 2 : 2;
  const verbsAt = Math.min(
    gutter + longest(['RESOURCES', ...rows.map(({ targets }) => targets.join(''))]) + 2,
    Math.max(width / 2 - 1, width - Math.min(USUAL_VERBS, longest(rows.map(({ verbs }) => verbs.join(''))))) | 0,
  );
  const rowLines = ({ line, targets, verbs }: Omit<(typeof rows)[number], 'path'>) => {
    const left = filled(`${line}  `.padStart(gutter), targets, gutter + 2, width);
    const beside = (left.at(-1) ?? '').length + 2 <= verbsAt ? left.pop() : undefined;
    return [...left, ...filled((beside ?? '').padEnd(verbsAt), verbs, verbsAt, width)];
  };
  return asText([
    ...rowLines({ line: lineWidth ? 'LINE' : '', targets: ['RESOURCES'], verbs: ['VERBS'] }),
    ...[...groupBy(rows, ({ path }) => JSON.stringify(path)).values()].flatMap((same) => [
      '',
      ...same.slice(0, 1).flatMap(({ path }) => pathLines(path, '', width)),
      ...same.flatMap(rowLines),
    ]),
  ]);
}

/** Each subject, above the ways in which it has the right. */
export function formatHolders(holders: readonly Holder[], columns: number): string {
  const width = Math.max(columns, MIN_WIDTH);
  const bySubject = groupBy(holders, ({ subject }) => describeObject({ namespace: undefined, ...subject }));
  return asText(
    [...bySubject].flatMap(([subject, paths]) => [
      ...filled('', [subject], 4, width),
      ...paths.flatMap((path) => pathLines(path, '  ', width)),
    ]),
  );
}
