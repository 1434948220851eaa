// Which objects a kustomization's patches reach, and what they make of them.
import { orRefusal } from '../documents/assembled.js';
import { jsonPatched } from '../documents/json-patch.js';
import { composedList, composedMapping } from '../documents/composed.js';
import { Field, isList, isMapping } from '../documents/field.js';
import { parse } from '../documents/parse.js';
import { labelIn } from '../documents/selector.js';
import { embeddedSource } from '../documents/source.js';
import type { Layer } from './layer.js';

/** An object on its way through the kustomizations. Each of its fields is the one that the user wrote. */
export interface Traced {
  readonly field: Field;
  /** As it was before any patch. */
  readonly written: Field;
  /** What it has been called, and where it has been. A patch may use any of these. */
  readonly names: readonly string[];
  readonly namespaces: readonly string[];
  /** The kustomizations that it has passed, the last first. */
  readonly layers: readonly Layer[];
}

/** The lists whose items kustomize pairs, by its schema of the built-in kinds. Any other list is replaced. */
const MERGE_KEYS = [
  [/^(containers|initContainers|ephemeralContainers|env|volumes|imagePullSecrets|webhooks|secrets)$/, ['name']],
  [/^ports$/, ['containerPort', 'port']],
  [
    /^(volumeMounts|volumeDevices|hostAliases|topologySpreadConstraints)$/,
    ['mountPath', 'devicePath', 'ip', 'topologyKey'],
  ],
] as const;

const isDeleted = (patch: Field) => !patch.exists || patch.get('$patch').text === 'delete';

/** The patch's items come first. */
function mergedItems(old: Field, patch: Field, keys: readonly string[]): Field {
  const idOf = (item: Field) => keys.map((key) => item.get(key).scalar).find((id) => id !== undefined);
  const given = patch.items.filter((item) => idOf(item) !== undefined);
  if (given.length < patch.items.length) return composedList(patch, given);
  const untouched = new Map(old.items.map((item) => [idOf(item), item]));
  const items = given.flatMap((item) => {
    const before = untouched.get(idOf(item));
    untouched.delete(idOf(item));
    return isDeleted(item) ? [] : before ? merged(before, item, true) : item;
  });
  return composedList(old, [...items, ...untouched.values()]);
}

/** Unlike in kubeadm's merge, what a patch only repeats to find its way stays where it was first written. */
function merged(old: Field, patch: Field, hasSchema: boolean): Field {
  if (old.value === patch.value) return old;
  const keys = hasSchema ? MERGE_KEYS.find(([lists]) => lists.test(String(patch.key)))?.[1] : undefined;
  if (keys && isList(old.value) && isList(patch.value)) return mergedItems(old, patch, keys);
  if (!isMapping(old.value) || !isMapping(patch.value) || patch.get('$patch').text === 'replace') return patch;
  const entries = new Map(old.entries);
  for (const [key, child] of patch.entries) {
    if (isDeleted(child)) entries.delete(key);
    else entries.set(key, merged(old.get(key), child, hasSchema));
  }
  return composedMapping(old, [...entries]);
}

/** A target's fields are regular expressions. One that could take JavaScript for ever is taken as plain text. */
function matcherOf({ nonEmpty: pattern }: Field): (text: string) => boolean {
  if (pattern === undefined) return () => true;
  try {
    const expression = /\)[*+{]/.test(pattern) ? undefined : new RegExp(`^(?:${pattern})$`);
    return (text) => text === pattern || Boolean(expression?.test(text));
  } catch {
    return (text) => text === pattern;
  }
}

/** A selector in kubectl's form, such as `app in (a, b),tier!=web`. */
function isSelected({ text = '' }: Field, labels: Field): boolean {
  return (text.match(/(\([^)]*\)|[^,])+/g) ?? []).every((requirement) => {
    const [, absent, key = '', operator, values = ''] =
      /^\s*(!)?([\w./-]*)\s*(!=|==?|notin\b|in\b)?(.*)/s.exec(requirement) ?? [];
    const value = labelIn(labels.mapping, key);
    const isMet = value !== undefined && (!operator || values.split(/[\s,()]+/).includes(value));
    return isMet !== (absent !== undefined || operator === '!=' || operator === 'notin');
  });
}

export function targetTest(target: Field): (object: Traced) => boolean {
  const matcher = (key: string) => matcherOf(target.get(key));
  const [isKind, isName, isNamespace] = [matcher('kind'), matcher('name'), matcher('namespace')];
  const [isGroup, isVersion] = [matcher('group'), matcher('version')];
  return ({ field, names, namespaces }) => {
    const [version = '', group = ''] = (field.get('apiVersion').text ?? '').split('/').reverse();
    return (
      isKind(field.get('kind').text ?? '') &&
      isGroup(group) &&
      isVersion(version) &&
      names.some(isName) &&
      namespaces.some(isNamespace) &&
      isSelected(target.get('labelSelector'), field.get('metadata', 'labels')) &&
      isSelected(target.get('annotationSelector'), field.get('metadata', 'annotations'))
    );
  };
}

/** Without a target, a patch is for the object that it names. */
export function ownTargetOf(patch: Field): object {
  const [name, namespace] = ['name', 'namespace'].map((key) => patch.get('metadata', key).text);
  return { kind: patch.get('kind').text, name, namespace };
}

function applied(field: Field, patch: Field, renames: boolean): Field | undefined {
  if (isList(patch.value)) {
    // kustomize replaces a key that is absent, too.
    const result = orRefusal(() => jsonPatched(field, patch));
    return result instanceof Field ? result : field;
  }
  if (isDeleted(patch)) return undefined;
  const kept = (parent: Field, keys: RegExp) => parent.entries.filter(([key]) => !keys.test(key));
  const metadata = patch.get('metadata');
  const body = composedMapping(patch, [
    ...kept(patch, /^(apiVersion|kind)$/),
    ['metadata', composedMapping(metadata, kept(metadata, renames ? /^namespace$/ : /^name(space)?$/))],
  ]);
  return merged(field, body, /^([^.]*|.*\.k8s\.io\/.*)$/.test(field.get('apiVersion').text ?? ''));
}

/** The documents of a patch, which `entry` gives by `path` or in place, or is itself. */
export function patchesIn(entry: Field, { files }: Layer): Field[] {
  const given = [entry, ...['path', 'patch', 'jsonOp'].map((key) => entry.get(key))].find(({ nonEmpty }) => nonEmpty);
  const source = given && (files.get(given.text ?? '') ?? embeddedSource(given));
  return source ? parse(source).documents.map((document) => Field.root(document)) : [];
}

export function patched(objects: readonly Traced[], entry: Field, layer: Layer): readonly Traced[] {
  const renames = entry.get('options', 'allowNameChange').value === true;
  return patchesIn(entry, layer).reduce((before, patch) => {
    const target = entry.get('target');
    const isTarget = targetTest(target.exists ? target : patch.with(ownTargetOf(patch)));
    return before.flatMap((object) => {
      if (!isTarget(object)) return object;
      const field = applied(object.field, patch, renames);
      return field ? changedTo(object, field) : [];
    });
  }, objects);
}

export function changedTo(object: Traced, field: Field): Traced {
  const [name = '', namespace = 'default'] = ['name', 'namespace'].map((key) => field.get('metadata', key).scalar);
  return {
    ...object,
    field,
    names: [...new Set([name, ...object.names])],
    namespaces: [...new Set([namespace, ...object.namespaces])],
  };
}
