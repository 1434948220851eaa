// Tells the files of Talos from others, and reads them as Talos does.
import { Type } from 'js-yaml';
import { configShape } from '../../config/schema.js';
import { Field, isList, isMapping } from '../../documents/field.js';
import { cached } from '../../documents/objects.js';
import { parse, parseYaml } from '../../documents/parse.js';
import { KUBERNETES_SCHEMA, resolveScalar, RETYPED_SCALAR } from '../../documents/scalars.js';
import type { Source } from '../../documents/source.js';
import { nearest } from '../../documents/suggest.js';

export const DOCUMENT_HEADER = { apiVersion: 'v1alpha1', kind: 'KubeSchedulerConfig' };
export const SECTION = ['cluster', 'scheduler'];
export const SWITCH = ['machine', 'controlPlane', 'scheduler'];
export const SECTION_KEYS = ['image', 'extraArgs', 'extraVolumes', 'env', 'resources', 'config'];
/** `sops` is what that tool adds to a file that it has encrypted. */
const ROOT_KEYS = ['version', 'debug', 'persist', 'machine', 'cluster', 'sops'];

/** Unlike Kubernetes, Talos takes these words for booleans only where it expects one. */
const [YES, NO] = [/^(y|yes|on)$/i, /^(n|no|off)$/i];
const SCHEMA = KUBERNETES_SCHEMA.extend({
  implicit: [
    new Type('!retyped', {
      kind: 'scalar',
      resolve: (text: string | null) => !YES.test(text ?? '') && !NO.test(text ?? '') && RETYPED_SCALAR.resolve(text),
      construct: (text: string | null) => resolveScalar(text ?? ''),
    }),
  ],
});

export function booleanAt({ value, text = '' }: Field): boolean | undefined {
  if (typeof value === 'boolean') return value;
  return YES.test(text) || (NO.test(text) ? false : undefined);
}

/** The roots of a patch or a machine config. `expand` fills in variables; places stay those of the written text. */
export function rootsOf(source: Source, expand = (text: string) => text): Field[] {
  return parse(source).documents.map((document) => {
    const text = expand(source.text.slice(document.start, document.end));
    const read = parseYaml({ ...source, text }, [0, text.length], SCHEMA);
    return Field.root('value' in read ? { ...document, value: read.value } : document);
  });
}

export const isSchedulerDocument = (root: Field): boolean =>
  root.get('kind').text === DOCUMENT_HEADER.kind && root.get('apiVersion').text === DOCUMENT_HEADER.apiVersion;

export const isMachineConfig = (root: Field): boolean =>
  root.get('version').text === 'v1alpha1' && root.get('machine', 'type').exists;

export const isJsonPatch = (root: Field): boolean =>
  root.items.length > 0 && root.items.every((item) => item.get('op').exists && item.get('path').exists);

/** A chart's values with a `cluster` key have other keys, above the section or in it. */
function isMainDocument(root: Field): boolean {
  if (root.get('version').text === 'v1alpha1' && root.get('machine').exists) return true;
  const section = root.get(...SECTION);
  const isMeant = (key: string) =>
    nearest(key, [...SECTION_KEYS, '$patch']) !== undefined || configShape.child?.(key) !== undefined;
  return (
    ['machine', 'cluster'].some((key) => isMapping(root.get(key).value)) &&
    root.entries.every(([key]) => ROOT_KEYS.includes(key)) &&
    !isMapping(section.get('image').value) &&
    (root.get('machine').exists ||
      /talos|patch/i.test(root.document.source.name) ||
      section.entries.every(([key]) => isMeant(key)))
  );
}

export function isTalosDocument(root: Field): boolean {
  if (isList(root.value))
    return isJsonPatch(root) && root.items.every((item) => /^\/(machine|cluster)\b/.test(item.get('path').text ?? ''));
  return (root.get('apiVersion').text === 'v1alpha1' && !root.get('metadata').exists) || isMainDocument(root);
}

/** The place at which a document says something of the scheduler. */
export function schedulerPlaceIn(root: Field): Field | undefined {
  if (isSchedulerDocument(root)) return root;
  const isAbout = (operation: Field) => {
    const path = operation.get('path').text ?? '';
    const holds = operation.get('value', 'scheduler').exists && /^\/(cluster|machine\/controlPlane)$/.test(path);
    return holds || /^\/(cluster|machine\/controlPlane)\/scheduler(\/|$)/.test(path);
  };
  if (isList(root.value)) return root.items.find(isAbout);
  return [root.get(...SECTION), root.get(...SWITCH)].find(({ exists }) => exists);
}

export const isTalconfig = (root: Field): boolean =>
  root.get('clusterName').exists &&
  !root.get('kind').exists &&
  ['endpoint', 'talosVersion'].some((key) => root.get(key).exists) &&
  ['nodes', 'controlPlane', 'patches'].some((key) => root.get(key).exists) &&
  (root.get('talosVersion').exists ||
    root.document.source.name.includes('talconfig') ||
    root.get('nodes', 0, 'ipAddress').exists);

/** The first word of a file that is worth parsing to see whether it is one of Talos' or talhelper's. */
const OPENING =
  /^[\s[{"-]*(?:version|debug|persist|machine|cluster|clusterName|(?:talos|kubernetes)Version|op|path|apiVersion"?: *"?v1alpha1|kind"?: *"?\w+Config)\b/;

function opensLikeOne({ text, name }: Source): boolean {
  return name.includes('talconfig') || OPENING.test(text.slice(0, 20_000).replace(/^[ \t]*#.*/gm, ''));
}

const known = new WeakMap<Source, boolean>();

/** Whether a file says something of a scheduler, and holds nothing but what Talos or talhelper reads. */
export function isTalosFile(source: Source): boolean {
  return cached(known, source, () => {
    if (!opensLikeOne(source) || !/cheduler|clusterName/.test(source.text)) return false;
    const { documents, problems } = parse(source);
    const roots = documents.map((document) => Field.root(document));
    if (problems.length || !roots.length) return false;
    if (roots.every(isTalconfig)) return true;
    return roots.every(isTalosDocument) && roots.some(schedulerPlaceIn);
  });
}
