import posix from 'path-browserify';
import type { Field } from '../documents/field.js';
import type { Inventory } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { embeddedSource } from '../documents/source.js';
import type { Assumption } from '../statement.js';
import { hostMount, type FileView, type Lookup, type Mount } from './files.js';

/** Where a pod's volumes come from. */
export interface VolumeSources {
  readonly inventory: Inventory;
  readonly namespace: string;
  readonly node: FileView;
}

/** The assumption that an object which the input lacks is not in the cluster either. */
export const absentFromCluster = (what: string): Assumption => ({
  kind: 'cluster-objects',
  assumed: `the cluster has no ${what} either`,
  settle: 'add it to the input, or use --live',
});

/** The keys of a ConfigMap or Secret, each with its field and whether that is base64. */
export function keysOf(object: Field): Map<string, { field: Field; base64: boolean }> {
  const holders: Record<string, boolean> =
    object.get('kind').text === 'Secret' ? { data: true, stringData: false } : { binaryData: true, data: false };
  return new Map(
    Object.entries(holders).flatMap(([holder, base64]) =>
      object.get(holder).entries.map(([key, field]) => [key, { field, base64 }] as const),
    ),
  );
}

/** The ConfigMaps and Secrets that a volume shows, with the part of the volume that names each. */
export function objectsInVolume(volume: Field): { kind: string; name: string; at: Field }[] {
  return [volume, ...volume.get('projected', 'sources').items].flatMap((holder) =>
    Object.entries({ configMap: 'ConfigMap', secret: 'Secret' }).flatMap(([key, kind]) => {
      const at = holder.get(key);
      return at.exists ? { kind, at, name: at.get('secretName').text ?? at.get('name').text ?? '' } : [];
    }),
  );
}

function readVolume(volume: Field, path: string, { inventory, namespace }: VolumeSources): Lookup {
  const projections = objectsInVolume(volume);
  const name = volume.get('name').text ?? '';
  if (volume.leaves.some(({ key, text }) => (key === 'key' || key === 'path') && hasPlaceholder(text)))
    return { state: 'unknown', why: `the volume ${name} has a placeholder` };
  if (!projections.length) return { state: 'unknown', why: `the volume ${name} is filled only when the pod runs` };
  const offered: string[] = [];
  let unknown: Lookup | undefined;
  for (const { kind, name: objectName, at } of projections) {
    const label = `${kind} ${objectName}`;
    const object = inventory.find(kind, namespace, objectName);
    const keys = object && keysOf(object.field);
    const items = at.get('items').items;
    const files = items.length
      ? items.map((item) => [posix.normalize(item.get('path').text ?? ''), item.get('key').text ?? ''] as const)
      : [...(keys?.keys() ?? [])].map((key) => [key, key] as const);
    offered.push(...files.map(([file]) => file));
    const key = files.find(([file]) => file === path)?.[1];
    if (!keys && (key !== undefined || !items.length)) {
      const elsewhere = inventory.named(kind, objectName)[0]?.namespace;
      const why = `the ${label} is not in the input${elsewhere ? ` for the namespace ${namespace}; the one of that name is in ${elsewhere}` : ''}`;
      const remedy = `Create the ${kind} in the pod's namespace.`;
      unknown = elsewhere
        ? { state: 'absent', at, why, remedy, assumes: [absentFromCluster(`${kind} ${namespace}/${objectName}`)] }
        : { state: 'unknown', why };
    }
    if (!keys || key === undefined) continue;
    const held = keys.get(key);
    const trail = [{ at, text: `mounted from the key ${key} of ${label}` }];
    if (held) return { state: 'found', source: embeddedSource(held.field, held.base64), trail };
    const remedy = `Use one of its keys: ${[...keys.keys()].join(', ') || 'it has none'}.`;
    return { state: 'absent', at: at.get('items'), why: `the ${label} has no key ${key}`, remedy };
  }
  const holds = `holds ${offered.join(', ') || 'no files'}`;
  if (offered.some(hasPlaceholder)) return { state: 'unknown', why: `a key of the volume ${name} is a placeholder` };
  return (
    unknown ?? {
      state: 'absent',
      instead: path ? undefined : 'a folder',
      why: path
        ? `the volume ${name} ${holds}, and no ${path}`
        : `the volume ${name} is mounted there as a folder that ${holds}`,
      remedy: path
        ? 'Make the file name and the key agree.'
        : 'Name the file inside that folder, or mount the one key with subPath.',
    }
  );
}

/** The mounts of a container. */
export function volumeMounts(mounts: Field, volumes: Field, sources: VolumeSources): Mount[] {
  return mounts.items.flatMap((at): Mount[] => {
    const [path, name, subPath = ''] = ['mountPath', 'name', 'subPath'].map((key) => at.get(key).nonEmpty);
    if (path === undefined) return [];
    const volume = volumes.named(name);
    const hostPath = volume?.get('hostPath');
    const hostFile = hostPath?.get('path').text;
    if (hostPath && hostFile && !at.get('subPathExpr').exists) {
      const type = subPath ? undefined : hostPath.get('type').text;
      return [hostMount(path, posix.join(hostFile, subPath), type, hostPath.get('path'), sources.node)];
    }
    const read = (relative: string): Lookup => {
      if (at.get('subPathExpr').exists) return { state: 'unknown', why: 'its mount uses subPathExpr' };
      if (volume) return readVolume(volume, posix.join(subPath, relative).replace(/^\.$/, ''), sources);
      return {
        state: 'absent',
        at,
        why: `its mount names the volume ${name ?? ''}, which is not defined`,
        remedy: 'Define the volume.',
      };
    };
    return [{ path, at, read }];
  });
}
