import { Field } from '../../documents/field.js';
import type { Problem } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import { booleanAt, SECTION, SWITCH } from './documents.js';

/** A value that a tool supplies. */
export const generated = (value: unknown): Field => Field.of(value, 'the generated machine config', 'built-in');

/** The config of one node, as far as the patches so far have made it. */
export interface Machine {
  /** The document with `machine` and `cluster`. */
  readonly main: Field;
  /** The KubeSchedulerConfig document. */
  readonly document?: Field;
  /** The kinds and names of the other documents. */
  readonly others: readonly string[];
  /** Nothing that is not in the input adds to it, so what it lacks is missing. */
  readonly isWhole: boolean;
  /** The version of Talos, where it is stated. */
  readonly version?: { readonly minor: number; readonly patch: number };
  /** The last place that said something of the scheduler. */
  readonly at?: Field;
  readonly problems: readonly Problem[];
  readonly gaps: readonly Gap[];
}

/** What a patch applies to when the input does not show that. */
export const UNKNOWN_MACHINE: Machine = { main: generated({}), others: [], isWhole: false, problems: [], gaps: [] };

export const settingsOf = ({ main, document }: Machine): Field => document ?? main.get(...SECTION);

export const isBefore = ({ version }: Machine, minor: number, patch = 0): boolean =>
  version !== undefined && (version.minor < minor || (version.minor === minor && version.patch < patch));

export const isWorker = ({ main }: Machine): boolean => /^(worker|join)$/.test(main.get('machine', 'type').text ?? '');

export const isDisabled = ({ main, document }: Machine): boolean =>
  document ? booleanAt(document.get('enabled')) === false : booleanAt(main.get(...SWITCH, 'disabled')) === true;

export const withProblems = (machine: Machine, ...problems: Problem[]): Machine => ({
  ...machine,
  problems: [...machine.problems, ...problems],
});

export const refusal = (code: string, at: Field, message: string, remedy: string): Problem => ({
  code,
  args: {},
  severity: 'error',
  at,
  message,
  remedy,
});
