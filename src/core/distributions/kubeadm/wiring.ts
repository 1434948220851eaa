import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import { isList, type Field } from '../../documents/field.js';
import { editsToward } from '../../documents/toward.js';
import type { Wiring } from '../../setup/launch.js';

function flagEdits(extraArgs: Field, asList: boolean, name: string, value: string): Edit[] {
  if (!asList) return editsToward(extraArgs.get(name), value);
  const [first, ...repeats] = extraArgs.items.filter((item) => item.get('name').text === name);
  if (!first) return [{ op: 'append', at: extraArgs, value: { name, value } }];
  return [...editsToward(first.get('value'), value), ...repeats.map((at): Edit => ({ op: 'remove', at }))];
}

/** A name that no other volume has, since a volume replaces an earlier one of its name. */
function volumeName(extraVolumes: Field, mountPath: string): string {
  const words = posix
    .parse(mountPath)
    .name.toLowerCase()
    .match(/[a-z\d]+/g) ?? ['extra'];
  const stem = words.join('-').slice(0, 56).replace(/-$/, '');
  let name = stem;
  for (let count = 2; name === 'kubeconfig' || extraVolumes.named(name); count++) name = `${stem}-${count}`;
  return name;
}

/** `form` is that which the API version gives `extraArgs`, where that is known. */
export function wiringOf(scheduler: Field, form: 'map' | 'list' | undefined): Wiring {
  const [extraArgs, extraVolumes] = [scheduler.get('extraArgs'), scheduler.get('extraVolumes')];
  const asList = extraArgs.exists ? isList(extraArgs.value) : form === 'list';
  return {
    flag: (name, value) => ({
      summary: `Set ${name} in scheduler.extraArgs`,
      edits: flagEdits(extraArgs, asList, name, value),
    }),
    mount(hostPath, mountPath, pathType) {
      const value = { name: volumeName(extraVolumes, mountPath), hostPath, mountPath, readOnly: true, pathType };
      return {
        summary: `Add ${hostPath} to scheduler.extraVolumes`,
        edits: [{ op: 'append', at: extraVolumes, value }],
      };
    },
  };
}
