// What is wrong with a machine config once all its patches are applied.
import { configShape } from '../../config/schema.js';
import { composedList, withField } from '../../documents/composed.js';
import { isWritten } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { describePlace, fileOf, keyOfPlace } from '../../documents/locate.js';
import { distinct } from '../../documents/objects.js';
import type { ShapeFault } from '../../documents/shape.js';
import type { Problem } from '../../setup/launch.js';
import { DEFAULT_SCHEDULER } from '../../setup/setup.js';
import { SECTION, SWITCH } from './documents.js';
import { isBefore, isDisabled, isWorker, refusal, settingsOf, type Machine } from './machine.js';
import { judgeKeys } from './schema.js';

function judgeForm(machine: Machine): Problem[] {
  const { main, document, at } = machine;
  if (!document) return [];
  if (isBefore(machine, 14)) {
    const message = 'Talos has the KubeSchedulerConfig document only from 1.14 on.';
    return [refusal('document-too-new', document.get('kind'), message, 'Write its settings under cluster.scheduler.')];
  }
  if (isWorker(machine)) {
    const message = 'Talos refuses a KubeSchedulerConfig document in the config of a worker.';
    return [refusal('document-on-worker', document.get('kind'), message, 'Apply it only to control plane nodes.')];
  }
  const rivals = [SECTION, SWITCH].filter((path) => main.get(...path).exists);
  const problems = rivals.map((path) => {
    const rival = main.get(...path);
    const isLater = isWritten(rival) && (!at || fileOf(at) === fileOf(rival));
    const message = `Talos refuses ${formatPath(path)} beside a KubeSchedulerConfig document.`;
    const remedy = 'Keep one of the two. A config that is generated for Talos 1.14 or later has the document.';
    return refusal('two-sections', isLater ? rival : document.get('kind'), message, remedy);
  });
  if (problems.length || !machine.isWhole || isDisabled(machine) || document.get('image').nonEmpty) return problems;
  const message = 'Talos refuses a KubeSchedulerConfig document without an image.';
  return [refusal('no-image', document.get('kind'), message, 'Set image to that of kube-scheduler, with its tag.')];
}

function judgeResources(settings: Field): Problem[] {
  return ['requests', 'limits']
    .flatMap((key) => settings.get('resources', key).entries)
    .filter(([name]) => name !== 'cpu' && name !== 'memory')
    .map(([name, at]) => ({
      ...refusal('resource', at, `Talos refuses the resource ${name}: it takes only cpu and memory.`, 'Remove it.'),
      values: [name],
    }));
}

/** Everything for which Talos, or the tool that patches it, refuses a config. */
export function refusalsOf(machine: Machine): Problem[] {
  const settings = settingsOf(machine);
  const problems = [
    ...machine.problems,
    ...judgeKeys(settings, machine.document !== undefined, machine),
    ...judgeForm(machine),
    ...(machine.document && isDisabled(machine) ? [] : judgeResources(settings)),
  ];
  return distinct(problems, ({ code, at }) => `${code} ${keyOfPlace(at)}`);
}

const APPENDS = 'Talos appends the lists of a patch to those of the config';

const after = (earlier: Field, later: Field) =>
  keyOfPlace(earlier) === keyOfPlace(later) ? 'this patch is applied twice' : `${describePlace(earlier)} has it too`;

/** Talos names a volume after its mount path, and the kubelet refuses a pod with two of one name. */
export function judgeVolumes(settings: Field): Problem[] {
  const paths = settings.get('extraVolumes').items.map((volume) => volume.get('mountPath'));
  const nameOf = ({ text }: Field) => text?.replace(/[/_.]/g, '-').replace(/^-+|-+$/g, '');
  return paths.flatMap((at, index) => {
    const earlier = paths.slice(0, index).find((other) => at.exists && nameOf(other) === nameOf(at));
    if (!earlier) return [];
    const cause = earlier.parent?.parent === at.parent?.parent ? '' : ` ${APPENDS}, and ${after(earlier, at)}.`;
    const message = `Two volumes get the name ${nameOf(at) ?? ''}, so the kubelet refuses the scheduler's pod.${cause}`;
    return [{ ...refusal('repeated-volume', at, message, 'Keep one.'), values: [at.text] }];
  });
}

interface JudgedConfig {
  /** Without what the problems are about, so that each is reported once and with its cause. */
  readonly config: Field;
  readonly problems: readonly Problem[];
}

function withoutAppended(config: Field): JudgedConfig {
  const profiles = config.get('profiles');
  const { items } = profiles;
  const nameOf = (profile: Field) => profile.get('schedulerName').text ?? DEFAULT_SCHEDULER;
  const pairs = items.flatMap((earlier, index) => {
    const later = items
      .slice(index + 1)
      .find((each) => each.parent !== earlier.parent && nameOf(each) === nameOf(earlier));
    return later ? [{ earlier, later }] : [];
  });
  const problems = pairs.map(({ earlier, later }) => {
    const name = nameOf(later);
    const message = `The profile ${name} is there twice, so the scheduler exits: ${APPENDS}, and ${after(earlier, later)}.`;
    const remedy =
      'Keep it in one place, or start the patch with a document that deletes the config, as schedkit render talos does.';
    const problem = refusal('appended-profile', later, message, remedy);
    return { ...problem, args: { name }, values: [name], signal: 'config-refused' as const };
  });
  const kept = items.filter((item) => !pairs.some(({ earlier }) => earlier === item));
  return { config: pairs.length ? withField(config, ['profiles'], composedList(profiles, kept)) : config, problems };
}

/** Before 1.13.3 Talos decodes the config leniently and writes it again, so the scheduler never sees a stray field. */
function withoutUnknownFields(config: Field): JudgedConfig {
  const faults: ShapeFault[] = [];
  const plain = config.with(config.value);
  configShape.decode(plain, faults);
  const unknown = faults.flatMap((fault) =>
    fault.code === 'unknown-field' ? [{ fault, path: fault.at.path.slice(plain.path.length) }] : [],
  );
  return {
    config: unknown.reduce((each, { path }) => withField(each, path, undefined), config),
    problems: unknown.map(({ fault, path }) => ({
      ...fault,
      code: 'dropped-field',
      severity: 'warning',
      at: config.get(...path),
      message: `Talos drops the unknown field ${formatPath(path)}. From 1.13.3 on it passes it to the scheduler, which then exits.`,
    })),
  };
}

export function judgeConfig(machine: Machine): JudgedConfig {
  const appended = withoutAppended(settingsOf(machine).get('config'));
  if (!isBefore(machine, 13, 3)) return appended;
  const { config, problems } = withoutUnknownFields(appended.config);
  return { config, problems: [...appended.problems, ...problems] };
}
