// What the two arguments of `diff` stand for: a path, standard input, or a folder of a git revision.
import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { onBoth, type Both } from '../../core/comparison/pair-up.js';
import { toJson } from '../../core/documents/json-values.js';
import { firstRoot } from '../../core/documents/parse.js';
import { SchedkitError } from '../../core/errors.js';
import { readNamedFile } from './file-store.js';
import { isAtOrUnder, repositoryOf } from './repository.js';
import { GitRepository, type TreeOmissions } from './revision.js';

export interface LocatedSide {
  /** The folder that its files are named from. */
  readonly cwd: string;
  /** Its folder or file from there, or `-`. */
  readonly root: string;
  /** For a revision: the checkout that `cwd` stands in for, and what it lacks. */
  readonly revision?: TreeOmissions & { readonly top: string };
  /** For a work tree that is compared with a revision: what git ignores in it, and no revision therefore has. */
  readonly gitIgnored?: ReadonlySet<string>;
}

interface SidesOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** Whether a side is on the disk as it stands. An existing path wins over a revision of that name. */
export const isOnDisk = (given: string, cwd: string): boolean => given === '-' || existsSync(resolve(cwd, given));

/** `REV` or `REV:PATH`. A colon between braces belongs to the revision, as in `main@{10:00}`. */
function splitRevision(given: string): { revision: string; path?: string } {
  const [, revision = given, path] = /^((?:[^:{]|\{[^}]*\})+):(.*)$/s.exec(given) ?? [];
  return { revision, path };
}

async function unknownSide(given: string, repository: GitRepository): Promise<SchedkitError> {
  const hint = (await repository.isShallow())
    ? '. This clone is shallow, so fetch the revision first; with actions/checkout, set fetch-depth: 0'
    : /\w\.\.+\w/.test(given)
      ? '. Give the two ends of a range as two arguments'
      : '';
  return new SchedkitError('unreadable', `${given} is no file or folder, and no revision of ${repository.top}${hint}`);
}

function repositoryFor(given: Both<string>, { cwd, env }: SidesOptions): GitRepository {
  const [missing, other] = isOnDisk(given.old, cwd) ? [given.new, given.old] : [given.old, given.new];
  const top = repositoryOf(cwd) ?? (isOnDisk(other, cwd) ? repositoryOf(resolve(cwd, other)) : undefined);
  const cause = `${missing} is no file or folder, and cannot be a revision`;
  if (top === undefined) throw new SchedkitError('unreadable', `${cause} outside a git repository`);
  try {
    return new GitRepository(top, env);
  } catch {
    throw new SchedkitError('missing-tool', `${cause}, since git is not on PATH`);
  }
}

const dependenciesOf = (chart: string) =>
  ['Chart.yaml', 'Chart.lock'].map((name) =>
    existsSync(join(chart, name)) ? toJson(firstRoot(readNamedFile(name, chart)).get('dependencies').value ?? []) : '',
  );

/** A revision gets the archives that `helm dependency build` has put into the work tree, if it asks for the same. */
function lendDependencies(ignored: ReadonlySet<string>, top: string, copy: string): void {
  const archives = [...ignored]
    .flatMap((path) =>
      basename(path) === 'charts' && existsSync(`${path}/`) ? readdirSync(path).map((name) => join(path, name)) : path,
    )
    .filter((path) => path.endsWith('.tgz') && basename(dirname(path)) === 'charts');
  for (const archive of archives) {
    const target = join(copy, relative(top, archive));
    const [chart = '', own = ''] = [archive, target].map((path) => dirname(dirname(path)));
    // The revision may have a link here that leads out of its copy.
    const isInCopy = [own, dirname(target)].every((path) => !existsSync(path) || realpathSync.native(path) === path);
    if (!isInCopy || !existsSync(join(own, 'Chart.yaml')) || lstatSync(target, { throwIfNoEntry: false })) continue;
    const [[asked, locked], [wanted, pinned]] = [dependenciesOf(chart), dependenciesOf(own)];
    if (asked !== wanted || (pinned && locked !== pinned)) continue;
    mkdirSync(dirname(target), { recursive: true });
    copyFileSync(archive, target);
  }
}

/** Exports each side that is a revision into a workspace. The files of both are then named from the repository's top. */
export async function locateRevisions(
  given: Both<string>,
  options: SidesOptions,
  workspace: string,
): Promise<Both<LocatedSide>> {
  const { cwd } = options;
  const repository = repositoryFor(given, options);
  const { top } = repository;
  const fromTop = (path: string) => {
    const real = existsSync(path) && !isAtOrUnder(path, top) ? realpathSync.native(path) : path;
    return isAtOrUnder(real, top) ? relative(top, real) || '.' : undefined;
  };
  const read = async (name: string): Promise<{ tree?: string; root?: string }> => {
    const { revision, path } = splitRevision(name);
    const tree = isOnDisk(name, cwd) ? undefined : await repository.treeOf(revision);
    if (!tree) return { root: name === '-' ? undefined : fromTop(resolve(cwd, name)) };
    if (path === undefined) return { tree };
    // As for git, the path is from the top unless it starts with a dot.
    const root = isAbsolute(path) ? undefined : fromTop(resolve(/^\.\.?(\/|$)/.test(path) ? cwd : top, path));
    if (root === undefined) throw new SchedkitError('usage', `${name} lies outside the repository`);
    return { tree, root };
  };
  const parts = { old: await read(given.old), new: await read(given.new) };

  // A chart at the top is rendered under its folder's name, so the copy has the same.
  const folders = onBoth(parts, (_, side) => join(workspace, side, basename(top) || 'top'));
  const omissions = new Map<string, TreeOmissions>();
  const gitIgnored = await repository.ignoredPaths();
  for (const side of ['old', 'new'] as const) {
    const { tree } = parts[side];
    if (!tree) continue;
    omissions.set(side, await repository.exportTree(tree, folders[side], workspace));
    lendDependencies(gitIgnored, top, folders[side]);
  }
  for (const [side, other] of [['old', 'new'] as const, ['new', 'old'] as const]) {
    const { tree, root } = parts[side];
    // A path that the checkout lacks is an empty side, if the revision has it.
    const isGone = root !== undefined && parts[other].tree !== undefined && existsSync(join(folders[other], root));
    if (!tree && !isOnDisk(given[side], cwd) && !isGone) throw await unknownSide(given[side], repository);
  }
  return onBoth(parts, ({ root }, side) => {
    const omitted = omissions.get(side);
    if (!omitted) return root === undefined ? { cwd, root: given[side] } : { cwd: top, root, gitIgnored };
    const same = root ?? parts.old.root ?? parts.new.root ?? fromTop(cwd) ?? '.';
    return { cwd: folders[side], root: same, revision: { ...omitted, top } };
  });
}
