// The files that Rancher or Cluster API writes on a machine that it manages.
import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { embeddedSource } from '../../documents/source.js';
import { normalPath, type FileView, type Lookup } from '../../setup/files.js';
import type { Problem } from '../../setup/launch.js';
import { keysOf } from '../../setup/volumes.js';
import type { Assumption } from '../../statement.js';
import type { Survey } from '../distribution.js';

export const AUTHORIZED = 'rke.cattle.io/object-authorized-for-clusters';

export interface MachineFile {
  readonly path: string;
  readonly read: () => Lookup;
  /** The ConfigMap or Secret that holds it, if the input has that. */
  readonly holder?: KubeObject;
  /** The hash that its content must have. */
  readonly hash?: Field;
}

/** A file that is a key of the ConfigMap or Secret which `reference` names under the key `configMap` or `secret`. */
export function fileFromObject(
  path: string,
  reference: Field,
  key: Field,
  owner: KubeObject,
  { inventory, namespace }: Survey,
): MachineFile {
  const [kind, name] = [reference.key === 'secret' ? 'Secret' : 'ConfigMap', reference.get('name').text ?? ''];
  const holder = inventory.find(kind, owner.namespace ?? namespace, name);
  const read = (): Lookup => {
    if (!holder)
      return { state: 'unknown', why: `the ${kind} ${name} is not in the input, in the cluster's namespace` };
    const keys = keysOf(holder.field);
    const held = keys.get(key.text ?? '');
    if (held) return { state: 'found', source: embeddedSource(held.field, held.base64) };
    if ([key.text, ...keys.keys()].some(hasPlaceholder)) return { state: 'unknown', why: 'its key is a placeholder' };
    const remedy = `Use one of its keys: ${[...keys.keys()].join(', ') || 'it has none'}.`;
    return { state: 'absent', at: key, why: `the ${kind} ${name} has no key ${key.text ?? ''}`, remedy };
  };
  return { path, read, holder };
}

const NOT_IN_IMAGE: Assumption = {
  kind: 'node',
  assumed: 'neither the machine image nor a command makes that file',
  settle: 'give --host-root',
};

/** `list` is the field that names the files. Only a machine that `isNew` is known to have no others. */
export function machineView(files: readonly MachineFile[], list: Field, isNew: boolean, { node }: Survey): FileView {
  return (written, kind) => {
    const path = normalPath(written);
    const file = files.findLast((each) => normalPath(each.path) === path);
    if (file) return { ...file.read(), nodePath: path };
    const lookup = node.read(path, kind, list.document.source);
    if (lookup.state !== 'unknown' || !isNew || files.some((each) => hasPlaceholder(each.path))) return lookup;
    const key = String(list.key);
    return {
      state: 'absent',
      why: `no entry of ${key} writes ${path} on the control plane machines`,
      remedy: `Add it to ${key}.`,
      assumes: [NOT_IN_IMAGE],
    };
  };
}

/** The files that an entry of Rancher's machineSelectorFiles writes. */
export const selectorFilesOf = (entry: Field, cluster: KubeObject, survey: Survey): MachineFile[] =>
  entry
    .get('fileSources')
    .items.flatMap((source) => [source.get('secret'), source.get('configMap')])
    .flatMap((reference) =>
      reference.get('items').items.map((item) => ({
        ...fileFromObject(item.get('path').text ?? '', reference, item.get('key'), cluster, survey),
        hash: item.get('hash'),
      })),
    );

/** Rancher reads an object only if its annotation lists the cluster, between commas and without spaces. */
export function unauthorized({ field, kind, name }: KubeObject, cluster: string): Problem[] {
  const at = field.get('metadata', 'annotations', AUTHORIZED);
  const names = at.nonEmpty?.split(',') ?? [];
  if (names.includes(cluster)) return [];
  const value = [...names.filter((each) => each.trim() !== cluster), cluster].join(',');
  return [
    {
      code: 'not-authorized',
      args: { kind, name, cluster },
      values: [cluster, at.text],
      severity: 'error',
      at: at.exists ? at : field.get('metadata', 'name'),
      message: `The ${kind} ${name} is not authorized for the cluster ${cluster}, so Rancher writes none of its files and does not configure the machines.`,
      remedy: `Annotate it with ${AUTHORIZED}: ${value}`,
      // Who may have a Secret is for its owner to say.
      edits: kind === 'ConfigMap' ? [{ op: 'set', at, value }] : undefined,
    },
  ];
}
