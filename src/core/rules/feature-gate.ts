import { anyOf, symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import { distinct, groupBy } from '../documents/objects.js';
import { didYouMean, listed } from '../documents/suggest.js';
import { NOT_YET } from '../releases/data-format.js';
import { setsAStage } from '../releases/features.js';
import { knownReleases, laterRelease, own } from '../releases/release.js';
import { rewriteArgument } from '../setup/argv.js';
import { emulatedRelease } from '../setup/flag-values.js';
import { gateSettings, removeFlag, type GateSetting } from '../setup/flags.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming, type Gap } from '../statement.js';

function removeGate({ flag, written }: GateSetting) {
  const rest = (flag.value ?? '').split(',').filter((each) => each !== written);
  const word = flag.words.at(-1);
  return rest.length && word ? rewriteArgument(word, flag.value ?? '', rest.join(',')) : removeFlag(flag);
}

function gateFault({ name, flag }: GateSetting, code: string, fault: string, remedy: string): Fault {
  return {
    code,
    args: { gate: name },
    severity: 'error',
    at: flag.at,
    message: `${fault}, so the scheduler exits at start.`,
    remedy,
    values: [name],
    predicts: anyOf(symptom('gate', setsAStage(name) ? '' : name), symptom('flag', 'feature-gates')),
    disprovedByLoading: true,
  };
}

function judgeUnknownGate(setting: GateSetting, { release, binary }: SchedulerSetup): Fault {
  const { name, on } = setting;
  const last = knownReleases().findLast(({ data, minor }) => minor < release.minor && own(data.gates, name));
  const since = laterRelease(release, (data) => own(data.gates, name));
  const remedy = last
    ? `Remove it: it was last in ${last.name}.`
    : `Remove it${since ? `: it comes with Kubernetes ${since}.` : `.${didYouMean(name, Object.keys(release.data.gates))}`}`;
  return {
    ...gateFault(setting, 'unknown-gate', `kube-scheduler ${release.name} has no feature gate ${name}`, remedy),
    // A custom build may add gates, but does not bring removed ones back.
    assumes: [
      ...(last || binary.build !== 'unknown' ? [] : assuming(binary, 'build')),
      ...assuming(binary, 'release-facts'),
    ],
    fix: last && own(last.data.gates, name)?.default === on ? fixOf(remedy, removeGate(setting)) : undefined,
  };
}

/** From 1.31 a gate may name its component. All must then do so. */
function judgeComponent(
  setting: GateSetting,
  all: readonly GateSetting[],
  { release }: SchedulerSetup,
): Fault | undefined {
  const { component, written } = setting;
  const fault = (why: string) => ({
    ...gateFault(setting, 'component', `${JSON.stringify(written)} ${why}`, 'Remove the part up to the colon.'),
    values: [written],
  });
  if (component === undefined) return undefined;
  if (release.minor < 31) return fault(`names a component, which ${release.name} cannot read`);
  if (!['', 'kube'].includes(component)) return fault('names a component other than kube');
  return component && all.some((other) => !other.component)
    ? fault('names its component, and another gate does not')
    : undefined;
}

function judgeGate(setting: GateSetting, setup: SchedulerSetup): Fault | undefined {
  const { name, on } = setting;
  const { release, binary, flags } = setup;
  const [gate, actsAs] = [own(binary.features.gates, name), emulatedRelease(flags) ?? release.name];
  if (!gate) return judgeUnknownGate(setting, setup);
  if (gate.stage === NOT_YET)
    return gateFault(
      setting,
      'not-emulated',
      `The gate ${name} does not exist yet in the emulated ${actsAs}`,
      'Remove it.',
    );
  if (!gate.locked || on === gate.default) return undefined;
  return {
    ...gateFault(setting, 'locked', `The gate ${name} is locked to ${gate.default} in ${actsAs}`, 'Remove it.'),
    assumes: assuming(binary, 'release-facts'),
  };
}

/** One fault for each setting that leaves a gate on while one that it needs is off. */
function judgeNeeds(settings: readonly GateSetting[], { release, binary }: SchedulerSetup): Fault[] {
  const { isOn, gates } = binary.features;
  const turning = (gate: string) =>
    isOn(gate) === own(gates, gate)?.default
      ? undefined
      : (settings.findLast(({ name }) => name === gate) ?? settings.findLast(({ name }) => setsAStage(name)));
  const unmet = Object.entries(release.data.gateNeeds).flatMap(([gate, needs]) =>
    needs.flatMap((needed) => {
      const setting = isOn(gate) && isOn(needed) === false ? (turning(gate) ?? turning(needed)) : undefined;
      return setting ? { setting, gate, needed } : [];
    }),
  );
  return [...groupBy(unmet, ({ setting }) => setting)].map(([setting, pairs]) => {
    const [on, off] = [distinct(pairs.map(({ gate }) => gate)), distinct(pairs.map(({ needed }) => needed))];
    const others = setting.on ? off.map((name) => `${name}=true`) : on.map((name) => `${name}=false`);
    const fault = `${listed(on)} cannot be on while ${listed(off)} ${off.length > 1 ? 'are' : 'is'} off`;
    return {
      ...gateFault(setting, 'not-alone', fault, `Add ${others.join()}, or remove it.`),
      assumes: assuming(binary, 'release-facts'),
    };
  });
}

/** The settings that the binary looks at: of several for one gate the last, and before 1.31 the last in each flag. */
function inForce(settings: readonly GateSetting[], minor: number): GateSetting[] {
  const overrides = (later: GateSetting, earlier: GateSetting) =>
    later.name === earlier.name && (minor >= 31 || later.flag === earlier.flag);
  return settings.filter((setting, index) => !settings.slice(index + 1).some((later) => overrides(later, setting)));
}

function* judgeSettings(setup: SchedulerSetup): Generator<Fault | Gap> {
  const { flags, release } = setup;
  const all = gateSettings(flags);
  // From 1.31, white space between two commas is passed over.
  const settings = all.filter(({ name, written }) => release.minor < 31 || name || written.includes('='));
  for (const setting of all) yield* [judgeComponent(setting, all, setup) ?? []].flat();
  for (const setting of settings.filter(({ on }) => on === undefined)) {
    const { name, written } = setting;
    const remedy = `Write ${name}=true or ${name}=false.`;
    yield {
      ...gateFault(setting, 'no-boolean', `${JSON.stringify(written)} gives its gate no boolean`, remedy),
      values: [written],
    };
  }
  const valid = inForce(
    settings.filter(({ on }) => on !== undefined),
    release.minor,
  );
  const actsAs = flags.get('emulated-version')?.unresolved
    ? 'the emulated release'
    : (emulatedRelease(flags) ?? release.name);
  if (release.borrowed || (actsAs !== release.name && !own(release.data.emulatedGates, actsAs))) {
    if (valid.length) yield { code: 'gates', what: 'the feature gates', why: `those of ${actsAs} are not known` };
    return;
  }
  yield* valid.flatMap((setting) => judgeGate(setting, setup) ?? []);
  // A setting that the input does not show may be the one that is needed.
  if (!flags.isOpen('feature-gates')) yield* judgeNeeds(valid, setup);
}

export const featureGate = {
  name: 'feature-gate',
  summary: 'A feature gate is unknown, locked, badly written or lacks another',
  about:
    'A gate is locked when its feature is stable, and removed a few releases later; the scheduler exits on either. From 1.35 it also exits when a gate is on and one that it depends on is off. Under `--emulated-version`, the gates are those of that release. Gates change with every release, so where no release is stated, and on a custom image, an unknown gate is a warning.',
  check: eachSetup(judgeSettings),
  signals: {
    gate: ({ subject }) => ({
      message: `The program refused a feature gate and exited: ${subject}.`,
      remedy: 'Correct --feature-gates.',
    }),
  },
} satisfies Rule;
