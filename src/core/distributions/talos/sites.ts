// render --into a machine config, a patch or a talconfig, in the form that the user's files have.
import posix from 'path-browserify';
import { withSetting } from '../../config/presets.js';
import { CONFIG_HEADER } from '../../config/schema.js';
import { isWritten } from '../../documents/edit.js';
import { isList, type Field } from '../../documents/field.js';
import { SchedkitError } from '../../errors.js';
import { quoted } from '../../setup/argv.js';
import type { Survey } from '../distribution.js';
import type { Insertion, Plan, Site } from '../plan.js';
import { DOCUMENT_HEADER, schedulerPlaceIn } from './documents.js';
import { generated, isDisabled, isWorker, settingsOf } from './machine.js';
import { deletionsIn } from './merge.js';
import { completeConfig, DELETION, wantsDocument } from './options.js';
import { configBeside, launchOfFile, PATCH_FOLDER, surveyTalos, type TalosFile } from './survey.js';
import { addDocument, patchOf, settingEdits } from './wiring.js';

const holdsList = (field: Field): boolean =>
  field.items.length > 0 || field.entries.some(([, each]) => holdsList(each));

/** Whether a patch takes the node's config away before it gives its own. */
function replacesConfig({ roots }: TalosFile): boolean {
  const isOfConfig = ({ path }: Field) => /^(cluster\.scheduler(\.config)?|config|)$/.test(path.join('.'));
  const settings = roots.flatMap((root) => schedulerPlaceIn(root) ?? []);
  return roots.some(({ value }) => isList(value)) || settings.flatMap(deletionsIn).some(isOfConfig);
}

const RESTARTS = 'Talos restarts the scheduler by itself';

/**
 * A deletion would erase what other patches set, and talhelper would stop at it. Talos applies one from the main
 * document first, so there it can be added at the end of the file.
 */
function mayDelete(patch: TalosFile, files: readonly TalosFile[]): boolean {
  const isRival = (other: TalosFile) =>
    other.form === 'patch' && other.source !== patch.source && settingsOf(other.machine).get('config').exists;
  return !patch.machine.document && !PATCH_FOLDER.test(posix.dirname(patch.source.path ?? '')) && !files.some(isRival);
}

/** Makes a patch safe to apply twice, or else the step that applies it. */
function repeatable(patch: TalosFile, files: readonly TalosFile[], plan: Plan): Insertion {
  const { source, machine, at } = patch;
  const deletion = patchOf(DELETION, machine.document !== undefined);
  const isUnsafe = holdsList(plan.config) && !replacesConfig(patch);
  const deletes = isUnsafe && mayDelete(patch, files);
  if (isUnsafe)
    plan.notes.push(
      deletes
        ? `Talos appends lists, so ${source.name} now deletes the scheduler config that the node has, and can be applied again. Under talhelper, write $$patch for $patch.`
        : `Talos appends lists, so ${source.name} by itself is not safe to apply twice: that repeats its profiles and extenders. A deletion in it could erase what other patches set, so the step deletes the scheduler's config first; add any such patches to it.`,
    );
  if (isList(at.value))
    plan.notes.push(
      `${source.name} is a JSON patch: an add replaces all that the node has at its path, and one into a list is not safe to apply twice.`,
    );
  else if (settingsOf(machine).get('extraVolumes').items.length)
    plan.notes.push(
      `Talos appends the extraVolumes of ${source.name} to those that the node has, so leave out any that it has.`,
    );
  const patches = [...(isUnsafe && !deletes ? [JSON.stringify(deletion)] : []), `@${source.name}`];
  const flags = patches.map((each) => `--patch ${quoted(each)}`).join(' ');
  return {
    edits: deletes ? [{ op: 'add-objects', at, objects: [deletion] }] : [],
    steps: [`Patch each control plane node; ${RESTARTS}: talosctl --nodes NODE patch machineconfig ${flags}`],
  };
}

const stepsFor = ({ form, source }: TalosFile): string[] =>
  form === 'talconfig'
    ? [
        'Generate the machine configs again: talhelper genconfig',
        `Apply them to the control plane nodes; ${RESTARTS}. This prints the commands: talhelper gencommand apply`,
      ]
    : [`Apply it to its node; ${RESTARTS}: talosctl --nodes NODE apply-config --file ${quoted(source.name)}`];

function wire(file: TalosFile, files: readonly TalosFile[], plan: Plan): Insertion {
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
  const { edits: more, steps } =
    form === 'patch' ? repeatable(file, files, plan) : { edits: [], steps: stepsFor(file) };
  return { edits: [...edits, ...more], holdsConfig, steps };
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
      {
        launch: file.form === 'talconfig' ? { ...launch, at: file.at } : launch,
        wire: (plan) => wire(file, files, plan),
      },
    ];
  });
}
