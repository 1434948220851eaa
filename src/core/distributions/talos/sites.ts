// render --into a machine config, a patch or a talconfig, in the form that the user's files have.
import { withSetting } from '../../config/presets.js';
import { CONFIG_HEADER } from '../../config/schema.js';
import { isWritten } from '../../documents/edit.js';
import { isList, type Field } from '../../documents/field.js';
import { SchedkitError } from '../../errors.js';
import { quoted } from '../../setup/argv.js';
import type { Survey } from '../distribution.js';
import type { Insertion, Plan, Site } from '../plan.js';
import { DOCUMENT_HEADER, schedulerPlaceIn } from './documents.js';
import { generated } from './joined.js';
import { isDisabled, isWorker, settingsOf } from './machine.js';
import { deletionsIn } from './merge.js';
import { completeConfig, DELETION, wantsDocument } from './options.js';
import { configBeside, launchOfFile, surveyTalos, type TalosFile } from './survey.js';
import { addDocument, patchOf, settingEdits } from './wiring.js';

const holdsList = (field: Field): boolean =>
  field.items.length > 0 || field.entries.some(([, each]) => holdsList(each));

/** Whether a patch takes the node's config away before it gives its own. */
function replacesConfig({ roots }: TalosFile): boolean {
  const isOfConfig = ({ path }: Field) => /^(cluster\.scheduler(\.config)?|config|)$/.test(path.join('.'));
  const settings = roots.flatMap((root) => schedulerPlaceIn(root) ?? []);
  return roots.some(({ value }) => isList(value)) || settings.flatMap(deletionsIn).some(isOfConfig);
}

function stepsFor(file: TalosFile, plan: Plan): string[] {
  const { form, source, machine } = file;
  const restarts = 'Talos restarts the scheduler by itself';
  if (form === 'talconfig')
    return [
      'Generate the machine configs again: talhelper genconfig',
      `Apply them to the control plane nodes; ${restarts}. This prints the commands: talhelper gencommand apply`,
    ];
  if (form === 'machine-config')
    return [`Apply it to its node; ${restarts}: talosctl --nodes NODE apply-config --file ${quoted(source.name)}`];
  const patches = [`@${source.name}`];
  if (holdsList(plan.config) && !replacesConfig(file)) {
    patches.unshift(JSON.stringify(patchOf(DELETION, machine.document !== undefined)));
    plan.notes.push(
      `Talos appends lists, so ${source.name} by itself is not safe to apply twice: that repeats its profiles and extenders. It is given no deletion, which would also erase what your other patches set in the scheduler's config. The step deletes that config first; add those patches to it.`,
    );
  }
  if (isList(file.at.value))
    plan.notes.push(
      `${source.name} is a JSON patch: an add replaces all that the node has at its path, and one into a list is not safe to apply twice.`,
    );
  else if (settingsOf(machine).get('extraVolumes').items.length)
    plan.notes.push(
      `Talos appends the extraVolumes of ${source.name} to those that the node has, so leave out any that it has.`,
    );
  const flags = patches.map((patch) => `--patch ${quoted(patch)}`).join(' ');
  return [`Patch each control plane node; ${restarts}: talosctl --nodes NODE patch machineconfig ${flags}`];
}

function wire(file: TalosFile, plan: Plan): Insertion {
  const { form, source, roots, machine, add } = file;
  if (form === 'talconfig' && !machine.isWhole)
    throw new SchedkitError(
      'unreadable',
      `${source.name} lists a patch that was not read, and that may configure the scheduler. Give its folder as --into; schedkit check on that folder names the patch.`,
    );
  if (roots.some((root) => root.get('sops').exists))
    throw new SchedkitError(
      'unwritable',
      `${source.name} is encrypted with sops, and an edit would spoil its MAC; decrypt it first`,
    );
  if (wantsDocument(plan) && !machine.document)
    plan.notes.push(
      `--kind has no effect: ${source.name} is for cluster.scheduler, which Talos refuses beside that document.`,
    );
  completeConfig(plan);
  const { image } = plan.options;
  const edits = image === undefined ? [] : settingEdits(machine, add, ['image'], image);
  const holdsConfig = !isWritten(settingsOf(machine).get('config'));
  if (holdsConfig && plan.tuned) {
    const config = Object.keys(CONFIG_HEADER).reduce(
      (each, key) => withSetting(each, [key], undefined),
      plan.config.value,
    );
    edits.push(...settingEdits(machine, add, ['config'], config));
  }
  return { edits, holdsConfig, steps: stepsFor(file, plan) };
}

/** A patch without scheduler settings gets the form of the config beside it, or else that of its own documents. */
function inLikelyForm(patch: TalosFile, files: readonly TalosFile[]): TalosFile {
  const config = configBeside(patch, files);
  const asDocument = config
    ? config.machine.document !== undefined
    : patch.roots.some((root) => /^Kube(APIServer|ControllerManager|Proxy)Config$/.test(root.get('kind').text ?? ''));
  if (!asDocument || isList(patch.at.value)) return patch;
  return {
    ...patch,
    machine: { ...patch.machine, document: generated(DOCUMENT_HEADER) },
    add: addDocument(patch.at, true),
  };
}

export function sites(survey: Survey): Site[] {
  const { files } = surveyTalos(survey);
  const hasTalconfig = files.some(({ form }) => form === 'talconfig');
  return files.flatMap((found): Site[] => {
    const isBare = found.form === 'patch' && !found.roots.some(schedulerPlaceIn);
    if (isWorker(found.machine) || isDisabled(found.machine) || (isBare && hasTalconfig)) return [];
    const file = isBare ? inLikelyForm(found, files) : found;
    // The arguments keep the place of the last patch, so that either file can be named.
    const launch = launchOfFile(file, survey);
    return [
      { launch: file.form === 'talconfig' ? { ...launch, at: file.at } : launch, wire: (plan) => wire(file, plan) },
    ];
  });
}
