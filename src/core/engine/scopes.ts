// Splits the input into the sets of files that are each meant for one cluster.
//
// The input is a tree. In each folder, two entries that define the same object are rivals, and never share a set. All
// other entries belong together. Where a set must choose among rivals, it takes those whose names agree.
import posix from 'path-browserify';
import { isKubeletFile } from '../distributions/catalog.js';
import { addTo, distinct, groupBy, keyOfObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { Part } from './parts.js';
import { pairingNames, wordsOfName, type Member, type Variant } from './variants.js';

export interface FileSet {
  readonly members: readonly Member[];
  /** The parts of variants that are all named for other clusters, so that the set has none of them. */
  readonly leftOut: readonly Part[];
}

/** An entry of a folder, with each way to read it. */
interface Branch {
  readonly name: string;
  readonly isFile: boolean;
  /** The objects that it defines. */
  readonly keys: ReadonlySet<string>;
  readonly readings: readonly FileSet[];
}

/** One way to read one branch. */
interface Choice extends FileSet {
  readonly branch: Branch;
  /** The pairing names of the variants in it. */
  readonly names: ReadonlySet<string>;
}

type Rivals = ReadonlyMap<Branch, ReadonlySet<Branch>>;

/** Declaring one of these twice does not show that two clusters are meant. */
const SHARED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'ServiceAccount']);

/** A variant that has none of the kinds in one of these lists changes only the rest, so it needs its rival's. */
const BORROWED_KINDS = [
  ['Role', 'ClusterRole'],
  ['RoleBinding', 'ClusterRoleBinding', 'ServiceAccount'],
  ['ConfigMap'],
];

function rivalsAmong(branches: readonly Branch[]): Rivals {
  const owners = new Map<string, Branch[]>();
  for (const branch of branches) for (const key of branch.keys) addTo(owners, key, branch);
  const rivals = new Map(branches.map((branch) => [branch, new Set<Branch>()]));
  for (const same of owners.values()) {
    for (const branch of same) for (const other of same) if (other !== branch) rivals.get(branch)?.add(other);
  }
  return rivals;
}

/** The readings of each branch, with the members of a branch that has rivals marked as lying in that variant. */
function choicesOf(branches: readonly Branch[], rivals: Rivals): Choice[] {
  const variants = new Map<Branch, Variant>();
  for (const branch of branches)
    if (rivals.get(branch)?.size)
      variants.set(branch, { name: branch.name, isFile: branch.isFile, rivals: new Set(), names: [] });
  for (const [branch, variant] of variants) {
    for (const rival of rivals.get(branch) ?? []) variant.rivals.add(variants.get(rival) ?? variant);
    variant.names = pairingNames(variant);
  }
  return branches.flatMap((branch) =>
    branch.readings.map(({ members: inner, leftOut }) => {
      const variant = variants.get(branch);
      const members = variant ? inner.map((member) => ({ ...member, variants: [...member.variants, variant] })) : inner;
      const names = members.flatMap((member) =>
        member.isBorrowed ? [] : member.variants.flatMap((each) => each.names),
      );
      return { branch, members, leftOut, names: new Set(names) };
    }),
  );
}

/** Makes sets of a folder's choices, until each choice is in one. */
class Pairing {
  private readonly byName = new Map<string, Choice[]>();
  private readonly used = new Set<Choice>();

  constructor(
    private readonly choices: readonly Choice[],
    private readonly rivals: Rivals,
  ) {
    for (const choice of choices) for (const name of choice.names) addTo(this.byName, name, choice);
  }

  *sets(): Generator<Choice[]> {
    for (const lead of this.choices) {
      if (this.used.has(lead)) continue;
      const chosen = this.setAround(lead);
      for (const choice of chosen) this.used.add(choice);
      yield chosen;
    }
  }

