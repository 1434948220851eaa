import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
import { compare } from '../core/comparison/compare.js';
import type { Comparison } from '../core/comparison/comparison.js';
import { onBoth, type Both } from '../core/comparison/pair-up.js';
import type { ComparedInput } from '../core/comparison/side.js';
import { decodeText } from '../core/documents/text.js';
import { allObjectsIn, isWorthReading } from '../core/engine/parts.js';
import type { Session } from '../core/engine/session.js';
import { SchedkitError } from '../core/errors.js';
import { bytesOf, chartsIn, readChart } from '../node/input/chart-tree.js';
import { FileStore, readNamedFile, slashed } from '../node/input/file-store.js';
import { NO_PROJECT, projectFileOf, readProjectConfig } from '../node/input/project-config.js';
import { insideOf, isAtOrUnder } from '../node/input/repository.js';
import { isOnDisk, locateRevisions, type LocatedSide } from '../node/input/sides.js';
import { inWorkspace } from '../node/processes/workspace.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';

export interface DiffOptions extends Omit<SessionOptions, 'paths' | 'live'> {
  /** A folder, a file, `-` for `stdin`, a git revision, or `REV:PATH`. A revision needs git on the PATH of `env`. */
  readonly old: string;
  readonly new: string;
  /** Compare only these paths below each side. */
  readonly paths?: readonly string[];
}

/** With those of its subcharts. */
function chartFilesIn(path: string, isInside: (path: string) => boolean): Map<string, string> {
  const charts = chartsIn(readChart({ path, name: '.' }, { store: new FileStore(isInside), isInside }));
  return new Map(
    charts
      .flatMap(({ files, shownAs }) =>
        [...files].map(([within, file]) => {
          const name = slashed(join(shownAs, within));
          return [name, decodeText(bytesOf(file))] as const;
        }),
      )
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

/** A file that was named is all that its side has, so nothing can be compared without it. */
function requireUnbroken({ input }: Session): void {
  const sources = input.sources.filter(
    ({ path, origin }) => origin === 'stdin' || (origin === 'file' && input.named.has(path)),
  );
  allObjectsIn({ ...input, sources, failedRenders: [] });
}

/** Where a side finds a file that an option names. A revision takes its own copy, if it has one. */
function rebased(name: string, side: LocatedSide, cwd: string): string {
  const path = resolve(cwd, name);
  const top = side.revision?.top ?? side.cwd;
  const inside = isAtOrUnder(path, top) ? relative(top, path) || '.' : undefined;
  if (side.cwd === cwd) return name;
  return inside !== undefined && existsSync(join(side.cwd, inside)) ? inside : path;
}

function pathsOf({ cwd: from, root, revision }: LocatedSide, narrowed: readonly string[], cwd: string): string[] {
  const paths = narrowed.map((path) => join(root, isAbsolute(path) ? relative(cwd, path) : path));
  const outside = revision && paths.findIndex((path) => !isAtOrUnder(resolve(from, path), from));
  if (outside !== undefined && outside >= 0)
    throw new SchedkitError('usage', `${narrowed[outside] ?? ''} lies outside the repository`);
  return root === '-' || !narrowed.length ? [root] : paths;
}

function omissionsOf({ cwd, revision }: LocatedSide, paths: readonly string[], name: string): ComparedInput['omitted'] {
  const isCompared = (path: string) =>
    paths.some(
      (each) => isAtOrUnder(join(cwd, path), join(cwd, each)) || isAtOrUnder(join(cwd, each), join(cwd, path)),
    );
  const unfetched = revision?.unfetched.find((path) => isCompared(path) && isWorthReading(path));
  if (unfetched !== undefined)
    throw new SchedkitError(
      'unreadable',
      `this partial clone has not fetched ${unfetched} of ${name}; clone without --filter, or check that revision out once`,
    );
  const why = 'it is a submodule, and its commit is not in this checkout';
  return (revision?.submodules ?? []).flatMap(({ path, commit }) =>
    isCompared(path) ? { code: 'submodule', what: path, why, content: commit } : [],
  );
}

async function readSide(name: string, side: LocatedSide, options: DiffOptions, cwd: string): Promise<ComparedInput> {
  const { values, facts = [], projectConfig, hostRoot } = options;
  const paths = pathsOf(side, options.paths ?? [], cwd);
  const omitted = omissionsOf(side, paths, name);
  const here = (path: string) => rebased(path, side, cwd);
  const ofSide = {
    ...options,
    live: undefined,
    cwd: side.cwd,
    paths: paths.filter((path) => isOnDisk(path, side.cwd)),
    values: values?.map(here),
    facts: [facts].flat().map(here),
    projectConfig: projectConfig && here(projectConfig),
    hostRoot: hostRoot && here(hostRoot),
  };
  const named = paths.map((path) => resolve(side.cwd, path));
  const session = await openSession(ofSide, 'setups', (path) => !!side.gitIgnored?.has(path) && !named.includes(path));
  requireRendered(session);
  requireUnbroken(session);
  const root = slashed(normalize(side.root)).replace(/(.)\/$/, '$1');
  const projectFile = projectFileOf(ofSide);
  const project = projectFile === undefined ? NO_PROJECT : readProjectConfig(projectFile, side.cwd);
  const ignores = (file: string) => {
    const path = resolve(side.cwd, root, file);
    return project.isIgnored(path) && existsSync(path);
  };
  const textOf = (file: string) =>
    existsSync(resolve(side.cwd, file)) ? readNamedFile(file, side.cwd).text : undefined;
  const chartFiles = (folder: string) => chartFilesIn(folder, insideOf(named));
  return {
    name,
    session,
    root,
    ignores,
    omitted,
    textOf,
    chartFiles,
    values: ofSide.values?.flatMap((file) => textOf(file) ?? []) ?? [],
  };
}

async function compareSides(sides: Both<LocatedSide>, options: DiffOptions, cwd: string): Promise<Comparison> {
  const paths = onBoth(sides, (side) => pathsOf(side, options.paths ?? [], cwd));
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
    readSide(options[side], sides[side], options, cwd).catch((error: unknown) => {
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
