import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import { isList, type Field } from '../../documents/field.js';
import { freeName } from '../../documents/names.js';
import { shownArgument } from '../../documents/secrets/text.js';
import { editsToward } from '../../documents/toward.js';
import { rewriteArgument, type Argument } from '../../setup/argv.js';
import type { Wiring } from '../../setup/launch.js';
import { nameOfArgument } from '../arguments.js';
import { isKubeadmsOwn } from './manifest.js';

export function flagEdits(extraArgs: Field, asList: boolean, name: string, value: string): Edit[] {
  if (!asList) return editsToward(extraArgs.get(name), value);
  const [first, ...repeats] = extraArgs.items.filter((item) => item.get('name').text === name);
  if (!first) return [{ op: 'append', at: extraArgs, value: { name, value } }];
  return [...editsToward(first.get('value'), value), ...repeats.map((at): Edit => ({ op: 'remove', at }))];
}

/** A name that no other volume has, since a volume replaces an earlier one of its name. */
export function volumeName(scheduler: Field, mountPath: string): string {
  const extraVolumes = scheduler.get('extraVolumes');
  const words = posix
    .parse(mountPath)
    .name.toLowerCase()
    .match(/[a-z\d]+/g) ?? ['extra'];
  const stem = words.join('-').slice(0, 56).replace(/-$/, '');
  return freeName(stem, (name) => name === 'kubeconfig' || extraVolumes.named(name));
}

/** `form` is that which the API version gives `extraArgs`, where that is known. */
export function wiringOf(scheduler: Field, form: 'map' | 'list' | undefined): Wiring {
  const [extraArgs, extraVolumes] = [scheduler.get('extraArgs'), scheduler.get('extraVolumes')];
  const asList = extraArgs.exists ? isList(extraArgs.value) : form === 'list';
  return {
    flag: (name, value) => ({
      summary: `Set ${name} to ${shownArgument(value, `--${name}`)} in scheduler.extraArgs`,
      edits: flagEdits(extraArgs, asList, name, value),
    }),
    mount(hostPath, mountPath, pathType) {
      const value = { name: volumeName(scheduler, mountPath), hostPath, mountPath, readOnly: true, pathType };
      return {
        summary: `Add ${hostPath} to scheduler.extraVolumes`,
        edits: [{ op: 'append', at: extraVolumes, value }],
      };
    },
  };
}

/** A flag that a patch passes, or a command that it replaces, beats extraArgs. */
export function underPatches(wiring: Wiring, container: Field, args: readonly Argument[]): Wiring {
  const command = container.get('command');
  const ofPatches = [...command.items, ...container.get('args').items].filter((word) => !isKubeadmsOwn(word));
  return {
    ...wiring,
    flag(name, value) {
      const [text, summary] = [`--${name}=${value}`, `Pass --${name} in the patch that gives the scheduler's flags`];
      const word = args.findLast((each) => nameOfArgument(each) === name);
      if (word && ofPatches.some((at) => at === word.at)) {
        const edits = word.text.includes('=') ? rewriteArgument(word, word.text, text) : undefined;
        return { summary, edits: word.text === text ? [] : edits };
      }
      if (isKubeadmsOwn(command)) return wiring.flag(name, value);
      const isPlain = command.exists && args.every(({ entry }) => entry);
      return { summary, edits: isPlain ? [{ op: 'append', at: command, value: text }] : undefined };
    },
  };
}
