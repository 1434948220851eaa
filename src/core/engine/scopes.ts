// Splits the input into the sets of files that are each meant for one cluster.
//
// The input is a tree. In each folder, two entries that define the same object are rivals, and never share a set. All
// other entries belong together.
import { addTo, cached, distinct, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { Block, compacted, FileSet, membersIn, type PlacedBlock } from './file-set.js';
import { lendingAmong, Pairing, type Branch, type Choice, type BranchReading } from './pairing.js';
import type { Part } from './parts.js';
import { leavesOf, type Leaf, type SplitOptions } from './places.js';
import { pairingNames, type Member, type Variant } from './variants.js';

type Family = ReadonlySet<Branch>;

/** Each branch that has rivals, with them. */
function familiesAmong(branches: readonly Branch[]): Map<Branch, Family> {
  const owners = new Map<string, Branch[]>();
  for (const branch of branches) for (const key of branch.keys) addTo(owners, key, branch);
  const clashesOf = ({ keys }: Branch) => [...keys].filter((key) => owners.get(key)?.[1]);
  const rivals = branches.filter((branch) => clashesOf(branch).length);
  const everyone = new Set(rivals);
  const known = new Map<string, Family>();
  const familyOf = (keys: readonly string[]) =>
    keys.some((key) => owners.get(key)?.length === everyone.size)
      ? everyone
      : cached(known, keys.join('\0'), () => new Set(keys.flatMap((key) => owners.get(key) ?? [])));
  return new Map(rivals.map((branch) => [branch, familyOf(clashesOf(branch))]));
}

function variantsOf(families: ReadonlyMap<Branch, Family>): Map<Branch, Variant> {
  const variants = new Map<Branch, Variant>();
  const shared = new Map<Family, Set<Variant>>();
  for (const [branch, rivals] of families) {
    const family = cached(shared, rivals, () => new Set<Variant>());
    variants.set(branch, { name: branch.name, isFile: branch.isFile, family, names: [] });
  }
  for (const [rivals, family] of shared)
    for (const variant of [...rivals].flatMap((branch) => variants.get(branch) ?? [])) family.add(variant);
  for (const variant of variants.values()) variant.names = pairingNames(variant);
  return variants;
}

function namesIn({ block, variants }: PlacedBlock): string[] {
  const first = block.members.find(({ isBorrowed }) => !isBorrowed);
  return first ? [...[...first.variants, ...variants].flatMap(({ names }) => names), ...block.contents.names] : [];
}

/** Reads the tree from its leaves up. */
class Splitter {
  readonly variantNames = new Set<string>();

  constructor(private readonly borrows: boolean) {}

  folder(name: string, leaves: readonly Leaf[], depth: number): Branch {
    const files = groupBy(
      leaves.filter(({ segments }) => segments.length <= depth + 1),
      (leaf) => leaf.isJoined || leaf,
    );
    const folders = groupBy(
      leaves.filter(({ segments }) => segments.length > depth + 1),
      ({ segments }) => segments[depth] ?? '',
    );
    const branches = [
      ...[...files.values()].map((same) => ({
        name: same[0]?.segments.at(-1) ?? '',
        isFile: true,
        keys: new Set(same.flatMap(({ keys }) => keys)),
        readings: [{ blocks: same.map(({ placed }) => placed), leftOut: [] }],
      })),
      ...[...folders].map(([inner, own]) => this.folder(inner, own, depth + 1)),
    ];
    const keys = new Set(branches.flatMap((branch) => [...branch.keys]));
    return { name, isFile: false, keys, readings: this.readingsOf(branches) };
  }

  /** The readings of a branch, with the members of one that has rivals marked as lying in that variant. */
  private choicesOf(branch: Branch, family: Family = new Set([branch]), variant?: Variant): Choice[] {
    for (const name of variant?.names ?? []) this.variantNames.add(name);
    return branch.readings.map(({ blocks: inner, leftOut }) => {
      const blocks = variant ? inner.map((placed) => ({ ...placed, variants: [...placed.variants, variant] })) : inner;
      return { branch, family, blocks, leftOut, names: new Set(blocks.flatMap(namesIn)) };
    });
  }

  /** Each way to read a folder that has these entries. */
  private readingsOf(branches: readonly Branch[]): BranchReading[] {
    const families = familiesAmong(branches);
    const variants = variantsOf(families);
    const isOpen = (branch: Branch) => branch.readings.length > 1 || families.has(branch);
    const common = joined(branches.flatMap((branch) => (isOpen(branch) ? [] : branch.readings)));
    const open = branches
      .filter(isOpen)
      .flatMap((branch) => this.choicesOf(branch, families.get(branch), variants.get(branch)));
    if (!open.length) return [common];
    const borrowedBy = lendingAmong(this.borrows ? open : []);
    return [...new Pairing(open).sets()].map(({ chosen, skipped }) => {
      const own = joined(chosen);
      const unread = membersIn(skipped.flatMap(({ blocks }) => blocks)).map(({ part }) => part);
      return {
        blocks: [...common.blocks, ...own.blocks, ...borrowedBy(chosen)],
        leftOut: [...common.leftOut, ...own.leftOut, ...unread],
      };
    });
  }
}

const joined = (readings: readonly BranchReading[]): BranchReading => ({
  blocks: compacted(readings.flatMap(({ blocks }) => blocks)),
  leftOut: readings.flatMap(({ leftOut }) => leftOut),
});

/** A source that stands in several places is in a set once, and is then neither borrowed nor left out. */
function eachSourceOnce(reading: BranchReading): BranchReading {
  const blocks = distinct(reading.blocks, (placed) => (placed.block.isApplied ? placed.block : placed));
  const applied = blocks.filter(({ block }) => block.isApplied);
  if (!applied.length) return reading;
  const isApplied = (source: Source) => applied.some(({ block }) => block.at(source).length);
  const isCopy = ({ isBorrowed, part }: Member) => isBorrowed && isApplied(part.source);
  const withoutCopies = (placed: PlacedBlock) =>
    !placed.block.isApplied && placed.block.members.some(isCopy)
      ? { ...placed, block: new Block(placed.block.members.filter((member) => !isCopy(member))) }
      : placed;
  return { blocks: blocks.map(withoutCopies), leftOut: reading.leftOut.filter(({ source }) => !isApplied(source)) };
}

/** `everywhere` are parts that each set has, ahead of its others, wherever they lie. */
export function fileSetsOf(parts: readonly Part[], everywhere: readonly Part[], options: SplitOptions): FileSet[] {
  const splitter = new Splitter(options.splitFiles);
  const { readings } = splitter.folder('', leavesOf(parts, options), 0);
  const ranks = new Map([
    ...everywhere.map((part) => [part, -2] as const),
    ...parts.map((part, index) => [part, index] as const),
  ]);
  const ofSources = new Map(parts.map(({ source }, index) => [source, index]));
  const rankOf = (part: Part) => ranks.get(part) ?? (ofSources.get(part.source) ?? 0) / parts.length - 1;
  const layout = { rankOf, variantNames: splitter.variantNames };
  const first = { block: new Block(everywhere.map((part) => ({ part, variants: [], segments: [] }))), variants: [] };
  return readings.map(eachSourceOnce).map(({ blocks, leftOut }) => new FileSet([first, ...blocks], leftOut, layout));
}