  /** The lead, its namesakes, and of each branch that is still open the choice that fits best. */
  private setAround(lead: Choice): Choice[] {
    const chosen = new Set<Choice>();
    const closed = new Set<Branch>();
    const names = new Set<string>();
    const words = new Set([...lead.names].flatMap(wordsOfName));
    const likeness = (choice: Choice) =>
      [...choice.names].flatMap(wordsOfName).filter((word) => words.has(word)).length;
    const bestFirst = (choices: readonly Choice[]) =>
      choices
        .filter(({ branch }) => !closed.has(branch))
        .map((choice) => ({ choice, score: 2 * likeness(choice) + Number(!this.used.has(choice)) }))
        .sort((a, b) => b.score - a.score)
        .map(({ choice }) => choice);
    const take = (choice: Choice) => {
      if (closed.has(choice.branch)) return;
      chosen.add(choice);
      for (const branch of [choice.branch, ...(this.rivals.get(choice.branch) ?? [])]) closed.add(branch);
      const fresh = [...choice.names].filter((name) => !names.has(name));
      for (const name of fresh) names.add(name);
      bestFirst(fresh.flatMap((name) => this.byName.get(name) ?? [])).forEach(take);
    };
    // `rbac/dev` is spoken for by `app/dev`, so it is no partner for `app/staging`.
    const isSpokenFor = (choice: Choice) =>
      choice.names.size > 0 &&
      ![...choice.names].some((name) => names.has(name)) &&
      [...choice.names].some((name) => this.byName.get(name)?.some(({ branch }) => closed.has(branch)));

    take(lead);
    for (const choice of bestFirst(this.choices)) if (!closed.has(choice.branch) && !isSpokenFor(choice)) take(choice);
    return [...chosen];
  }
}

const objectsOfSet = ({ members }: FileSet) => members.flatMap(({ part }) => part.objects);

/** What the chosen variants need of the rivals that they displace: a second Deployment still uses the first one's roles. */
function borrowedBy(chosen: readonly Choice[], all: readonly Choice[], rivals: Rivals): Member[] {
  const borrowed: Member[] = [];
  const served = new Set<string>();
  for (const lender of all) {
    const standIns = chosen.filter(({ branch }) => rivals.get(lender.branch)?.has(branch));
    const present = new Set(standIns.flatMap(objectsOfSet).map(({ kind }) => kind));
    for (const kinds of standIns.length ? BORROWED_KINDS : []) {
      const need = JSON.stringify([standIns.map(({ branch }) => branch.name), kinds]);
      if (served.has(need) || kinds.slice(0, 2).some((kind) => present.has(kind))) continue;
      for (const member of lender.members) {
        const objects = member.part.objects.filter(({ kind }) => kinds.includes(kind));
        if (!objects.length) continue;
        borrowed.push({
          ...member,
          isBorrowed: true,
          part: { source: member.part.source, objects, broken: [], isRead: false, hasUnreadRbac: false },
        });
        served.add(need);
      }
    }
  }
  return borrowed;
}

/** Each way to read a folder that has these entries. */
function readingsOf(branches: readonly Branch[], borrows: boolean): FileSet[] {
  const rivals = rivalsAmong(branches);
  const choices = choicesOf(branches, rivals);
  const isOpen = ({ branch }: Choice) => branch.readings.length > 1 || Boolean(rivals.get(branch)?.size);
  const [open, common] = [choices.filter(isOpen), choices.filter((choice) => !isOpen(choice))];
  return (open.length ? [...new Pairing(open, rivals).sets()] : [[]]).map((chosen) => {
    const settled = new Set(chosen.flatMap(({ branch }) => [branch, ...(rivals.get(branch) ?? [])]));
    const skipped = open
      .filter(({ branch }) => !settled.has(branch))
      .flatMap(({ members }) => members.map(({ part }) => part));
    const all = [...common, ...chosen];
    return {
      members: [...all.flatMap(({ members }) => members), ...(borrows ? borrowedBy(chosen, open, rivals) : [])],
      leftOut: [...all.flatMap(({ leftOut }) => leftOut), ...skipped],
    };
  });
}

