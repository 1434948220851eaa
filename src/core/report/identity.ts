// What makes a finding the same one in a later run. The baseline and the fingerprints both go by it.
import { omit } from 'es-toolkit/object';
import type { RaisedFault } from '../diagnosis/rule.js';
import { digestOf } from '../documents/digest.js';
import { Field } from '../documents/field.js';
import { fileOf, sourceOf, spanOf, type Place } from '../documents/locate.js';
import { describeObject, distinct } from '../documents/objects.js';
import { hasFile } from '../documents/source.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import type { Args } from '../statement.js';
import type { FindingIdentity } from './report.js';

/** Gives the path of a file or a folder in a form that does not depend on where the command runs. */
export type PathNamer = (path: string) => string;

/** The `file` of what was read from standard input or a pipe. */
export const PIPED = '-';

/** The args that hold paths from the working directory. */
const PATH_ARGS = ['folders', 'kustomization'];

/** The end of the name of a generated ConfigMap or Secret, which changes with each byte of its content. */
const KUSTOMIZE_HASH = /-[245-9bcdfghkmt]{10}\b/g;

/** The fields from the top of a file's document down to a place, through any string that holds a document. */
function fieldsTo(place: Place): Field[] {
  if (!(place instanceof Field)) return place.source.host ? fieldsTo(place.source.host.field) : [];
  const above = place.parent ?? sourceOf(place).host?.field;
  return [...(above ? fieldsTo(above) : []), place];
}

const isObject = (field: Field) =>
  field.get('metadata', 'name').exists || field.get('kind').text?.endsWith('List') === false;

/** An item of a list is known by its name, since its index changes when another is put before it. */
function stepTo(field: Field): string {
  if (typeof field.key === 'number') return `[${field.get('name').text ?? field.get('schedulerName').text ?? ''}]`;
  return field.key === undefined ? '' : `.${field.key}`;
}

function objectAndField(fields: readonly Field[]): Pick<FindingIdentity, 'object' | 'field'> {
  const owner = fields.find(isObject);
  const steps = fields.slice(owner ? fields.indexOf(owner) + 1 : 0).map(stepTo);
  const [name = '', namespace] = ['name', 'namespace'].map((key) => owner?.get('metadata', key).nonEmpty);
  return {
    object: owner && describeObject({ kind: owner.get('kind').text ?? '', name, namespace }).trim(),
    field: steps.join('').replace(/^\./, '') || undefined,
  };
}

function fileAt(place: Place, nameOf: PathNamer): string | undefined {
  const { source } = spanOf(place);
  if (source.origin === 'stdin') return PIPED;
  return hasFile(source) ? nameOf(source.origin === 'file' ? source.name : (source.path ?? source.name)) : undefined;
}

function placeOf({ at, setup, args }: RaisedFault, nameOf: PathNamer): Partial<FindingIdentity> {
  // A fault about several folders is shown at the first of them.
  if (!at || args.folders) return {};
  // One about a whole file is shown at any of its objects.
  if (args.file) return { file: fileAt(at, nameOf) };
  const fields = fieldsTo(at);
  // Which of a scheduler's roles, or which of two rivals, shows a fault depends on the order of the documents.
  const isAtRbac = fields.find(isObject)?.get('apiVersion').text?.startsWith(RBAC_GROUP);
  if (setup && (isAtRbac === true || args.rival)) return { file: fileAt(setup.launch.at, nameOf) };
  return { file: fileAt(at, nameOf), ...objectAndField(fields) };
}

/** The args that say what is wrong. What may have been meant, and who suffers from a role, change with other objects. */
function ownArgs({ args: { rival, ...args }, setup }: RaisedFault): Args {
  const own = omit(args, ['file', 'meant', ...(args.role === undefined ? [] : ['user'])]);
  return typeof rival === 'string' ? { ...own, rivals: [rival, setup?.launch.name ?? ''] } : own;
}

function steadyArgs(args: Args, steady: (text: string, key: string) => string): FindingIdentity['args'] {
  const entries = Object.keys(args)
    .sort()
    .flatMap((key) => {
      const value = args[key];
      if (value === undefined) return [];
      const texts = typeof value === 'object' && distinct(value.map((text) => steady(text, key))).sort();
      return [[key, texts || steady(String(value), key)] as const];
    });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** It holds no position, no wording and no value of the input but the names that the finding's `args` have. */
export function findingIdentity(fault: RaisedFault, nameOf: PathNamer = (path) => path): FindingIdentity {
  const isBuilt = fault.at && fileOf(fault.at).renderer === 'kustomize';
  const steady = (text: string) => (isBuilt ? text.replace(KUSTOMIZE_HASH, '') : text).replace(/\[\d+\]/g, '[]');
  const { file, object, field } = placeOf(fault, nameOf);
  return {
    file,
    object: object && steady(object),
    rule: fault.rule.name,
    code: fault.code,
    field: field && steady(field),
    args: steadyArgs(ownArgs(fault), (text, key) => (PATH_ARGS.includes(key) ? nameOf(text) : steady(text))),
  };
}

export const fingerprintOf = (identity: FindingIdentity): string => digestOf(JSON.stringify(identity)).slice(0, 32);
