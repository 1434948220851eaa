import { anyOf, symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import { didYouMean } from '../documents/suggest.js';
import { knownReleases, own } from '../releases/release.js';
import { rewriteArgument } from '../setup/argv.js';
import { gateSettings, removeFlag, type GateSetting } from '../setup/flags.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming } from '../statement.js';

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
    predicts: anyOf(symptom('gate', name), symptom('flag', 'feature-gates')),
    disprovedByLoading: true,
  };
}

function judgeUnknownGate(setting: GateSetting, { release, binary }: SchedulerSetup): Fault {
  const { name, on } = setting;
  const last = knownReleases().findLast(({ data, minor }) => minor < release.minor && own(data.gates, name));
  const remedy = last
    ? `Remove it: it was last in ${last.name}.`
    : `Remove it.${didYouMean(name, Object.keys(release.data.gates))}`;
  return {
    ...gateFault(setting, 'unknown-gate', `kube-scheduler ${release.name} has no feature gate ${name}`, remedy),
    // A custom build may add gates, but does not bring removed ones back.
    assumes: last || binary.build !== 'unknown' ? [] : assuming(binary, 'build'),
    fix: last && own(last.data.gates, name)?.default === on ? fixOf(remedy, removeGate(setting)) : undefined,
  };
}

function judgeGate(setting: GateSetting, alone: boolean, setup: SchedulerSetup): Fault | undefined {
  const { name, on } = setting;
  const { data, name: release } = setup.release;
  const [gate, refused] = [own(data.gates, name), own(data.gateEffects, name)?.refused];
  if (!gate) return judgeUnknownGate(setting, setup);
  if (on === gate.default) return undefined;
  if (gate.locked)
    return gateFault(setting, 'locked', `The gate ${name} is locked to ${gate.default} in ${release}`, 'Remove it.');
  if (refused && alone)
    return gateFault(
      setting,
      'not-alone',
      `The gate ${name} cannot be turned alone (${refused})`,
      'Turn the gates that go with it too.',
    );
  return undefined;
}

export const featureGate = {
  name: 'feature-gate',
  summary: 'A feature gate is unknown, locked or badly written',
  about:
    'A gate is locked when its feature is stable, and removed a few releases later; the scheduler exits on either. Gates change with every release, so where no release is stated, and on a custom image, an unknown gate is a warning.',
  check: eachSetup(function* (setup) {
    const { flags, release } = setup;
    const settings = gateSettings(flags);
    for (const setting of settings) {
      const { name, on, written } = setting;
      if (on === undefined) {
        const remedy = `Write ${name}=true or ${name}=false.`;
        yield {
          ...gateFault(setting, 'no-boolean', `${JSON.stringify(written)} gives its gate no boolean`, remedy),
          values: [written],
        };
      } else if (!release.exact || flags.get('emulated-version')) {
        yield {
          code: 'gates',
          what: 'the feature gates',
          why: `those of ${flags.text('emulated-version') ?? release.name} are not known`,
        };
      } else {
        const fault = judgeGate(setting, settings.length === 1, setup);
        if (fault) yield fault;
      }
    }
  }),
  signals: {
    gate: ({ subject }) => ({
      message: `The program refused a feature gate and exited: ${subject}.`,
      remedy: 'Remove it from --feature-gates.',
    }),
  },
} satisfies Rule;
