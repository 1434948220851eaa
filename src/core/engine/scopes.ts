import posix from 'path-browserify';
import { groupBy, type KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { isStaticPodFile } from '../setup/workload.js';

/** A file, or a tool's output, with its objects. */
export interface Part {
  readonly source: Source;
  readonly objects: readonly KubeObject[];
}

/** A file or folder, as the alternative sets of parts that it holds. */
interface Branch {
  readonly variants: readonly (readonly Part[])[];
  readonly keys: ReadonlySet<string>;
}

/** Declaring one of these twice does not show that two clusters are meant. */
const SHARED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'ServiceAccount']);

const MAX_COMBINATIONS = 32;

export const keyOfObject = ({ kind, namespace, name }: KubeObject): string =>
  `${kind}/${kind.startsWith('Cluster') ? '' : (namespace ?? '')}/${name}`;

const keysOf = ({ objects }: Part) =>
  objects.flatMap((object) => (object.name && !SHARED_KINDS.has(object.kind) ? keyOfObject(object) : []));

/** The n-th variant of the whole takes the n-th of each list, so that `dev` goes with `dev`. */
function zip(lists: readonly (readonly (readonly Part[])[])[]): Part[][] {
  const count = lists.reduce((most, { length }) => Math.max(most, length), 1);
  return Array.from({ length: count }, (_, index) => lists.flatMap((list) => list[index % list.length] ?? []));
}

/** Branches that define the same object are rivals; any others belong together. */
function combine(branches: readonly Branch[], files: readonly Part[]): Branch {
  const owners = new Map<string, Branch[]>();
  const families = new Map<Branch, Branch[]>();
  const teamOf = new Map<Branch, number>();
  for (const branch of branches) {
    const rivals = new Set([...branch.keys].flatMap((key) => owners.get(key) ?? []));
    for (const key of branch.keys) owners.set(key, [...(owners.get(key) ?? []), branch]);
    const taken = new Set([...rivals].map((rival) => teamOf.get(rival)));
    let team = 0;
    while (taken.has(team)) team++;
    teamOf.set(branch, team);
    const family = [...[...new Set([...rivals].map((rival) => families.get(rival) ?? []))].flat(), branch];
    for (const member of family) families.set(member, family);
  }
  const alternatives = [...new Set(families.values())].map((family) =>
    [...groupBy(family, (member) => teamOf.get(member)).values()].flatMap((team) =>
      zip(team.map(({ variants }) => variants)),
    ),
  );
  // Nothing shows which rival files go together, so every combination is tried while there are few.
  const ofFiles = alternatives.filter((list) => list.length > 1 && list.flat().every((part) => files.includes(part)));
  const few = ofFiles.reduce((count, { length }) => count * length, 1) <= MAX_COMBINATIONS;
  const combined = few
    ? [ofFiles.reduce((all, list) => all.flatMap((some) => list.map((more) => [...some, ...more])), [[]])]
    : ofFiles;
  return {
    variants: zip([...combined, ...alternatives.filter((list) => !ofFiles.includes(list))]),
    keys: new Set(owners.keys()),
  };
}

function branchOf(parts: readonly Part[], depth: number, splitFiles: boolean): Branch {
  const segments = ({ source }: Part) => (source.path ?? source.name).split('/');
  const isLeaf = (part: Part) => segments(part).length <= depth + 1;
  const leaf = (own: readonly Part[]): Branch => ({ variants: [own], keys: new Set(own.flatMap(keysOf)) });
  const files = parts.filter(isLeaf);
  // A kubelet reads all of its folder.
  const joined = files.filter(
    ({ source }) => isStaticPodFile(source.path) || (!splitFiles && source.origin !== 'generated'),
  );
  const folders = groupBy(
    parts.filter((part) => !isLeaf(part)),
    (part) => segments(part)[depth],
  );
  const branches = [
    ...(joined.length ? [leaf(joined)] : []),
    ...files.flatMap((part) => (joined.includes(part) ? [] : leaf([part]))),
    ...[...folders.values()].map((own) => branchOf(own, depth + 1, splitFiles)),
  ];
  return branches.length === 1 && branches[0] ? branches[0] : combine(branches, files);
}

/**
 * Splits the input into the sets that are each meant for one cluster. With `splitFiles`, two files of one folder can
 * be rivals too; without, the later one wins, as with `kubectl apply`.
 */
export function scopesOf(parts: readonly Part[], splitFiles: boolean): Part[][] {
  if (parts.length < 2) return [[...parts]];
  const order = new Map(parts.map((part, index) => [part, index]));
  return branchOf(parts, 0, splitFiles).variants.map((variant) =>
    variant.toSorted((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0)),
  );
}

/** Whether a scope has some of a folder's files, but not all. */
export function splitsAFolder(scope: readonly Part[], all: readonly Part[]): boolean {
  const folderOf = ({ source }: Part) => (source.origin === 'file' ? posix.dirname(source.path ?? '') : undefined);
  const [own, folders] = [new Set(scope), new Set(scope.flatMap((part) => folderOf(part) ?? []))];
  return all.some((part) => !own.has(part) && folders.has(folderOf(part) ?? ''));
}
