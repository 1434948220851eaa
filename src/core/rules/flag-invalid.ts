import { eachSetup, errorIf, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import { didYouMean } from '../documents/suggest.js';
import { ADDED, REMOVED_FLAGS } from '../releases/history.js';
import { knownReleases, own } from '../releases/release.js';
import { rewriteArgument } from '../setup/argv.js';
import { expectedValue, parseBoolean, removeFlag, type Flag } from '../setup/flags.js';
import type { SchedulerSetup } from '../setup/setup.js';

function judgeName(flag: Flag, { release, binary, launch }: SchedulerSetup): Fault[] {
  const { name, at, words } = flag;
  const removal = REMOVED_FLAGS.get(name);
  if (release.minor >= (ADDED.flags.get(name) ?? Infinity) || release.minor < (removal?.goneBy ?? 0)) return [];
  // A build under the name kube-scheduler may add flags, but does not bring removed ones back.
  const faithful = launch.build !== 'unknown' || (removal !== undefined && !launch.renamed);
  const certain = faithful && !binary.releaseGuessed && (release.exact || removal !== undefined);
  const since =
    ADDED.flags.get(name) ??
    knownReleases().find(({ data, minor }) => minor > release.minor && own(data.flags, name) !== undefined)?.minor;
  const remedy =
    removal?.instead ??
    (since
      ? `It comes with Kubernetes 1.${since}.`
      : didYouMean(name, Object.keys(release.data.flags), '--').trim() || 'Remove it.');
  const renamed = removal?.renamedTo && words[0] ? rewriteArgument(words[0], name, removal.renamedTo) : undefined;
  const message = `kube-scheduler ${release.name} ${removal ? 'no longer has the' : 'has no'} flag --${name}, so it exits at start${certain ? '' : ', unless this build has it'}.`;
  return [
    {
      severity: errorIf(certain),
      at,
      message,
      remedy,
      fix: certain ? fixOf(remedy, removal?.droppable ? removeFlag(flag) : renamed) : undefined,
    },
  ];
}

function judgeFlag(flag: Flag, setup: SchedulerSetup): Fault[] {
  const { name, value, at } = flag;
  if (own(setup.release.data.flags, name) === undefined) return judgeName(flag, setup);
  if (value === undefined)
    return [
      {
        severity: 'error',
        at,
        message: `--${name} has no value, so the scheduler exits at start.`,
        remedy: `Write --${name}=VALUE.`,
      },
    ];
  if (name === 'write-config-to' && value)
    return [
      {
        severity: 'error',
        at,
        message: '--write-config-to makes the scheduler write that file and exit.',
        remedy: 'Remove it.',
      },
    ];
  // The TLS settings are read only when the server is set up.
  const expected =
    flag.unresolved || (setup.port === 0 && name.startsWith('tls-')) ? undefined : expectedValue(flag, setup.release);
  return expected
    ? [
        {
          severity: 'error',
          at,
          message: `--${name} is ${JSON.stringify(value)}, so the scheduler exits at start.`,
          remedy: `Write ${expected}.`,
        },
      ]
    : [];
}

export const flagInvalid: Rule = {
  name: 'flag-invalid',
  summary: 'A flag is unknown, removed or badly written',
  about:
    "Names and value types are those of the release's own `--help`. Each flag needs a list item of its own, and a switch takes its value only after `=`. An unknown flag on a custom image is a warning.",
  check: eachSetup(function* (setup, { skip }) {
    const { flags, launch } = setup;
    for (const { at, text } of flags.joined) {
      const message = `${JSON.stringify(text)} is one argument, and no shell splits it, so the scheduler exits at start.`;
      yield { severity: 'error', at, message, remedy: 'Give each flag its own item, written as --name=value.' };
    }
    for (const { word, after } of flags.strays) {
      if (word.unresolved) {
        skip({
          what: `the argument ${word.text} of ${launch.name}`,
          why: 'it holds a variable that the input does not set',
        });
        continue;
      }
      const meant =
        after?.words.length === 1 && parseBoolean(word.text) !== undefined
          ? `--${after.name}=${word.text}`
          : word.text.replace(/^[-\u2013\u2014]*/, '--');
      const remedy =
        /^--[a-z][\w-]*(=|$)/.test(meant) && meant !== `--${word.text}`
          ? `Write ${meant}; where the distribution adds the dashes, leave them out.`
          : 'Remove it, or write it as --name=value.';
      yield {
        severity: errorIf(!launch.renamed),
        at: word.at,
        message: `${JSON.stringify(word.text)} is no flag, and kube-scheduler takes nothing else, so it exits at start.`,
        remedy,
      };
    }
    for (const flag of flags.all) if (!flag.byDistribution) yield* judgeFlag(flag, setup);
  }),
  signals: {
    flag: ({ subject }) => ({
      severity: 'error',
      message: `The program refused its command line and exited: ${subject}`,
      remedy:
        REMOVED_FLAGS.get(/^unknown flag: --([\w-]+)$/.exec(subject)?.[1] ?? '')?.instead ??
        'Correct or remove that flag. Each needs its own item, written as --name=value.',
    }),
  },
};
