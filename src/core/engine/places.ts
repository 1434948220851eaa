// Where each part stands when the input is split into scopes.
import posix from 'path-browserify';
import { isKubeletFile } from '../distributions/catalog.js';
import { addTo, cached, groupBy, keyOfObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { Block, blockOf, type PlacedBlock } from './file-set.js';
import type { Part } from './parts.js';

export interface SplitOptions {
  /** Two files of one folder can be rivals too. Without it the later one wins, as with `kubectl apply`. */
  readonly splitFiles: boolean;
  /** Where an object that names no namespace goes. */
  readonly namespace: string;
}

/** A file of the tree that is split. */
export interface Leaf {
  readonly segments: readonly string[];
  readonly placed: PlacedBlock;
  /** The objects that it defines, and another leaf does too. Those that the same leaves define have one key. */
  readonly keys: readonly string[];
  /** It is read together with the like files of its folder. */
  readonly isJoined: boolean;
}

/** Parts that stand together, at each of some paths. */
interface Bundle {
  readonly parts: readonly Part[];
  readonly paths: readonly (readonly string[])[];
}

/** Declaring one of these twice does not show that two clusters are meant. */
const SHARED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'ServiceAccount']);

/** A tool's output stands in its folder, like a file. */
function segmentsOf({ path, name, renderer }: Source): string[] {
  return renderer ? [...(path ?? name).split('/'), renderer] : (path ?? name).replace(/\.\w+$/, '').split('/');
}

/** The folders in which each source stands, with one list for all that are applied from the same paths. */
function foldersAmong(parts: readonly Part[]): (source: Source) => readonly string[] {
  const rendered = new Set(parts.flatMap(({ source }) => (source.renderer ? source.path : [])));
  const folderOf = (path: string) => `${rendered.has(path) ? path : posix.dirname(path)}/`.replace('//', '/');
  const byList = new Map<readonly string[], string[]>();
  const byText = new Map<string, string[]>();
  return (source) => {
    const { appliedFrom: paths } = source;
    if (!paths?.length) return [`${segmentsOf(source).slice(0, -1).join('/')}/`];
    return cached(byList, paths, () => cached(byText, paths.join('\0'), () => [...new Set(paths.map(folderOf))]));
  };
}

/** The parts that define each object which is defined more than once. */
function definersOf(parts: readonly Part[], keysOf: (part: Part) => string[]): Part[][] {
  const definers = new Map<string, Part[]>();
  for (const part of parts) for (const key of keysOf(part)) addTo(definers, key, part);
  return [...definers.values()].filter((same) => same.some((part) => part !== same[0]));
}

/** The applied parts that may have a rival in a folder in which they stand. */
function contestedAmong(definers: readonly Part[][], foldersOf: (source: Source) => readonly string[]): Set<Part> {
  const sets = new Map<readonly string[], Set<string>>();
  const isAtOrBelow = (folder: string, folders: readonly string[]) => {
    const known = cached(sets, folders, () => new Set(folders));
    return [...folder.matchAll(/\//g)].some(({ index }) => known.has(folder.slice(0, index + 1)));
  };
  const verdicts = new Map<readonly string[], Map<readonly string[], boolean>>();
  const meet = (own: readonly string[], other: readonly string[]) =>
    cached(
      cached(verdicts, own, () => new Map<readonly string[], boolean>()),
      other,
      () => other.some((folder) => isAtOrBelow(folder, own)),
    );
  const isContested = (part: Part, same: readonly Part[]) => {
    const own = foldersOf(part.source);
    return own.length < 2 || same.some((other) => other !== part && meet(own, foldersOf(other.source)));
  };
  return new Set(definers.flatMap((same) => same.filter((part) => part.source.appliedFrom && isContested(part, same))));
}

/**
 * A source stands where it lies, unless GitOps applies it: then it stands in each folder from which that is done.
 * Those that stand in the same folders and have no rival there are one entry, however many they are.
 */
function bundlesOf(parts: readonly Part[], keysOf: (part: Part) => string[]): Bundle[] {
  const isApplied = ({ source }: Part) => Boolean(source.appliedFrom?.length);
  const alone = (part: Part) => ({ parts: [part], paths: [segmentsOf(part.source)] });
  if (!parts.some(isApplied)) return parts.map(alone);
  const foldersOf = foldersAmong(parts);
  const contested = contestedAmong(definersOf(parts, keysOf), foldersOf);
  const together = groupBy(parts, (part) => (isApplied(part) && !contested.has(part) ? foldersOf(part.source) : part));
  return [...together.values()].flatMap(([first, ...more]) => {
    if (!first || !isApplied(first)) return first ? alone(first) : [];
    const name = segmentsOf(first.source).at(first.source.renderer ? -2 : -1) ?? '';
    return { parts: [first, ...more], paths: foldersOf(first.source).map((folder) => (folder + name).split('/')) };
  });
}

/** For each bundle, a key for each set of bundles that define one object, itself among them. */
function clashesOf(bundles: readonly Bundle[], keysOf: (part: Part) => string[]): Map<number, string[]> {
  const definers = new Map<string, number[]>();
  for (const [index, { parts }] of bundles.entries())
    for (const key of parts.flatMap(keysOf)) if (definers.get(key)?.at(-1) !== index) addTo(definers, key, index);
  const clashes = new Map<number, string[]>();
  const seen = new Set<string>();
  for (const [key, same] of definers) {
    const isClash = same.length > 1 || same.some((index) => bundles[index]?.paths[1]);
    if (isClash && seen.size < seen.add(same.join()).size) for (const index of same) addTo(clashes, index, key);
  }
  return clashes;
}

/** The files of the tree, with their paths below the folders that all share. */
export function leavesOf(parts: readonly Part[], { splitFiles, namespace }: SplitOptions): Leaf[] {
  const keysOf = ({ objects }: Part) =>
    objects.flatMap((object) => (object.name && !SHARED_KINDS.has(object.kind) ? keyOfObject(object, namespace) : []));
  const bundles = bundlesOf(parts, keysOf);
  const paths = bundles.flatMap((bundle) => bundle.paths);
  const shared = (paths[0] ?? []).findIndex((segment, index) =>
    paths.some((path) => path[index] !== segment || path.length === index + 1),
  );
  const clashes = paths.length > 1 ? clashesOf(bundles, keysOf) : undefined;
  return bundles.flatMap((bundle, index) => {
    const membersAt = (segments: readonly string[]) => bundle.parts.map((part) => ({ part, variants: [], segments }));
    const applied = bundle.paths.length > 1 ? new Block(membersAt([]), true) : undefined;
    // A kubelet reads all of its folder, and so does `kubectl apply`.
    const isJoined = bundle.parts.every(
      ({ source }) => !source.appliedFrom?.length && (isKubeletFile(source.path) || (!splitFiles && !source.renderer)),
    );
    return bundle.paths.map((path) => {
      const segments = path.slice(shared);
      const placed = applied ? { block: applied, variants: [], segments } : blockOf(membersAt(segments));
      return { segments, placed, keys: clashes?.get(index) ?? [], isJoined };
    });
  });
}
