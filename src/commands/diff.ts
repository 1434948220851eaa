import { existsSync, realpathSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { compare } from '../core/comparison/compare.js';
import type { Comparison } from '../core/comparison/comparison.js';
import { onBoth, type Both } from '../core/comparison/pair-up.js';
import { SchedkitError } from '../core/errors.js';
import { openSide, pathsOf } from '../node/compared-side.js';
import { releaseNameOf } from '../node/input/chart-settings.js';
import { isOnDisk, locateRevisions, type LocatedSide } from '../node/input/sides.js';
import { inWorkspace } from '../node/processes/workspace.js';
import type { SessionOptions } from '../node/session.js';

export interface DiffOptions extends Omit<SessionOptions, 'paths' | 'live'> {
  /** A folder, a file, `-` for `stdin`, a git revision, or `REV:PATH`. A revision needs git on the PATH of `env`. */
  readonly old: string;
  readonly new: string;
  /** Compare only these paths below each side. */
  readonly paths?: readonly string[];
}

async function compareSides(sides: Both<LocatedSide>, options: DiffOptions, cwd: string): Promise<Comparison> {
  // A chart is rendered under its folder's name, which must make no difference.
  const folder = resolve(sides.new.cwd, sides.new.root);
  const releaseName = existsSync(join(folder, 'Chart.yaml')) ? releaseNameOf(folder, { values: [] }) : undefined;
  const ofSides = { ...options, cwd, releaseName };
  const paths = onBoth(sides, (side) => pathsOf(side, ofSides));
  for (const [index, path] of paths.new.entries())
    if (!isOnDisk(path, sides.new.cwd) && !isOnDisk(paths.old[index] ?? '-', sides.old.cwd))
      throw new SchedkitError(
        'unreadable',
        `neither ${options.old} nor ${options.new} has ${options.paths?.[index] ?? path}`,
      );

  // A tool's words, and the name of a project file, may hold the path of a revision's copy.
  const copies = [sides.old, sides.new].flatMap(({ cwd: copy, revision }) => (revision ? copy : []));
  const withoutCopies = (text: string) =>
    copies.reduce((rest, copy) => rest.replaceAll(copy + sep, '').replaceAll(copy, '.'), text);
  const read = (side: 'old' | 'new') =>
    openSide(options[side], sides[side], ofSides).catch((error: unknown) => {
      if (!(error instanceof SchedkitError)) throw error;
      throw new SchedkitError(error.code, `on the ${side} side (${options[side]}): ${withoutCopies(error.message)}`);
    });
  const comparison = compare({ old: await read('old'), new: await read('new') });
  const notChecked = comparison.notChecked.map((gap) => ({
    ...gap,
    what: withoutCopies(gap.what),
    why: withoutCopies(gap.why),
  }));
  return { ...comparison, notChecked };
}

/** What changes between two states of a setup: the effective rights of each subject, and each scheduler. */
export async function diff(options: DiffOptions): Promise<Comparison> {
  const given = { old: options.old, new: options.new };
  const cwd = resolve(options.cwd ?? '.');
  if (!given.old || !given.new) throw new SchedkitError('usage', 'give two sides to compare; one of them is empty');
  if (given.old === '-' && given.new === '-') throw new SchedkitError('usage', 'only one side can be standard input');
  if (isOnDisk(given.old, cwd) && isOnDisk(given.new, cwd))
    return compareSides(
      onBoth(given, (root) => ({ cwd, root })),
      options,
      cwd,
    );
  return inWorkspace(async (workspace) => {
    const sides = await locateRevisions(given, { cwd, env: options.env ?? {} }, realpathSync.native(workspace));
    return compareSides(sides, options, cwd);
  });
}
