// JSON merge patches (RFC 7386), and Kubernetes' strategic merge patches for a pod.
import { composedList } from '../../../documents/composed.js';
import { isList, isMapping, type Field } from '../../../documents/field.js';
import { own } from '../../../releases/release.js';
import { mappingAt, PatchRefusal } from '../../../documents/assembled.js';

/** Merges two values of a key in a way of its own. Nothing leaves them to the usual way. */
export type KeyMerger = (key: string, old: Field, patch: Field) => Field | undefined;

export function mergePatched(old: Field, patch: Field, mergeKey?: KeyMerger): Field {
  if (!isMapping(patch.value)) return patch;
  const entries = new Map(old.entries);
  for (const [key, child] of patch.entries) {
    const merged = mergeKey?.(key, old.get(key), child) ?? mergePatched(old.get(key), child, mergeKey);
    if (merged.exists) entries.set(key, merged);
    else entries.delete(key);
  }
  return mappingAt(patch, entries);
}

/** The lists of a pod whose items are paired, with the key that pairs them. Any other list is replaced. */
const MERGE_KEYS: Record<string, string> = {
  containers: 'name',
  initContainers: 'name',
  env: 'name',
  volumes: 'name',
  imagePullSecrets: 'name',
  volumeMounts: 'mountPath',
  volumeDevices: 'devicePath',
  ports: 'containerPort',
  hostAliases: 'ip',
  topologySpreadConstraints: 'topologyKey',
};

const isDirective = (key: string) => /^\$(patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key);

/** What is new loses its nulls and its directives. */
function added(patch: Field): Field {
  const isKept = (child: Field) => child.exists && !child.get('$patch').exists;
  if (isList(patch.value)) return composedList(patch, patch.items.filter(isKept).map(added));
  if (!isMapping(patch.value)) return patch;
  return mappingAt(
    patch,
    patch.entries.flatMap(([key, child]) => (isKept(child) && !isDirective(key) ? [[key, added(child)] as const] : [])),
  );
}

function directiveOf(patch: Field): string | undefined {
  const at = patch.get('$patch');
  if (at.exists && at.text !== 'delete' && at.text !== 'replace')
    throw new PatchRefusal(at, '$patch is neither delete nor replace', 'Remove it, or write one of those.');
  return at.text;
}

function mergedList(old: Field, patch: Field, key: string): Field {
  const idOf = (item: Field) => item.get(key).scalar;
  const plain = patch.items.filter((item) => directiveOf(item) === undefined);
  const isReplacing = (item: Field) => directiveOf(item) === 'replace';
  const isReplaced = patch.items.some(isReplacing);
  const nameless = [...patch.items, ...(isReplaced ? [] : old.items)].find(
    (item) => !isReplacing(item) && idOf(item) === undefined,
  );
  if (nameless)
    throw new PatchRefusal(nameless, `an item of ${String(patch.key)} has no ${key} to be merged by`, `Add ${key}.`);
  if (isReplaced) return composedList(patch, plain);
  const deleted = patch.items.filter(directiveOf).map(idOf);
  const kept = old.items.filter((item) => !deleted.includes(idOf(item)));
  const indexOf = (item: Field) => kept.findIndex((each) => idOf(each) === idOf(item));
  const patched = new Map<string | undefined, Field>();
  for (const item of plain) {
    const before = patched.get(idOf(item)) ?? kept[indexOf(item)];
    patched.set(idOf(item), before ? strategicPatched(before, item) : item);
  }
  // The patch's items keep its order. One that it does not name goes first only if it stood before a known one.
  const repeats = kept.filter((item, index) => indexOf(item) !== index);
  const untouched = kept.filter((item) => !patched.has(idOf(item)) && !repeats.includes(item));
  const items: Field[] = [];
  for (const item of patched.values()) {
    while (untouched[0] && indexOf(untouched[0]) < indexOf(item)) items.push(...untouched.splice(0, 1));
    items.push(item);
  }
  const withRepeats = (item: Field) => [item, ...repeats.filter((each) => idOf(each) === idOf(item))];
  return composedList(patch, [...items, ...untouched].flatMap(withRepeats));
}

export function strategicPatched(old: Field, patch: Field): Field {
  const directive = directiveOf(patch);
  const given = patch.entries.filter(([key]) => !isDirective(key));
  if (directive) return mappingAt(patch, directive === 'replace' ? given : []);
  const retained = patch.get('$retainKeys');
  const entries = new Map(old.entries.filter(([key]) => !retained.exists || retained.texts.includes(key)));
  for (const [key, child] of given) {
    const [before, mergeKey] = [old.get(key), own(MERGE_KEYS, key)];
    if (isMapping(before.value) && isMapping(child.value)) entries.set(key, strategicPatched(before, child));
    else if (mergeKey && isList(before.value) && isList(child.value))
      entries.set(key, mergedList(before, child, mergeKey));
    else if (child.exists && !child.get('$patch').exists) entries.set(key, added(child));
    else entries.delete(key);
  }
  return mappingAt(patch, entries);
}
