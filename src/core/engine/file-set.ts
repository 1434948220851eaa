// The files of one scope. What many scopes have in common is held once, so no scope needs a list of it all.
import { cached, distinct, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { Part } from './parts.js';
import { kinshipOf, type Member, type Variant } from './variants.js';

/** Members that are always in the same sets. */
export class Block {
  private bySource: Map<Source, Member[]> | undefined;
  private kin: Member[][] | undefined;
  private summary: { kinds: Set<string>; names: string[] } | undefined;

  constructor(
    readonly members: readonly Member[],
    /** It stands in several places, so its members have no path of their own. */
    readonly isApplied = false,
  ) {}

  at(source: Source): readonly Member[] {
    return (this.bySource ??= groupBy(this.members, ({ part }) => part.source)).get(source) ?? [];
  }

  /** The members, grouped so that `knownTogether` says the same of all in a group. */
  byKinship(variantNames: ReadonlySet<string>): readonly Member[][] {
    return (this.kin ??= [...groupBy(this.members, (member) => kinshipOf(member, variantNames)).values()]);
  }

  /** The kinds of its objects, and the pairing names of the variants that its own members lie in. */
  get contents(): { readonly kinds: ReadonlySet<string>; readonly names: readonly string[] } {
    if (this.summary) return this.summary;
    const [kinds, names] = [new Set<string>(), new Set<string>()];
    for (const { part, variants, isBorrowed } of this.members) {
      for (const { kind } of part.objects) kinds.add(kind);
      for (const variant of isBorrowed ? [] : variants) for (const name of variant.names) names.add(name);
    }
    return (this.summary = { kinds, names: [...names] });
  }
}

/** A block as it stands in a folder. */
export interface PlacedBlock {
  readonly block: Block;
  /** The variants that all of it lies in. */
  readonly variants: readonly Variant[];
  /** The path of a block that is applied. */
  readonly segments?: readonly string[];
}

const placedMember = (member: Member, { variants, segments }: PlacedBlock): Member =>
  variants.length || segments
    ? { ...member, variants: [...member.variants, ...variants], segments: segments ?? member.segments }
    : member;

export const membersIn = (blocks: readonly PlacedBlock[]): Member[] =>
  blocks.flatMap((placed) => placed.block.members.map((member) => placedMember(member, placed)));

export const blockOf = (members: readonly Member[]): PlacedBlock => ({ block: new Block(members), variants: [] });

/** A block of this many members is worth sharing. */
const LARGE = 16;

/** The same members in the same order, with each run of small blocks made one. */
export function compacted(blocks: readonly PlacedBlock[]): PlacedBlock[] {
  const runs: PlacedBlock[][] = [[]];
  for (const placed of blocks) {
    if (placed.block.isApplied || placed.block.members.length >= LARGE) runs.push([placed], []);
    else runs.at(-1)?.push(placed);
  }
  return runs.flatMap((run) => (run.length > 1 ? blockOf(membersIn(run)) : run));
}

/** What is the same for all the sets of an input. */
export interface SetLayout {
  /** The position of a part in the input. What is borrowed comes before all else. */
  readonly rankOf: (part: Part) => number;
  readonly variantNames: ReadonlySet<string>;
}

export class FileSet {
  private readonly placed = new Map<Member, Member>();

  constructor(
    readonly blocks: readonly PlacedBlock[],
    /** The parts of variants that are all named for other clusters, so that the set has none of them. */
    readonly leftOut: readonly Part[],
    readonly layout: SetLayout,
  ) {}

  /** Of two definitions the later wins, so these are in the order of the input. */
  get parts(): Part[] {
    const { rankOf } = this.layout;
    return this.blocks
      .flatMap(({ block }) => block.members.map(({ part }) => part))
      .sort((a, b) => rankOf(a) - rankOf(b));
  }

  private place(member: Member, placed: PlacedBlock): Member {
    const isMoved = placed.variants.length || placed.segments;
    return isMoved ? cached(this.placed, member, () => placedMember(member, placed)) : member;
  }

  private inOrder(members: Member[]): Member[] {
    // What is borrowed stays in the order of its lenders, the nearest first.
    const rankOf = ({ part, isBorrowed }: Member) => (isBorrowed ? -1 : this.layout.rankOf(part));
    return members.sort((a, b) => rankOf(a) - rankOf(b));
  }

  /** The members that hold a source: those that borrow from it, and then its own. */
  at(source: Source): Member[] {
    return this.inOrder(this.blocks.flatMap((placed) => placed.block.at(source).map((it) => this.place(it, placed))));
  }

  /** The members that pass a test which, like `knownTogether`, goes by their variants and by the names of their folders. */
  where(test: (member: Member) => unknown): Member[] {
    const passing = (placed: PlacedBlock) =>
      placed.block
        .byKinship(this.layout.variantNames)
        .flatMap((kin) => (kin[0] && test(this.place(kin[0], placed)) ? kin.map((it) => this.place(it, placed)) : []));
    return this.inOrder(this.blocks.flatMap(passing));
  }

  /** The same set, with some of its members left out. */
  without(members: readonly Member[]): FileSet {
    const parts = new Set(members.map(({ part }) => part));
    const sources = distinct(members, ({ part }) => part.source).map(({ part }) => part.source);
    const blocks = this.blocks.map((placed) =>
      sources.some((source) => placed.block.at(source).some(({ part }) => parts.has(part)))
        ? { ...placed, block: new Block(placed.block.members.filter(({ part }) => !parts.has(part))) }
        : placed,
    );
    return new FileSet(blocks, [...this.leftOut, ...parts], this.layout);
  }
}
