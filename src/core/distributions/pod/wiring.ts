import type { Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { freeName } from '../../documents/names.js';
import { editsToward } from '../../documents/toward.js';
import type { Argument } from '../../setup/argv.js';
import type { Wiring } from '../../setup/launch.js';
import { objectsInVolume } from '../../setup/volumes.js';

/** Sets a flag in a list of words. `args` are the scheduler's own among them. */
export function flagInList(list: Field, args: readonly Argument[], name: string, value: string): Edit[] | undefined {
  // Kubernetes would expand a $(NAME) in a path.
  const word = `--${name}=${value.replaceAll('$', '$$$$')}`;
  const index = args.findLastIndex(({ text }) => text === `--${name}` || text.startsWith(`--${name}=`));
  const [own, next] = [args[index], args[index + 1]];
  if (args.some(({ entry }) => !entry)) return undefined;
  if (!own?.entry) return [{ op: 'append', at: list, value: word }];
  const hasOwnValue = !own.text.includes('=') && next?.entry && !next.text.startsWith('-');
  return [...editsToward(own.entry, word), ...(hasOwnValue ? editsToward(next.entry, undefined) : [])];
}

/** Mounts a volume, which is added under a free name unless `existing` is one that holds the same. */
function mountEdits(mounts: Field, volumes: Field, mount: object, source: object, existing?: Field): Edit[] {
  const name = existing
    ? (existing.get('name').text ?? 'scheduler-config')
    : freeName('scheduler-config', (each) => volumes.named(each));
  const edits: Edit[] = [{ op: 'append', at: mounts, value: { name, ...mount, readOnly: true } }];
  return existing ? edits : [...edits, { op: 'append', at: volumes, value: { name, ...source } }];
}

export function keyMountEdits(mounts: Field, volumes: Field, name: string, key: string, mountPath: string): Edit[] {
  const existing = volumes.items.find((volume) =>
    objectsInVolume(volume).some(
      (each) => each.kind === 'ConfigMap' && each.name === name && !each.at.get('items').exists,
    ),
  );
  return mountEdits(mounts, volumes, { mountPath, subPath: key || undefined }, { configMap: { name } }, existing);
}

/** A static pod can mount no ConfigMap, and no other pod is sure to land on a node that has a file. */
export function podWiring(container: Field, spec: Field, args: readonly Argument[], isStatic: boolean): Wiring {
  const [mounts, volumes] = [container.get('volumeMounts'), spec.get('volumes')];
  const list = container.get(
    container.get('args').items.length || !container.get('command').exists ? 'args' : 'command',
  );
  const flag: Wiring['flag'] = (name, value) => ({
    summary: `Pass --${name} to the container`,
    edits: flagInList(list, args, name, value),
  });
  const mount: Wiring['mount'] = (path, mountPath, type) => {
    const existing = volumes.items.find((volume) => volume.get('hostPath', 'path').text === path);
    return {
      summary: `Mount the node's ${path} in the container`,
      edits: mountEdits(mounts, volumes, { mountPath }, { hostPath: { path, type } }, existing),
    };
  };
  const mountKey: Wiring['mountKey'] = (name, key, mountPath) => ({
    summary: `Mount the key ${key} of the ConfigMap ${name} at ${mountPath}`,
    edits: keyMountEdits(mounts, volumes, name, key, mountPath),
  });
  return isStatic ? { flag, mount } : { flag, mountKey };
}
