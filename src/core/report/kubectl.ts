// The commands that make a fix in a cluster. schedkit itself only reads.
import { isEqual } from 'es-toolkit/predicate';
import { toYamlDocuments } from '../documents/emit.js';
import { Field, isList, isMapping } from '../documents/field.js';
import { toJson } from '../documents/json-values.js';
import { describeObject, objectsOfFile, type KubeObject } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { secretsIn } from '../documents/secrets/ranges.js';
import type { Source } from '../documents/source.js';
import { quoted } from '../setup/argv.js';
import { unifiedDiff } from './diff.js';

/** The flags that chose the cluster, without which a command might reach another. */
export interface KubectlTarget {
  readonly kubeconfig?: string;
  readonly context?: string;
}

interface Operation {
  readonly op: 'add' | 'remove' | 'replace' | 'test';
  readonly path: string;
  readonly value?: unknown;
}

const pointerTo = ({ path }: Field) =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

function listPatch(before: Field, after: Field): Operation[] {
  const [from, to] = [before.items, after.items];
  if (from.length === to.length) return from.flatMap((item, index) => jsonPatch(item, after.get(index)));
  // A fix takes items out, and adds others at the end.
  let kept = 0;
  const removed = from.filter((item) => !(isEqual(item.value, to[kept]?.value) && ++kept));
  return [
    ...removed.reverse().map((item): Operation => ({ op: 'remove', path: pointerTo(item) })),
    ...to.slice(kept).map(({ value }): Operation => ({ op: 'add', path: `${pointerTo(after)}/-`, value })),
  ];
}

function jsonPatch(before: Field, after: Field): Operation[] {
  if (isEqual(before.value, after.value)) return [];
  if (isList(before.value) && isList(after.value)) return listPatch(before, after);
  if (isMapping(before.value) && isMapping(after.value))
    return Object.keys({ ...before.value, ...after.value }).flatMap((key) =>
      jsonPatch(before.get(key), after.get(key)),
    );
  if (after.value === undefined) return [{ op: 'remove', path: pointerTo(before) }];
  return [{ op: before.value === undefined ? 'add' : 'replace', path: pointerTo(after), value: after.value }];
}

const wouldLeak = (value: unknown) =>
  secretsIn([{ name: 'command', origin: 'generated', text: toYamlDocuments([value]) }]).length > 0;

const withInput = (command: string, objects: readonly unknown[]) =>
  `${command} -f - <<'END'\n${toYamlDocuments(objects)}END\n`;

const asComment = (text: string) => text.replace(/[^\n]+/g, '# $&');

/** Nothing, if a command would have to hold a secret. */
function changeCommand(kubectl: string, object: KubeObject, after: Field): string | undefined {
  const { field, kind, group, name, namespace } = object;
  if (!isEqual(field.get('roleRef').value, after.get('roleRef').value) && isMapping(after.value)) {
    // A roleRef cannot be changed in place.
    const [labels, annotations] = ['labels', 'annotations'].map((key) => after.get('metadata', key).value);
    const replacement = { ...after.value, metadata: { name, namespace, labels, annotations } };
    return wouldLeak(replacement) ? undefined : withInput(`${kubectl} replace --force`, [replacement]);
  }
  const changes = jsonPatch(field, after);
  if (!changes.length) return '';
  if (wouldLeak(changes)) return undefined;
  // The patch counts list items, so it must fail on an object that has changed since.
  const version = ['generation', 'resourceVersion']
    .map((key) => field.get('metadata', key))
    .find(({ exists }) => exists);
  const test: Operation[] = version ? [{ op: 'test', path: pointerTo(version), value: version.value }] : [];
  const target = [
    `${kind.toLowerCase()}${group && `.${group}`}/${name}`,
    ...(namespace ? [`--namespace=${namespace}`] : []),
  ];
  return `${kubectl} patch ${target.map(quoted).join(' ')} --type=json \\\n  --patch=${quoted(toJson([...test, ...changes]))}\n`;
}

/** Shell commands that turn an object of the cluster into its fixed form, and add the objects that follow it. */
export function commandsFor(before: Source, after: Source, { kubeconfig, context }: KubectlTarget = {}): string {
  const flags = Object.entries({ kubeconfig, context }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  const kubectl = ['kubectl', ...flags].map(quoted).join(' ');
  const [object] = objectsOfFile(before);
  const [fixed, ...added] = parse(after).documents;
  if (!object || !fixed) return '';
  const byHand = () =>
    asComment(
      `Make this change to ${describeObject(object)} with kubectl edit, since a command would hold a secret.\n${unifiedDiff(before, { ...after, text: after.text.slice(0, fixed.end) })}`,
    );
  const values = added.map(({ value }) => value);
  return (
    (changeCommand(kubectl, object, Field.root(fixed)) ?? byHand()) +
    (added.length ? withInput(`${kubectl} apply`, values) : '')
  );
}
