// Where a set must choose among rivals, it takes those whose names agree.
import { addTo, cached } from '../documents/objects.js';
import { blockOf, membersIn, type PlacedBlock } from './file-set.js';
import type { Part } from './parts.js';
import { wordsOfName } from './variants.js';

/** One way to read a file or a folder. */
export interface BranchReading {
  readonly blocks: readonly PlacedBlock[];
  readonly leftOut: readonly Part[];
}

/** An entry of a folder, with each way to read it. */
export interface Branch {
  readonly name: string;
  readonly isFile: boolean;
  /** The objects that it defines. */
  readonly keys: ReadonlySet<string>;
  readonly readings: readonly BranchReading[];
}

/** One way to read one branch. */
export interface Choice extends BranchReading {
  readonly branch: Branch;
  /** The branch and its rivals. */
  readonly family: ReadonlySet<Branch>;
  /** The pairing names of the variants in it. */
  readonly names: ReadonlySet<string>;
}

/** Some choices that go together, and those of the branches for which there was none that fits. */
interface Chosen {
  readonly chosen: readonly Choice[];
  readonly skipped: readonly Choice[];
}

/** Makes sets of a folder's choices, until each choice is in one. */
export class Pairing {
  private readonly byName = new Map<string, Choice[]>();
  private readonly words = new Map<Choice, string[]>();
  private readonly used = new Set<Choice>();

  constructor(private readonly choices: readonly Choice[]) {
    for (const choice of choices) for (const name of choice.names) addTo(this.byName, name, choice);
  }

  *sets(): Generator<Chosen> {
    const branches = new Set(this.choices.map(({ branch }) => branch));
    for (const lead of this.choices) {
      if (this.used.has(lead)) continue;
      const selection = lead.family.size === branches.size ? { chosen: [lead], skipped: [] } : this.setAround(lead);
      for (const choice of selection.chosen) this.used.add(choice);
      yield selection;
    }
  }

  private wordsOf(choice: Choice): string[] {
    return cached(this.words, choice, () => [...choice.names].flatMap(wordsOfName));
  }

  /** The lead, its namesakes, and of each branch that is still open the choice that fits best. */
  private setAround(lead: Choice): Chosen {
    const chosen: Choice[] = [];
    const closed = new Set<Branch>();
    const names = new Set<string>();
    const words = new Set(this.wordsOf(lead));
    const likeness = (choice: Choice) => this.wordsOf(choice).filter((word) => words.has(word)).length;
    const isOpen = ({ branch }: Choice) => !closed.has(branch);
    const bestFirst = (choices: readonly Choice[]) =>
      choices
        .filter(isOpen)
        .map((choice) => ({ choice, score: 2 * likeness(choice) + Number(!this.used.has(choice)) }))
        .sort((a, b) => b.score - a.score)
        .map(({ choice }) => choice);
    const take = (choice: Choice) => {
      if (!isOpen(choice)) return;
      chosen.push(choice);
      for (const branch of choice.family) closed.add(branch);
      const fresh = [...choice.names].filter((name) => !names.has(name));
      for (const name of fresh) names.add(name);
      bestFirst(fresh.flatMap((name) => this.byName.get(name) ?? [])).forEach(take);
    };
    // `rbac/dev` is spoken for by `app/dev`, so it is no partner for `app/staging`.
    const isSpokenFor = (choice: Choice) =>
      choice.names.size > 0 &&
      ![...choice.names].some((name) => names.has(name)) &&
      [...choice.names].some((name) => this.byName.get(name)?.some((other) => !isOpen(other)));

    take(lead);
    for (const choice of bestFirst(this.choices)) if (isOpen(choice) && !isSpokenFor(choice)) take(choice);
    return { chosen, skipped: this.choices.filter(isOpen) };
  }
}

/** A variant that has none of the kinds in one of these lists changes only the rest, so it needs its rival's. */
const BORROWED_KINDS = [
  ['Role', 'ClusterRole'],
  ['RoleBinding', 'ClusterRoleBinding', 'ServiceAccount'],
  ['ConfigMap'],
];

const hasAny = ({ blocks }: BranchReading, kinds: readonly string[]) =>
  blocks.some(({ block }) => kinds.some((kind) => block.contents.kinds.has(kind)));

function loanOf({ blocks }: BranchReading, kinds: readonly string[]): PlacedBlock {
  const members = membersIn(blocks).flatMap((member) => {
    const objects = member.part.objects.filter(({ kind }) => kinds.includes(kind));
    const part = { source: member.part.source, objects, broken: [], isRead: false, hasUnreadRbac: false };
    return objects.length ? { ...member, isBorrowed: true, part } : [];
  });
  return blockOf(members);
}

/** What chosen variants need of the rivals that they displace: a second Deployment still uses the first one's roles. */
export function lendingAmong(all: readonly Choice[]): (chosen: readonly Choice[]) => PlacedBlock[] {
  const offers = BORROWED_KINDS.map((kinds) => ({
    kinds,
    lenders: [...all.entries()].filter(([, choice]) => choice.family.size > 1 && hasAny(choice, kinds)),
    loans: new Map<Choice, PlacedBlock>(),
  }));
  return (chosen) => {
    const borrowed: { index: number; loan: PlacedBlock }[] = [];
    for (const { kinds, lenders, loans } of offers) {
      const lacks = (choice: Choice) => choice.family.size > 1 && !hasAny(choice, kinds.slice(0, 2));
      const served = new Set<string>();
      for (const [index, lender] of chosen.some(lacks) ? lenders : []) {
        const standIns = chosen.filter(({ branch }) => branch !== lender.branch && lender.family.has(branch));
        const need = JSON.stringify(standIns.map(({ branch }) => branch.name));
        if (!standIns.length || served.has(need) || !standIns.every(lacks)) continue;
        served.add(need);
        borrowed.push({ index, loan: cached(loans, lender, () => loanOf(lender, kinds)) });
        if (chosen.length === 1) break;
      }
    }
    return borrowed.sort((a, b) => a.index - b.index).map(({ loan }) => loan);
  };
}
