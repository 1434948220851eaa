import type { ConfigFault } from '../config/fault.js';
import type { Prediction } from '../diagnosis/failure.js';
import { configFaults, eachSetup, type Rule } from '../diagnosis/rule.js';
import { Field, formatPath } from '../documents/field.js';

/** The parts of a field's path that most paths have. */
const COMMON_KEYS = ['profiles', 'pluginconfig', 'plugins', 'args'];

/** The binary refuses the config. Where its words name a field, that must be the field at fault. */
function refusesConfig({ at, args }: ConfigFault): Prediction {
  const keysOf = (path: string) =>
    path
      .toLowerCase()
      .split(/[^a-z]+/)
      .filter((key) => key && !COMMON_KEYS.includes(key));
  const own = keysOf(at instanceof Field ? formatPath(at.path) : String(args.path ?? args.key ?? ''));
  return (failure) => {
    if (failure.kind === 'exited') return /plugin|profile|extender/i.test(failure.subject);
    if (failure.kind !== 'config-refused') return false;
    const named = [
      ...failure.subject.matchAll(
        /unknown field "([^"]+)"|([\w.[\]]+): (?:Invalid|Required|Unsupported|Duplicate) value/g,
      ),
    ];
    const keys = named.flatMap(([, unknown, invalid]) => keysOf(unknown ?? invalid ?? ''));
    return !keys.length || keys.some((key) => own.includes(key));
  };
}

export const configInvalid = {
  name: 'config-invalid',
  summary: 'The scheduler would refuse its config',
  about:
    "The config is decoded strictly, defaulted and validated as the release's binary does, with each in-tree plugin's args and the extenders. All faults are reported at once. What the binary accepts but is unlikely to be meant is a warning.",
  traits: { malformedInput: true },
  check: eachSetup(function* (setup) {
    if (setup.loaded?.partial)
      yield {
        code: 'old-config',
        what: `the fields of the config of ${setup.launch.name}`,
        why: 'versions before v1beta2 are not described',
      };
    for (const fault of configFaults(setup, 'content')) {
      // The extenders are left out of a config that a binary is asked to load.
      const disprovedByLoading =
        fault.code === 'unknown-field' && fault.at instanceof Field && !fault.at.path.includes('extenders');
      yield { ...fault, predicts: fault.severity === 'error' ? refusesConfig(fault) : undefined, disprovedByLoading };
    }
  }),
  signals: {
    'config-refused': ({ subject }) => ({
      message: `The config was refused, and the program exited: ${subject}`,
      remedy:
        'Correct that field. For a scheduler, schedkit check on the file shows every fault at once, with its line.',
    }),
  },
} satisfies Rule;
