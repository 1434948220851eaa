// Lets helm render around the actions that cannot be run: those that call a chart which is absent, and those that fail.
// Each is replaced as a whole, with all that depends on it, so no branch is ever taken on a value that was made up.
import { digestOf } from '../documents/digest.js';
import { actionsIn, callsIn, namedTemplatesIn, opensBlock, variablesIn, type TemplateAction } from './go-template.js';
import { rowsOf } from './template-rows.js';

/** Every stand-in starts so. The rules take it for a placeholder, and it is a valid name for any object. */
export const STAND_IN = 'unknown--';
/** Stands for any number of whole lines, at the indentation of the first. As a comment, it fits anywhere. */
export const UNKNOWN_LINES = `# ${STAND_IN}lines`;

/** Actions that print the same get the same stand-in, so a binding still finds its role. It quotes no value. */
function standInFor(code: string): string {
  const plain = code.replace(/^template\b/, 'include').replace(/\|\s*s?quote\b|[\s$.]/g, '');
  const name = callsIn(code)[0] ?? /\.Values\.([\w.]+)/.exec(code)?.[1] ?? '';
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return STAND_IN + [...words.slice(-2), digestOf(plain).slice(0, 4)].join('-').slice(-40);
}

/** An action that prints a stand-in for a range of a template. */
function printedFor(text: string, start: number, end: number): string {
  const written = text.slice(start, end);
  const from = text.lastIndexOf('\n', start) + 1;
  const rest = text.slice(from, start) + (/^.*/.exec(text.slice(end))?.[0] ?? '');
  const isInline = /\S/.test(rest.replace(/\{\{.*?\}\}/g, '')) && !/\}\}\s*\n|\bn?indent\b/.test(written);
  if (isInline) return `{{"${standInFor(written.replace(/^\{\{-?\s*|\s*-?\}\}$/g, ''))}"}}`;
  const row = rowsOf(text, from, end).find((each) => each.end > start && each.start >= 0);
  if (!row) return '';
  const added = row.start < start || !row.pieces.some(Boolean) ? /\bn?indent\s+(\d+)/.exec(row.code)?.[1] : undefined;
  const indent = added === undefined ? row.indent + (row.start < start ? 2 : 0) : Number(added);
  return `{{"${row.pieces[0]?.startsWith('---') ? '\\n---' : ''}\\n${' '.repeat(indent)}${UNKNOWN_LINES}\\n"}}`;
}

/** The `end` of the block that an action opens or continues. */
function closingOf(actions: readonly TemplateAction[], index: number): TemplateAction | undefined {
  let depth = 1;
  return actions.slice(index + 1).find((each) => !(depth += each.kind === 'end' ? -1 : Number(opensBlock(each))));
}

/** Every line keeps its number, since helm's messages name lines. */
function replaced(text: string, isUnknown: (code: string) => boolean): string {
  const actions = actionsIn(text);
  const unknownVariables = new Set<string>();
  let [result, reached] = ['', 0];
  for (const [index, action] of actions.entries()) {
    const { start, code, kind } = action;
    const [, assigned, operator] = /^(\$\w+)\s*(:?=)/.exec(code) ?? [];
    if (kind === 'define') unknownVariables.clear();
    if (start < reached && assigned && operator === '=') unknownVariables.add(assigned);
    if (start < reached || code.startsWith('/*')) continue;
    const used = variablesIn(code.replace(/^[^"`(]*=/, ''));
    if (!isUnknown(code) && !used.some((name) => unknownVariables.has(name))) continue;
    if (assigned) unknownVariables.add(assigned);
    const { end } = (kind === 'else' || opensBlock(action) ? closingOf(actions, index) : undefined) ?? action;
    const printed =
      kind === 'silent' ? (assigned ? `{{${assigned} ${operator} ""}}` : '') : printedFor(text, start, end);
    const written = text.slice(start, end);
    // The white space that the range trimmed is still trimmed, unless lines follow.
    const trims = written.endsWith('-}}') && !printed.includes(UNKNOWN_LINES);
    result += text.slice(reached, start) + `{{${written.startsWith('{{-') ? '- ' : ''}/**/}}`;
    result += kind === 'else' ? `{{else}}${printed}{{end}}` : printed;
    result += `{{/*${written.replace(/[^\n]/g, '')}*/${trims ? ' -' : ''}}}`;
    reached = end;
  }
  return result + text.slice(reached);
}

/**
 * The templates of a chart, with stand-ins for the actions that have a `failing` code, and with `lacksLibrary` also for
 * the calls of what none of them defines.
 */
export function withStandIns(texts: readonly string[], failing: ReadonlySet<string>, lacksLibrary: boolean): string[] {
  const named = texts.flatMap((text) =>
    namedTemplatesIn(text).map(({ name, opening, closing }) => ({
      name,
      body: text.slice(opening.end, closing.start),
    })),
  );
  const defined = new Set(named.map(({ name }) => name));
  const unusable = new Set<string>();
  // Each file is a template too, under its path.
  const isAbsent = (name: string) => lacksLibrary && !defined.has(name) && !name.includes('/templates/');
  const isUnknown = (code: string) =>
    failing.has(code) || callsIn(code).some((name) => unusable.has(name) || isAbsent(name));

  // A named template that prints objects or rules is of use in part. Any other gives one value, which is known or not.
  const ofValues = named
    .filter(({ body }) => !/^(kind|[ -]*verbs):/m.test(body))
    .map(({ name, body }) => ({
      name,
      codes: actionsIn(body).flatMap(({ code }) => (code.startsWith('/*') ? [] : code)),
    }));
  for (let before = -1; before < unusable.size;) {
    before = unusable.size;
    for (const { name, codes } of ofValues) if (codes.some(isUnknown)) unusable.add(name);
  }
  return texts.map((text) => replaced(text, isUnknown));
}
