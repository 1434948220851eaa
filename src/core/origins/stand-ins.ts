// Lets a chart render that calls the named templates of a dependency which is absent. Each call gives a placeholder, and
// only where its result is merely printed: no branch is ever taken on a value that was made up.
import { Field } from '../documents/field.js';
import { objectsIn } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { actionsIn, callsIn, type TemplateAction } from './go-template.js';

/** Every stand-in starts so. With the two underscores at its end, the rules take it for a placeholder. */
export const STAND_IN = '__include_';
/** Stands for any number of entries of a mapping. It is a valid label, and the same in a selector and in a pod. */
const ENTRIES = `x${STAND_IN}entries__x`;
const PRINTS_ONLY = /^(include|template|printf?|quote|squote|n?indent|trunc|trim\w*|dict|list|toYaml)$/;

const standInFor = (name: string) => `${STAND_IN}${name.replace(/\W/g, '_').slice(-30)}__`;

/** The functions that see the result of the first call in an action. Those among its own arguments do not. */
function functionsAround(code: string): string[] {
  let bare = code.replace(/"(?:\\.|[^"\\])*"|`[^`]*`/g, '""');
  for (let before = ''; before !== bare;) {
    before = bare;
    bare = bare.replace(/\((?![^()]*\binclude\b)[^()]*\)/g, '""');
  }
  return bare.match(/(?<![\w.$])[a-z]\w*/g) ?? [];
}

function isOnlyPrinted({ kind, code }: TemplateAction, branches: string): boolean {
  const variable = /^(\$\w+)\s*:?=/.exec(code)?.[1];
  if (variable ? new RegExp(`\\${variable}\\b`).test(branches) : kind !== 'output') return false;
  return functionsAround(code).every((name) => PRINTS_ONLY.test(name));
}

/** A template with stand-ins for the calls of what is not defined, and the definitions that those need. */
export function withStandIns(text: string, isDefined: (name: string) => boolean): string {
  const actions = actionsIn(text);
  const branches = actions.flatMap(({ kind, code }) => (kind === 'output' || kind === 'silent' ? [] : code)).join(' ');
  const definitions = new Set<string>();
  let [result, reached] = ['', 0];
  for (const action of actions) {
    const { start, end, code, kind } = action;
    const absent = callsIn(code).flatMap(([, name = '']) => (isDefined(name) ? [] : name));
    if (!absent.length || !isOnlyPrinted(action, branches)) continue;
    const isBlock = kind === 'output' && /\bn?indent\b/.test(code);
    let written = text.slice(start, end);
    for (const name of absent) {
      const standIn = isBlock ? ENTRIES : standInFor(name);
      definitions.add(`{{define "${standIn}"}}${isBlock ? `${standIn}: x` : standIn}{{end}}`);
      written = written.replace(`"${name}"`, `"${standIn}"`);
    }
    result += text.slice(reached, start) + written;
    reached = end;
  }
  return result + text.slice(reached) + [...definitions].join('');
}

/** Labels and annotations grant nothing and start nothing, so an object is of use although some of them are not known. */
const isHarmless = ({ path }: Field): boolean =>
  /(^|\.)metadata\.(labels|annotations)\.[^.]+$|^spec\.selector\.|\.labelSelector\.matchLabels\./.test(path.join('.'));

/** Names are only compared, and an image is not looked into. Anything else could decide what a workload or a role does. */
const isName = ({ key }: Field): boolean => /^(name|namespace|image|app)$|[a-z]Name$/.test(String(key));

/**
 * What helm printed, without the objects in which a stand-in hides something that matters. `apiVersionOf` gives that of
 * a built-in kind, since charts leave it to a library.
 */
export function withoutUnknownObjects(
  output: string,
  apiVersionOf: (kind: string) => string | undefined,
): { text: string; unknown: string[] } {
  const unknown: string[] = [];
  const documents = output.split(/^(?=---$)/m).map((written) => {
    if (!written.includes(STAND_IN)) return written;
    const apiVersion = apiVersionOf(/^kind: *["']?(\w+)/m.exec(written)?.[1] ?? '');
    const text = apiVersion
      ? written.replace(new RegExp(`^apiVersion:.*${STAND_IN}.*`, 'm'), `apiVersion: ${apiVersion}`)
      : written;
    const [object] = parse({ name: '', origin: 'generated', text }).documents.flatMap(objectsIn);
    const isKnown = (leaf: Field) =>
      isHarmless(leaf) || (!String(leaf.key).includes(STAND_IN) && (isName(leaf) || !leaf.text?.includes(STAND_IN)));
    if (object && Field.root(object.field.document).leaves.every(isKnown)) return text;
    unknown.push(/^# Source: (.+)/m.exec(written)?.[1] ?? '');
    return '';
  });
  return { text: documents.join(''), unknown };
}
