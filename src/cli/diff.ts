import { InvalidArgumentError, Option, type Command } from 'commander';
import { diff } from '../commands/diff.js';
import type { Comparison } from '../core/comparison/comparison.js';
import { DIFF_FORMATS, formatDiff, type DiffFormat } from '../core/comparison/format.js';
import { commaSeparated, sessionOptions, withExamples, withInputOptions, type InputFlags } from './options.js';
import { formatOption, print, styleOf } from './terminal.js';

interface DiffFlags extends InputFlags {
  readonly format: DiffFormat;
  readonly failOn?: readonly string[];
  readonly verbose?: boolean;
}

const SCHEDULER_GAPS = ['config', 'withheld'];

/** What cannot be read may be a gain of any sort. */
const mayHideGain = ({ notChecked }: Comparison) => notChecked.some((gap) => gap.mayHideGain);
const hasGain = (result: Comparison) => mayHideGain(result) || result.subjects.some(({ gained }) => gained.length);
const hasLoss = (result: Comparison) =>
  result.subjects.some(({ lost }) => lost.length) ||
  result.notChecked.some((gap) => gap.mayHideLoss ?? gap.mayHideGain);

const hasSchedulerChange = ({ schedulers, notChecked }: Comparison) =>
  schedulers.length > 0 || notChecked.some(({ code, side }) => side !== 'both' && SCHEDULER_GAPS.includes(code ?? ''));

const CONDITIONS: Readonly<Record<string, (result: Comparison) => boolean>> = {
  gain: hasGain,
  escalation: (result) =>
    mayHideGain(result) ||
    result.subjects.some(({ gained }) => gained.some((right) => right.escalation ?? right.unknownRole)),
  loss: hasLoss,
  change: (result) => hasGain(result) || hasLoss(result) || hasSchedulerChange(result),
  'not-checked': ({ notChecked }) => notChecked.length > 0,
};

function conditions(text: string, earlier?: string[]): string[] {
  const all = commaSeparated(text, earlier);
  if (all.length && all.every((name) => Object.hasOwn(CONDITIONS, name))) return all;
  throw new InvalidArgumentError(`Allowed choices are ${Object.keys(CONDITIONS).join(', ')}.`);
}

export function addDiff(program: Command): void {
  const command = program
    .command('diff')
    .description('Show the rights that each subject gains and loses, and what changes in each scheduler')
    .argument('<old>', 'a folder, a file, a chart, a kustomization, -, a git revision, or REV:PATH')
    .argument('<new>', 'the same')
    .argument('[path...]', 'compare only these paths of both sides')
    .addOption(formatOption(DIFF_FORMATS))
    .addOption(
      new Option('--fail-on <condition>', 'what gives exit status 1; several with commas')
        .choices(Object.keys(CONDITIONS))
        .argParser(conditions),
    )
    .option('--verbose', 'shorten no list');
  withInputOptions(command).action(async (old: string, next: string, paths: string[], flags: DiffFlags) => {
    const result = await diff({ ...sessionOptions(paths, flags), old, new: next });
    print(formatDiff(result, flags.format, { ...styleOf(process.stdout), verbose: flags.verbose }));
    if (flags.failOn?.some((name) => CONDITIONS[name]?.(result))) process.exitCode = 1;
  });
  withExamples(
    command,
    'schedkit diff origin/main . --fail-on gain',
    'schedkit diff v1.2.0 HEAD config/ --format markdown',
    'helm template operator ./chart | schedkit diff installed.yaml -',
  );
}
