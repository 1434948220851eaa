// Which objects of helm's output can be checked although they hold stand-ins.
import { Field } from '../documents/field.js';
import { objectsOfFile } from '../documents/objects.js';
import { STAND_IN, UNKNOWN_LINES } from './stand-ins.js';

/** Stands for any number of labels. It is a valid one, and the same in a selector and in a pod. */
const LABELS = `${STAND_IN}labels`;

/** Labels and annotations grant nothing and start nothing, so an object is of use although some of them are not known. */
const isHarmless = ({ path }: Field): boolean =>
  /(^|\.)metadata\.(labels|annotations)\.|^spec\.selector\.|\.labelSelector\.matchLabels\./.test(path.join('.'));

/** Names are only compared, an image is not looked into, and the value of a flag or a variable may be a placeholder. */
const isOneValue = ({ key, parent, text = '' }: Field): boolean =>
  /^(name|namespace|image|app|value)$|[a-z]Name$/.test(String(key)) ||
  parent?.key === 'resourceNames' ||
  /^--[\w-]+=\S*$/.test(text);

const isKnown = (leaf: Field): boolean =>
  isHarmless(leaf) || (!String(leaf.key).includes(STAND_IN) && (isOneValue(leaf) || !leaf.text?.includes(STAND_IN)));

/** A document whose unknown lines are labels, or whole rules or subjects. Nothing, if they may be anything else. */
function withoutUnknownLines(text: string): string | undefined {
  const isRbac = /^kind: *["']?(Cluster)?Role/m.test(text);
  const lines: string[] = [];
  for (const line of text.split('\n')) {
    lines.push(line);
    if (line.trim() !== UNKNOWN_LINES) continue;
    const indent = line.search(/\S/);
    const above = lines.filter((each) => /^\s*[^\s#]/.test(each)).map((each) => each.trimEnd());
    // What is not indented at all may get its indentation from the named template that prints it.
    const parent = above.findLast((each) => (indent ? each.search(/\S/) < indent : each === above.at(-1))) ?? '';
    const labels = `${' '.repeat(indent || parent.search(/\S/) + 2)}${LABELS}: x`;
    if (/^ +(labels|annotations|matchLabels|selector):$/.test(parent)) {
      const isThere = lines.slice(lines.findLastIndex((each) => each.trimEnd() === parent)).includes(labels);
      lines.splice(-1, 1, isThere ? '' : labels);
    } else if (!isRbac || !(/^(rules|subjects):$/.test(parent) || (!indent && !parent.endsWith(':')))) return undefined;
  }
  return lines.join('\n');
}

/**
 * What helm printed, without the objects in which a stand-in hides something that matters, and the templates of those
 * that are not whole. `apiVersionOf` gives that of a built-in kind, since charts leave it to a library.
 */
export function withoutUnknownObjects(
  output: string,
  apiVersionOf: (kind: string) => string | undefined,
): { text: string; unknown: string[] } {
  const unknown: string[] = [];
  const documents = output.split(/^(?=---$)/m).map((written) => {
    if (!written.includes(STAND_IN)) return written;
    const apiVersion = apiVersionOf(/^kind: *["']?(\w+)/m.exec(written)?.[1] ?? '');
    const text = (withoutUnknownLines(written) ?? '').replace(new RegExp(`^apiVersion:.*${STAND_IN}.*`, 'm'), (line) =>
      apiVersion ? `apiVersion: ${apiVersion}` : line,
    );
    const [object] = objectsOfFile({ name: '', origin: 'generated', text });
    const isUsable =
      object?.apiVersion &&
      object.field.get('metadata', 'name').exists &&
      object.kind.endsWith('RoleBinding') === object.field.get('roleRef').exists &&
      Field.root(object.field.document).leaves.every(isKnown);
    if (!isUsable || text.includes(UNKNOWN_LINES)) unknown.push(/^# Source: (.+)/m.exec(written)?.[1] ?? '');
    return isUsable ? text : '';
  });
  return { text: documents.join(''), unknown };
}
