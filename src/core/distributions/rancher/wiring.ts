import type { Edit } from '../../documents/edit.js';
import { Field, formatPath } from '../../documents/field.js';
import { shownArgument } from '../../documents/secrets/text.js';
import type { Amendment, Wiring } from '../../setup/launch.js';
import { nameOfArgument } from '../arguments.js';
import { EXTRA_MOUNT, SCHEDULER_ARG, type ServerSettings } from './settings.js';

/** Adds an item to one of a server's list settings, in a launcher's own form. */
export type AddSetting = (name: string, item: string) => Amendment;

/** Adds an item to a field that is a list, a string that stands for one item, or absent. */
export function addedTo(at: Field, item: string): Amendment {
  const edit: Edit = at.nonEmpty
    ? { op: 'set', at, value: [at.nonEmpty, item] }
    : at.text === undefined
      ? { op: 'append', at, value: item }
      : { op: 'set', at, value: [item] };
  return { summary: `Add ${shownArgument(item)} to ${formatPath(at.path)}`, edits: [edit] };
}

export function serverWiring(settings: ServerSettings, add: AddSetting, hasMounts: boolean): Wiring {
  return {
    flag(name, value) {
      const item = `${name}=${value}`;
      const given = settings.list(SCHEDULER_ARG).filter((each) => nameOfArgument(each).replace(/[+-]$/, '') === name);
      if (!given.length) return add(SCHEDULER_ARG, item);
      const edits = given.flatMap(({ text, at }): Edit[] => {
        if (!(at instanceof Field) || !at.text?.endsWith(text)) return [];
        return [{ op: 'set', at, value: at.text.slice(0, -text.length) + (text.startsWith('--') ? '--' : '') + item }];
      });
      return {
        summary: `Change ${name} in ${SCHEDULER_ARG} to ${shownArgument(item)}`,
        edits: edits.length === given.length ? edits : undefined,
      };
    },
    // RKE2 finds the type itself, and drops `ro` if it is given one.
    mount: hasMounts ? (hostPath, mountPath) => add(EXTRA_MOUNT, `${hostPath}:${mountPath}:ro`) : undefined,
  };
}
