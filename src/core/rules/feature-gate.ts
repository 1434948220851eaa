import { isExact } from '../config/registry.js';
import { eachSetup, errorIf, fixOf, type Rule } from '../diagnosis/rule.js';
import { didYouMean } from '../documents/suggest.js';
import { knownReleases, own } from '../releases/release.js';
import { rewriteArgument } from '../setup/argv.js';
import { gateSettings, removeFlag, type GateSetting } from '../setup/flags.js';

function removeGate({ flag, written }: GateSetting) {
  const rest = (flag.value ?? '').split(',').filter((each) => each !== written);
  const word = flag.words.at(-1);
  return rest.length && word ? rewriteArgument(word, flag.value ?? '', rest.join(',')) : removeFlag(flag);
}

export const featureGate: Rule = {
  name: 'feature-gate',
  summary: 'A feature gate is unknown, locked or badly written',
  about:
    'A gate is locked when its feature is stable, and removed a few releases later; the scheduler exits on either. On a custom image, or a release without generated facts, an unknown gate is a warning.',
  check: eachSetup(function* ({ flags, release, binary }, { skip }) {
    const settings = gateSettings(flags);
    if (settings.length && (!release.exact || flags.get('emulated-version'))) {
      skip({
        what: 'the feature gates',
        why: `those of ${flags.text('emulated-version') ?? release.name} are not known`,
      });
      return;
    }
    for (const setting of settings) {
      const { name, on, written, flag } = setting;
      const gate = own(release.data.gates, name);
      const exits = (fault: string, remedy: string, certain = isExact(binary)) => ({
        severity: errorIf(certain),
        at: flag.at,
        message: `${fault}, so the scheduler exits at start.`,
        remedy,
      });
      const refused = own(release.data.gateEffects, name)?.refused;
      if (on === undefined)
        yield exits(
          `${JSON.stringify(written)} gives its gate no boolean`,
          `Write ${name}=true or ${name}=false.`,
          true,
        );
      else if (gate?.locked && on !== gate.default)
        yield exits(`The gate ${name} is locked to ${gate.default} in ${release.name}`, 'Remove it.');
      else if (refused && on !== gate?.default && settings.length === 1)
        yield exits(`The gate ${name} cannot be turned alone (${refused})`, 'Turn the gates that go with it too.');
      else if (!gate) {
        const last = knownReleases().findLast(({ data, minor }) => minor < release.minor && own(data.gates, name));
        const certain = isExact(binary) && (binary.build !== 'unknown' || last !== undefined);
        const remedy = last
          ? `Remove it: it was last in ${last.name}.`
          : `Remove it.${didYouMean(name, Object.keys(release.data.gates))}`;
        const settled = certain && last && own(last.data.gates, name)?.default === on;
        yield {
          ...exits(`kube-scheduler ${release.name} has no feature gate ${name}`, remedy, certain),
          fix: settled ? fixOf(remedy, removeGate(setting)) : undefined,
        };
      }
    }
  }),
  signals: {
    gate: ({ subject }) => ({
      severity: 'error',
      message: `The program refused a feature gate and exited: ${subject}.`,
      remedy: 'Remove it from --feature-gates.',
    }),
  },
};
