import { anyOf, symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import { shownArgument } from '../documents/secrets/text.js';
import { didYouMean } from '../documents/suggest.js';
import { REMOVED_FLAGS } from '../releases/history.js';
import { laterRelease, own } from '../releases/release.js';
import { rewriteArgument } from '../setup/argv.js';
import { expectedOfType } from '../setup/flag-types.js';
import { remedyForValue } from '../setup/flag-values.js';
import { parseBoolean, removeFlag, type Flag, type Flags } from '../setup/flags.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming, type Gap } from '../statement.js';

function flagFault(code: string, { name, at }: Flag, message: string, remedy: string): Fault {
  return {
    code,
    args: { flag: name },
    severity: 'error',
    at,
    message,
    remedy,
    predicts: anyOf(symptom('flag', name), symptom('exited', name)),
  };
}

function judgeName(flag: Flag, { release, binary, launch }: SchedulerSetup): Fault[] {
  const { name, words } = flag;
  const removal = REMOVED_FLAGS.get(name);
  if (release.minor < (removal?.goneBy ?? 0)) return [];
  const since = laterRelease(release, (data) => own(data.flags, name) !== undefined);
  const remedy =
    removal?.instead ??
    (since
      ? `It comes with Kubernetes ${since}.`
      : didYouMean(name, Object.keys(release.data.flags), '--').trim() || 'Remove it.');
  const renamed = removal?.renamedTo && words[0] ? rewriteArgument(words[0], name, removal.renamedTo) : undefined;
  const message = `kube-scheduler ${release.name} ${removal ? 'no longer has the' : 'has no'} flag --${name}, so it exits at start.`;
  // A build under the name kube-scheduler may add flags, but does not bring removed ones back.
  const mayAddFlags = binary.build === 'unknown' ? assuming(binary, 'build') : [];
  return [
    {
      ...flagFault(removal ? 'removed' : 'unknown', flag, message, remedy),
      assumes: removal ? assuming(launch, 'program') : [...mayAddFlags, ...assuming(binary, 'release-facts')],
      values: [name],
      fix: fixOf(remedy, removal?.droppable ? removeFlag(flag) : renamed),
    },
  ];
}

/** `--version=v1.2.3` only changes the version that is reported. */
function makesItExit({ name, value = '' }: Flag): boolean {
  if (name === 'version') return value === 'raw' || parseBoolean(value) === true;
  return name === 'help' ? parseBoolean(value) === true : name === 'write-config-to' && value !== '';
}

/** The remedy, if the binary cannot parse this use of a flag, or refuses what all its uses come to. */
function remedyFor(flag: Flag, type: string, { flags, binary, port }: SchedulerSetup): string | undefined {
  const expectedOf = ({ name, value = '' }: Flag) =>
    name === 'version' && /^(raw$|v)/.test(value) ? undefined : expectedOfType(type, value);
  const expected = expectedOf(flag);
  if (expected) return `Write ${expected}.`;
  const uses = flags.all.filter(({ name }) => name === flag.name);
  const isSettled = flag === uses.at(-1) && uses.every((use) => !use.unresolved && !expectedOf(use));
  return isSettled ? remedyForValue(flag.name, flags, binary.features, port !== 0) : undefined;
}

function judgeFlag(flag: Flag, setup: SchedulerSetup): Fault[] {
  const { name, value } = flag;
  const type = own(setup.release.data.flags, name);
  if (type === undefined) return judgeName(flag, setup);
  if (value === undefined)
    return [
      flagFault('no-value', flag, `--${name} has no value, so the scheduler exits at start.`, `Write --${name}=VALUE.`),
    ];
  if (flag === setup.flags.get(name) && makesItExit(flag)) {
    const does = name === 'write-config-to' ? 'write that file' : `print its ${name}`;
    return [flagFault('exits', flag, `--${name} makes the scheduler ${does} and exit.`, 'Remove it.')];
  }
  const remedy = flag.unresolved ? undefined : remedyFor(flag, type, setup);
  if (!remedy) return [];
  const message = `--${name} is ${JSON.stringify(shownArgument(value))}, so the scheduler exits at start.`;
  const fault = flagFault('bad-value', flag, message, remedy);
  return [
    {
      ...fault,
      values: [value],
      assumes: assuming(setup.launch, 'program'),
      predicts: anyOf(fault.predicts, symptom('exited', value)),
    },
  ];
}

function judgeStray({ word, after }: Flags['strays'][number], { launch }: SchedulerSetup): Fault | Gap {
  const { at, unresolved } = word;
  // A word after a secret may be the rest of it.
  const text = shownArgument(word.text, after && `--${after.name}`);
  if (unresolved)
    return {
      code: 'placeholder',
      what: `the argument ${text} of ${launch.name}`,
      why: 'it holds a variable that the input does not set',
    };
  const meant =
    after?.words.length === 1 && parseBoolean(text) !== undefined
      ? `--${after.name}=${text}`
      : text.replace(/^[-\u2013\u2014]*/, '--');
  return {
    code: 'stray-word',
    args: { after: after?.name },
    severity: 'error',
    at,
    message: `${JSON.stringify(text)} is no flag, and kube-scheduler takes nothing else, so it exits at start.`,
    remedy:
      /^--[a-z][\w-]*(=|$)/.test(meant) && meant !== `--${text}`
        ? `Write ${meant}; where the distribution adds the dashes, leave them out.`
        : 'Remove it, or write it as --name=value.',
    assumes: assuming(launch, 'program'),
    values: text === word.text ? [text] : [],
    predicts: symptom('flag'),
  };
}

export const flagInvalid = {
  name: 'flag-invalid',
  summary: 'A flag is unknown, removed or badly written',
  about:
    "Names and value types are those of the release's own `--help`, and values are validated as the binary does, also against other flags and the gates. Each flag needs a list item of its own, and a switch takes its value only after `=`. An unknown flag on a custom image is a warning.",
  traits: { malformedInput: true },
  check: eachSetup(function* (setup) {
    const { flags } = setup;
    for (const { at, text } of flags.joined) {
      const message = `${JSON.stringify(shownArgument(text))} is one argument, and no shell splits it, so the scheduler exits at start.`;
      const remedy = 'Give each flag its own item, written as --name=value.';
      yield {
        code: 'joined',
        args: {},
        severity: 'error',
        at,
        message,
        remedy,
        assumes: assuming(setup.launch, 'program'),
        predicts: symptom('flag'),
      };
    }
    for (const stray of flags.strays) yield judgeStray(stray, setup);
    for (const flag of flags.all) {
      if (flag.byDistribution) continue;
      yield* judgeFlag(flag, setup);
      if (flag.unresolved && flag.name !== 'config')
        yield {
          code: 'placeholder',
          what: `the value of --${flag.name} of ${setup.launch.name}`,
          why: 'it holds a variable that the input does not set',
        };
    }
  }),
  signals: {
    flag: ({ subject }) => ({
      message: `The program refused its command line and exited: ${subject}`,
      remedy:
        REMOVED_FLAGS.get(/^unknown flag: --([\w-]+)$/.exec(subject)?.[1] ?? '')?.instead ??
        'Correct or remove that flag. Each needs its own item, written as --name=value.',
    }),
  },
} satisfies Rule;
