// Opens one side of `diff`: its session, and the means to tell whether what that could not read has changed.
import { existsSync } from 'node:fs';
import { isAbsolute, join, normalize, relative, resolve } from 'node:path';
import type { ComparedInput } from '../core/comparison/side.js';
import { decodeText } from '../core/documents/text.js';
import { allObjectsIn, isWorthReading } from '../core/engine/parts.js';
import type { Session } from '../core/engine/session.js';
import { SchedkitError } from '../core/errors.js';
import { bytesOf, chartsIn, readChart } from './input/chart-tree.js';
import { FileStore, readNamedFile, slashed } from './input/file-store.js';
import { NO_PROJECT, type ProjectConfig } from './input/project-config.js';
import { insideOf, isAtOrUnder } from './input/repository.js';
import { isOnDisk, type LocatedSide } from './input/sides.js';
import { openSession, requireRendered, type SessionOptions } from './session.js';

export interface SideOptions extends Omit<SessionOptions, 'live'> {
  /** The user's own, from which the other options name their files. */
  readonly cwd: string;
  /** The release name of a chart that is the side itself, unless the project file states one. */
  readonly releaseName?: string;
}

/** The paths to read, from the side's own working directory. */
export function pathsOf({ cwd: from, root, revision }: LocatedSide, { paths = [], cwd }: SideOptions): string[] {
  if (root === '-' || !paths.length) return [root];
  return paths.map((given) => {
    const path = join(root, isAbsolute(given) ? relative(cwd, given) : given);
    if (revision && !isAtOrUnder(resolve(from, path), from))
      throw new SchedkitError('usage', `${given} lies outside the repository`);
    return path;
  });
}

/** Where a side finds a file that an option names. A revision takes its own copy, if it has one. */
function rebased(name: string, side: LocatedSide, cwd: string): string {
  if (side.cwd === cwd) return name;
  const path = resolve(cwd, name);
  const top = side.revision?.top ?? side.cwd;
  const inside = isAtOrUnder(path, top) ? relative(top, path) || '.' : undefined;
  return inside !== undefined && existsSync(join(side.cwd, inside)) ? inside : path;
}

function absentSubmodules({ cwd, revision }: LocatedSide, named: readonly string[]): ComparedInput['omitted'] {
  const isCompared = (path: string) =>
    named.some((each) => isAtOrUnder(join(cwd, path), each) || isAtOrUnder(each, join(cwd, path)));
  const unfetched = revision?.unfetched.find((path) => isCompared(path) && isWorthReading(path));
  if (unfetched !== undefined)
    throw new SchedkitError(
      'unreadable',
      `this partial clone has not fetched ${unfetched}; clone without --filter, or check that revision out once`,
    );
  const why = 'it is a submodule, and its commit is not in this checkout';
  return (revision?.submodules ?? []).flatMap(({ path, commit }) =>
    isCompared(path) ? { code: 'submodule', what: path, why, content: commit } : [],
  );
}

/** With those of its subcharts. */
function chartFilesIn(path: string, isInside: (path: string) => boolean): Map<string, string> {
  const charts = chartsIn(readChart({ path, name: '.' }, { store: new FileStore(isInside), isInside }));
  const texts = charts.flatMap(({ files, shownAs }) =>
    [...files].map(([within, file]) => [slashed(join(shownAs, within)), decodeText(bytesOf(file))] as const),
  );
  return new Map(texts.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A file that was named is all that its side has, so nothing can be compared without it. */
function requireUnbroken({ input }: Session): void {
  const sources = input.sources.filter(
    ({ path, origin }) => origin === 'stdin' || (origin === 'file' && input.named.has(path)),
  );
  allObjectsIn({ ...input, sources, failedRenders: [] });
}

export async function openSide(name: string, side: LocatedSide, options: SideOptions): Promise<ComparedInput> {
  const { cwd, gitIgnored } = side;
  const { facts = [], projectConfig, hostRoot, releaseName } = options;
  const paths = pathsOf(side, options);
  const named = paths.map((each) => resolve(cwd, each));
  const path = resolve(cwd, side.root);
  const omitted = absentSubmodules(side, named);
  const here = (file: string) => rebased(file, side, options.cwd);
  const values = options.values?.map(here) ?? [];

  let project = NO_PROJECT;
  const adapt = (own: ProjectConfig): ProjectConfig => {
    project = own;
    const settingsOf = (unit: string) =>
      own.paths
        .settingsOf(unit)
        .map((each) => (unit === path ? { ...each, releaseName: each.releaseName ?? releaseName } : each));
    const isIgnored = (file: string) => own.isIgnored(file) || (!!gitIgnored?.has(file) && !named.includes(file));
    return { ...own, isIgnored, paths: { ...own.paths, settingsOf } };
  };
  const ofSide = {
    ...options,
    live: undefined,
    cwd,
    values,
    paths: paths.filter((each) => isOnDisk(each, cwd)),
    facts: [facts].flat().map(here),
    projectConfig: projectConfig && here(projectConfig),
    hostRoot: hostRoot && here(hostRoot),
  };
  const session = await openSession(ofSide, 'setups', adapt);
  requireRendered(session);
  requireUnbroken(session);

  const textOf = (file: string) => (existsSync(resolve(cwd, file)) ? readNamedFile(file, cwd).text : undefined);
  return {
    name,
    session,
    omitted,
    textOf,
    root: slashed(normalize(side.root)).replace(/(.)\/$/, '$1'),
    path: slashed(path),
    values: values.flatMap((file) => textOf(file) ?? []),
    chartFiles: (folder) => chartFilesIn(folder, insideOf(named)),
    ignores: (file) => project.isIgnored(resolve(path, file)) && existsSync(resolve(path, file)),
  };
}
