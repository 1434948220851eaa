// Applies the documents of one patch in turn, as Talos' configpatcher does.
import { withField } from '../../documents/composed.js';
import { formatPath, isList, type Field } from '../../documents/field.js';
import type { Problem } from '../../setup/launch.js';
import type { Assumption } from '../../statement.js';
import { isSchedulerDocument, schedulerPlaceIn, SECTION } from './documents.js';
import { withJsonPatch } from './json-patch.js';
import { generated, isBefore, refusal, UNKNOWN_MACHINE, withProblems, type Machine } from './machine.js';
import { afterDeletion, deletionsIn, directiveOf, merged, withoutDeletions } from './merge.js';
import { judgeKeys } from './schema.js';

const isInScheduler = (root: Field, { path }: Field) =>
  isSchedulerDocument(root) || SECTION.every((key, index) => path[index] === key);

/** What is wrong with a deletion whatever it is applied to. */
function judgeDeletion(deletion: Field): Problem | undefined {
  const at = directiveOf(deletion) ?? deletion;
  const { path, key, entries } = deletion;
  const index = path.findIndex((each) => typeof each === 'number');
  const whole = 'Delete the whole config in a document before this one, and write it again here.';
  if (index >= 0 && (index < path.length - 1 || path.includes('config')))
    return refusal('deletion-in-list', at, 'Talos cannot delete from this list, or from one of its items.', whole);
  if (typeof key === 'number' || !path.length || entries.length === 1) return undefined;
  const message = `Talos deletes ${formatPath(path)}, and drops the settings that stand beside $patch: delete.`;
  const remedy = 'Give the deletion a document of its own, before the one with the settings.';
  return { ...refusal('beside-deletion', at, message, remedy), severity: 'warning' };
}

function withDeletion(machine: Machine, root: Field, deletion: Field): Machine {
  const isDocument = isSchedulerDocument(root);
  if (deletion === root) return isDocument ? { ...machine, document: undefined } : machine;
  const problem = isInScheduler(root, deletion) ? judgeDeletion(deletion) : undefined;
  const judged = problem ? withProblems(machine, problem) : machine;
  // Talos passes over a deletion from a document that is not there.
  if (problem?.severity === 'error' || (isDocument && !machine.document)) return judged;
  const { main, document = main } = machine;
  const after = isDocument ? afterDeletion(document, deletion, SECTION) : afterDeletion(main, deletion, []);
  if (after) return { ...judged, [isDocument ? 'document' : 'main']: after };
  // Beside a KubeSchedulerConfig document, the fault is that the patch is of the other form.
  if (!machine.isWhole || !isInScheduler(root, deletion) || (!isDocument && machine.document)) return judged;
  const message = `Talos fails to delete ${formatPath(deletion.path)}, since the config that is patched does not have it.`;
  const remedy = 'Remove the deletion, or have an earlier patch set what it deletes.';
  return withProblems(judged, refusal('nothing-to-delete', directiveOf(deletion) ?? deletion, message, remedy));
}

const withDeletions = (machine: Machine, root: Field): Machine =>
  deletionsIn(root).reduce((each, deletion) => withDeletion(each, root, deletion), machine);

function withDocument(machine: Machine, root: Field): Machine {
  const isDocument = isSchedulerDocument(root);
  if (root.get('kind').exists && !isDocument) {
    const id = `${root.get('kind').text ?? ''}/${root.get('name').text ?? ''}`;
    const others = machine.others.filter((other) => other !== id);
    return { ...machine, others: directiveOf(root) ? others : [...others, id] };
  }
  const at = schedulerPlaceIn(root) ?? machine.at;
  const result = { ...(isDocument ? withDeletions(machine, root) : machine), at };
  const rest = withoutDeletions(root);
  if (!rest) return result;
  const problems = judgeKeys(isDocument ? rest : rest.get(...SECTION), isDocument, machine);
  const merging = { replacesArguments: !isBefore(machine, 13), problems };
  const changed = isDocument
    ? { document: merged(result.document ?? generated(undefined), rest, SECTION, merging) }
    : { main: merged(result.main, rest, [], merging) };
  return withProblems({ ...result, ...changed }, ...problems);
}

const BEFORE_1_14: Assumption = {
  kind: 'distribution',
  assumed: 'the patch is applied by a talosctl older than 1.14',
  settle: 'check the patched machine config',
};

/** Until 1.14 a patch may have one main document, not counting those that only delete. */
function judgeRepetition(machine: Machine, roots: readonly Field[]): Problem[] {
  const [, second] = roots.filter((root) => !root.get('kind').exists && withoutDeletions(root));
  if (!second || !roots.some(schedulerPlaceIn) || (machine.version && !isBefore(machine, 14))) return [];
  const message = 'Talos refuses a patch that has a second document with machine or cluster.';
  const remedy = 'Join the two, or make two patches of them.';
  return [{ ...refusal('two-documents', second, message, remedy), assumes: [BEFORE_1_14] }];
}

/** Talos does not write out what is empty, so a JSON patch that follows does not find it. */
function withoutEmptySettings(main: Field): Field {
  const isEmpty = ({ leaves, entries, items, text }: Field) =>
    text === '' || ![leaves, entries, items].some(({ length }) => length);
  const section = main.get(...SECTION);
  const paths = section.entries.flatMap(([key, { entries }]) =>
    key === 'resources' ? entries.map(([inner]) => [key, inner]) : [[key]],
  );
  return paths
    .filter((path) => isEmpty(section.get(...path)))
    .reduce((each, path) => withField(each, [...SECTION, ...path], undefined), main);
}

/** It also writes the values of these two as strings. */
function withTextValues(main: Field): Field {
  let result = main;
  for (const key of ['extraArgs', 'env'])
    for (const [name, at] of main.get(...SECTION, key).entries)
      if (at.scalar !== at.text) result = withField(result, [...SECTION, key, name], at.with(at.scalar));
  return result;
}

export function withPatch(machine: Machine, roots: readonly Field[]): Machine {
  const [first] = roots;
  if (first && isList(first.value)) return withJsonPatch(machine, first);
  // The deletions from the main document come first, wherever they stand.
  const start = roots.filter((root) => !root.get('kind').exists).reduce(withDeletions, machine);
  const result = roots.reduce(withDocument, withProblems(start, ...judgeRepetition(machine, roots)));
  return { ...result, main: withTextValues(withoutEmptySettings(result.main)) };
}

export const machineOf = (roots: readonly Field[], version?: Machine['version']): Machine => ({
  ...roots.reduce(withDocument, { ...UNKNOWN_MACHINE, version }),
  isWhole: true,
});