export interface SplitOptions {
  /** Two files of one folder can be rivals too. Without it the later one wins, as with `kubectl apply`. */
  readonly splitFiles: boolean;
  /** Where an object that names no namespace goes. */
  readonly namespace: string;
}

function fileBranch(members: readonly Member[], { namespace }: SplitOptions): Branch {
  const set = { members, leftOut: [] };
  const keys = objectsOfSet(set).flatMap((object) =>
    object.name && !SHARED_KINDS.has(object.kind) ? keyOfObject(object, namespace) : [],
  );
  return { name: members[0]?.segments.at(-1) ?? '', isFile: true, keys: new Set(keys), readings: [set] };
}

function folderBranch(name: string, members: readonly Member[], depth: number, options: SplitOptions): Branch {
  const { splitFiles } = options;
  const files = members.filter(({ segments }) => segments.length <= depth + 1);
  const folders = groupBy(
    members.filter(({ segments }) => segments.length > depth + 1),
    ({ segments }) => segments[depth] ?? '',
  );
  // A kubelet reads all of its folder, and so does `kubectl apply`.
  const isJoined = ({ part: { source } }: Member) =>
    !source.appliedFrom?.length && (isKubeletFile(source.path) || (!splitFiles && !source.renderer));
  const branches = [
    ...[...groupBy(files, (member) => isJoined(member) || member).values()].map((same) => fileBranch(same, options)),
    ...[...folders].map(([inner, own]) => folderBranch(inner, own, depth + 1, options)),
  ];
  const keys = new Set(branches.flatMap((branch) => [...branch.keys]));
  return { name, isFile: false, keys, readings: readingsOf(branches, splitFiles) };
}

/** A tool's output stands in its folder, like a file. */
function segmentsOf({ path, name, renderer }: Source): string[] {
  return renderer ? [...(path ?? name).split('/'), renderer] : (path ?? name).replace(/\.\w+$/, '').split('/');
}

/** A source stands where it lies, unless GitOps applies it: then it stands in each folder from which that is done. */
function placesOf(source: Source, rendered: ReadonlySet<string | undefined>): string[][] {
  const own = segmentsOf(source);
  if (!source.appliedFrom?.length) return [own];
  const name = own.at(source.renderer ? -2 : -1) ?? '';
  const folders = new Set(source.appliedFrom.map((path) => (rendered.has(path) ? path : posix.dirname(path))));
  return [...folders].map((folder) => [...folder.split('/'), name]);
}

/** A source that stands in several places is in a set once, and is then neither borrowed nor left out. */
function eachSourceOnce({ members, leftOut }: FileSet): FileSet {
  const own = distinct(
    members.filter(({ isBorrowed }) => !isBorrowed),
    ({ part }) => part,
  );
  const applied = new Set(own.flatMap(({ part: { source } }) => (source.appliedFrom ? source : [])));
  return {
    members: [...members.filter(({ isBorrowed, part }) => isBorrowed && !applied.has(part.source)), ...own],
    leftOut: leftOut.filter(({ source }) => !applied.has(source)),
  };
}

export function fileSetsOf(parts: readonly Part[], options: SplitOptions): FileSet[] {
  const rendered = new Set(parts.flatMap(({ source }) => (source.renderer ? source.path : [])));
  const placed = parts.flatMap((part) => placesOf(part.source, rendered).map((path) => ({ part, path })));
  const shared = (placed[0]?.path ?? []).findIndex((segment, index) =>
    placed.some(({ path }) => path[index] !== segment || path.length === index + 1),
  );
  const members = placed.map(({ part, path }) => ({ part, variants: [], segments: path.slice(shared) }));
  if (members.length < 2) return [{ members, leftOut: [] }];
  // Of two definitions the later wins, so the order of the input is kept, with what is borrowed first.
  const order = new Map(parts.map((part, index) => [part, index]));
  const rank = ({ part }: Member) => order.get(part) ?? -1;
  return folderBranch('', members, 0, options)
    .readings.map(eachSourceOnce)
    .map((set) => ({ ...set, members: set.members.toSorted((a, b) => rank(a) - rank(b)) }));
}
