import { isWritten, type Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { editsToward } from '../../documents/toward.js';
import type { Wiring } from '../../setup/launch.js';
import { DOCUMENT_HEADER, SECTION } from './documents.js';
import { settingsOf, type Machine } from './machine.js';

/** Adds a patch with these settings of the scheduler, where none of the user's has a place for them. */
export type AddPatch = (settings: Readonly<Record<string, unknown>>) => Edit[];

export const patchOf = (settings: object, asDocument: boolean): object =>
  asDocument ? { ...DOCUMENT_HEADER, ...settings } : { cluster: { scheduler: settings } };

/** Adds to a JSON patch. */
export const addOperations =
  (patch: Field): AddPatch =>
  (settings) =>
    Object.entries(settings).map(([key, value]) => ({
      op: 'append',
      at: patch,
      value: { op: 'add', path: ['', ...SECTION, key].join('/'), value },
    }));

/** The edits that give one of the scheduler's settings a value, in the patch that has the last word on it. */
export function settingEdits(machine: Machine, add: AddPatch, [key, inner]: [string, string?], value: unknown): Edit[] {
  const outer = settingsOf(machine).get(key);
  const at = inner === undefined ? outer : outer.get(inner);
  return isWritten(at) ? editsToward(at, value) : add({ [key]: inner === undefined ? value : { [inner]: value } });
}

export function wiringOf(machine: Machine, add: AddPatch): Wiring {
  const where = (key: string) =>
    machine.document ? `${key} of the KubeSchedulerConfig document` : `cluster.scheduler.${key}`;
  const volumes = settingsOf(machine).get('extraVolumes');
  const mount: Wiring['mount'] = (hostPath, mountPath) => {
    const value = { hostPath, mountPath, readonly: true };
    return {
      summary: `Add ${hostPath} to ${where('extraVolumes')}`,
      edits: isWritten(volumes) ? [{ op: 'append', at: volumes, value }] : add({ extraVolumes: [value] }),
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
