// Finds the machine configs, patches and talconfigs of the input, and works out which go together.
import posix from 'path-browserify';
import { isList, type Field } from '../../documents/field.js';
import { describePlace } from '../../documents/locate.js';
import { firstRoot, parse } from '../../documents/parse.js';
import type { Source } from '../../documents/source.js';
import { listedFew } from '../../documents/suggest.js';
import type { Launch } from '../../setup/launch.js';
import type { Assumption, Gap } from '../../statement.js';
import type { Survey } from '../distribution.js';
import { isMachineConfig, isTalconfig, isTalosDocument, isTalosFile, rootsOf, schedulerPlaceIn } from './documents.js';
import { launchOf } from './launch.js';
import { isDisabled, isWorker, UNKNOWN_MACHINE, type Machine } from './machine.js';
import { machineOf, withPatch } from './patch.js';
import { readTalconfig } from './talhelper.js';
import { addDocument, addOperation, type AddPatch } from './wiring.js';

/** One description of a control plane node in the user's files. */
export interface TalosFile {
  readonly form: 'talconfig' | 'machine-config' | 'patch';
  readonly source: Source;
  readonly roots: readonly Field[];
  /** What stands for it in its file. */
  readonly at: Field;
  readonly machine: Machine;
  readonly add: AddPatch;
  readonly name?: string;
}

/** Documents of Talos may also stand among API objects, or beside a broken one. */
function mayBeOne(source: Source, { inventory }: Survey): boolean {
  if (isTalosFile(source)) return true;
  const { documents } = parse(source);
  const hasSection = () => ['cluster', 'machine'].some((key) => firstRoot(source).get(key).exists);
  const hasDocument = () =>
    inventory.ofKind('KubeSchedulerConfig').some(({ field }) => field.document.source === source);
  return documents.length > 0 && (hasSection() || hasDocument());
}

/** The output of talosctl for several nodes has one machine config after another. */
function split(roots: readonly Field[]): Field[][] {
  const starts = roots.flatMap((root, index) => (isMachineConfig(root) ? [index] : [])).slice(1);
  return [0, ...starts].map((start, index) => roots.slice(start, starts[index]));
}

function filesOf(source: Source): TalosFile[] {
  return split(rootsOf(source).filter(isTalosDocument)).flatMap((roots): TalosFile[] => {
    const at = roots.at(-1);
    if (!at) return [];
    const form = roots.some(isMachineConfig) && !source.text.includes('$patch') ? 'machine-config' : 'patch';
    const machine = form === 'patch' ? withPatch(UNKNOWN_MACHINE, roots) : machineOf(roots);
    return [{ form, source, roots, at, machine, add: isList(at.value) ? addOperation(at) : addDocument(at, false) }];
  });
}

export function surveyTalos(survey: Survey): { files: TalosFile[]; gaps: Gap[] } {
  const sources = survey.sources.filter((source) => mayBeOne(source, survey));
  const talconfigs = sources
    .filter((source) => isTalconfig(firstRoot(source)))
    .map((source) => ({ source, ...readTalconfig(firstRoot(source), survey) }));
  const taken = new Set(talconfigs.flatMap(({ source, files }) => [source, ...files]));
  const generated = talconfigs.flatMap(({ source, groups }) =>
    groups.map(({ machine, add, nodes }): TalosFile => {
      const hostnames = groups.length > 1 ? nodes.map((node) => node.get('hostname')) : [];
      const [at = firstRoot(source).get('clusterName')] = hostnames;
      const name = hostnames.length
        ? `Talos control plane on ${listedFew(hostnames.map(({ text = '' }) => text))}`
        : undefined;
      return { form: 'talconfig', source, roots: [], at, machine, add, name };
    }),
  );
  return {
    files: [...generated, ...sources.filter((source) => !taken.has(source)).flatMap(filesOf)],
    gaps: talconfigs.flatMap(({ gaps }) => gaps),
  };
}

export function launchOfFile(file: TalosFile, survey: Survey, machine = file.machine): Launch {
  const launch = launchOf(machine, machine.at ?? file.at, file.add, survey);
  return { ...launch, name: file.name ?? launch.name };
}

/** A folder of patches, or one in it. */
export const PATCH_FOLDER = /\/(?:[\w-]+[-_])?patch(?:es)?(?:\/[^/]+)?$/;

/** A control plane's config in the patch's folder, in the one above a folder of patches, or in one below that. */
export function configBeside({ source: { path } }: TalosFile, files: readonly TalosFile[]): TalosFile | undefined {
  if (path === undefined) return undefined;
  const own = posix.dirname(path);
  const home = own.replace(PATCH_FOLDER, '');
  const configs = files.filter(({ form, machine }) => form === 'machine-config' && !isWorker(machine));
  const folderOf = ({ source }: TalosFile) => posix.dirname(source.path ?? '');
  return (
    configs.find((config) => folderOf(config) === own) ??
    configs.find((config) => folderOf(config) === home) ??
    configs.find((config) => posix.dirname(folderOf(config)) === home)
  );
}

/** Nothing says that a patch is for the machine config beside it, so it is also read alone. */
function launchOfPatch(patch: TalosFile, config: TalosFile | undefined, survey: Survey): Launch {
  const alone = launchOfFile(patch, survey);
  if (!config) return alone;
  const unless: Assumption = {
    kind: 'pairing',
    assumed: `${patch.source.name} is yet to be applied to ${config.source.name}`,
    settle: 'check only the patched machine config',
  };
  const { generation, ...together } = launchOfFile(patch, survey, withPatch(config.machine, patch.roots));
  return {
    ...together,
    wiring: alone.wiring,
    generation: generation && { ...generation, isPartial: true },
    alternatives: [{ unless, launch: alone }],
  };
}

export function recognise(survey: Survey): (Launch | Gap)[] {
  const { files, gaps } = surveyTalos(survey);
  const found = files.flatMap((file): (Launch | Gap)[] => {
    const { form, roots, machine } = file;
    if (form !== 'talconfig' && !roots.some(schedulerPlaceIn)) return [];
    const what = `the scheduler settings at ${describePlace(machine.at ?? file.at)}`;
    // A worker's config with the document is refused, which needs a launch to be reported.
    if (isWorker(machine) && !machine.document)
      return [{ code: 'talos-worker', what, why: 'a worker runs no scheduler' }];
    if (isDisabled(machine)) return [{ code: 'talos-disabled', what, why: 'the scheduler is turned off' }];
    return [form === 'patch' ? launchOfPatch(file, configBeside(file, files), survey) : launchOfFile(file, survey)];
  });
  return [...found, ...gaps];
}
