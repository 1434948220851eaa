import { withSetting } from '../../config/presets.js';
import { isWritten, type Edit } from '../../documents/edit.js';
import type { Field, Key } from '../../documents/field.js';
import { editsToward } from '../../documents/toward.js';
import type { Wiring } from '../../setup/launch.js';
import { DOCUMENT_HEADER, SECTION } from './documents.js';
import { settingsOf, type Machine } from './machine.js';

/** Adds a patch that sets a path of the scheduler's settings, where none of the user's has a place for it. */
export type AddPatch = (path: readonly Key[], value: unknown) => Edit[];

export const patchOf = (settings: unknown, asDocument: boolean): object =>
  asDocument ? Object.assign({ ...DOCUMENT_HEADER }, settings) : { cluster: { scheduler: settings } };

export const addOperation =
  (patch: Field): AddPatch =>
  (path, value) => [
    { op: 'append', at: patch, value: { op: 'add', path: ['', ...SECTION, ...path].join('/'), value } },
  ];

export const addDocument =
  (last: Field, asDocument: boolean): AddPatch =>
  (path, value) => [
    { op: 'add-objects', at: last.get(...path), objects: [patchOf(withSetting({}, path, value), asDocument)] },
  ];

/** The edits that give one of the scheduler's settings a value, each in the patch that has the last word on it. */
export function settingEdits(machine: Machine, add: AddPatch, path: readonly Key[], value: unknown): Edit[] {
  const settings = settingsOf(machine);
  return editsToward(settings.get(...path), value).flatMap((edit) => {
    if (isWritten(edit.at)) return edit;
    if (edit.op !== 'set' && edit.op !== 'append') return [];
    const own = edit.at.path.slice(machine.document ? 0 : SECTION.length);
    if (edit.op === 'append') return add([...own, '-'], edit.value);
    // The last patch can also set what was generated.
    if (isWritten(settings) && own.length === 1) return { ...edit, at: settings.with({}).get(...own) };
    // A JSON patch creates no parents.
    const depth = own.findIndex((_, index) => !settings.get(...own.slice(0, index + 1)).exists) + 1 || own.length;
    return add(own.slice(0, depth), withSetting({}, own.slice(depth), edit.value));
  });
}

export function wiringOf(machine: Machine, add: AddPatch): Wiring {
  const where = (key: string) =>
    machine.document ? `${key} of the KubeSchedulerConfig document` : `cluster.scheduler.${key}`;
  const volumes = settingsOf(machine).get('extraVolumes');
  const mount: Wiring['mount'] = (hostPath, mountPath) => {
    const value = { hostPath, mountPath, readonly: true };
    return {
      summary: `Add ${hostPath} to ${where('extraVolumes')}`,
      edits: settingEdits(machine, add, ['extraVolumes'], [...volumes.items.map((each) => each.value), value]),
    };
  };
  return {
    flag: (name, value) => ({
      summary: `Set ${name} in ${where('extraArgs')}`,
      edits: settingEdits(machine, add, ['extraArgs', name], value),
    }),
    mount: machine.document ? undefined : mount,
  };
}
