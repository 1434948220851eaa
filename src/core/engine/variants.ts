// Which files are known to go together, by the names of their folders.
import { cached, distinct, groupBy } from '../documents/objects.js';
import type { Part } from './parts.js';

/** A file or folder that defines an object which one beside it defines too, as `dev` does beside `prod`. */
export interface Variant {
  /** The name of the file or folder, without an extension. */
  readonly name: string;
  readonly isFile: boolean;
  /** It and its rivals. Variants that define the same objects share one set. */
  readonly family: ReadonlySet<Variant>;
  /** What it pairs by; see `pairingNames`. */
  names: readonly string[];
}

/** A part as it stands in one scope. */
export interface Member {
  readonly part: Part;
  /** The variants that it lies in, from the innermost. */
  readonly variants: readonly Variant[];
  /** The folders and the file of its path, below those that the whole input shares. */
  readonly segments: readonly string[];
  /** It belongs to a rival, and fills in for what this scope's variant does not have. */
  readonly isBorrowed?: boolean;
}

const ENVIRONMENT = /^(dev|development|prod|production|staging|stage|qa|uat|sandbox)$/;

export const wordsOfName = (name: string): string[] =>
  name
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

const spelling = (name: string) => wordsOfName(name).join('-');

const wordIndexes = new WeakMap<Variant['family'], Map<string, { variant: Variant }[]>>();

/**
 * A variant's name, and the words that set it apart from its rivals: `app-dev` beside `app-prod` is also `dev`. One
 * whose rival only adds to its name, as `rbac` beside `rbac-old`, pairs with others of that sort, by the name `''`.
 */
export function pairingNames(variant: Variant): string[] {
  const { name, family } = variant;
  const uses = () => [...family].flatMap((each) => wordsOfName(each.name).map((word) => ({ word, variant: each })));
  const byWord = cached(wordIndexes, family, () => groupBy(uses(), ({ word }) => word));
  const words = wordsOfName(name);
  const ownWords = words.filter((word) => byWord.get(word)?.every((use) => use.variant === variant));
  const hasAllWords = (rival: Variant) =>
    rival !== variant && words.every((word) => wordsOfName(rival.name).includes(word));
  const [rarest] = words.map((word) => byWord.get(word) ?? []).sort((a, b) => a.length - b.length);
  const isPlain = rarest?.some((use) => hasAllWords(use.variant)) ?? true;
  return distinct([words.join('-'), ...(ownWords.length || isPlain ? [ownWords.join('-')] : [])]);
}

const areNamesakes = (one: Variant, other: Variant) => one.names.some((name) => other.names.includes(name));

/** Whether `one` could have been swapped for a rival while `other` stayed. */
function hasStandIn(one: Variant, other: Variant): boolean {
  if (one.family.has(other)) return true;
  for (const rival of one.family) if (rival !== one && !other.family.has(rival)) return true;
  return false;
}

const familyNames = new WeakMap<Variant['family'], Set<string>>();

/** Whether a member's path names a rival of a variant, and not the variant itself: `app/prod` for `rbac/dev`. */
function isNamedForRival({ segments }: Member, { names, family }: Variant): boolean {
  const ofFamily = cached(familyNames, family, () => new Set([...family].flatMap((each) => each.names)));
  const spelt = segments.map(spelling);
  return !spelt.some((name) => names.includes(name)) && spelt.some((name) => ofFamily.has(name));
}

function differInEnvironment(...members: readonly [Member, Member]): boolean {
  const [ones = [], others = []] = members.map(({ segments }) =>
    segments.slice(0, -1).filter((segment) => ENVIRONMENT.test(segment)),
  );
  return ones.length > 0 && others.length > 0 && !ones.some((name) => others.includes(name));
}

/** Whether the input shows that two members of a scope are for one cluster. If it does not, that is a guess. */
export function knownTogether(one: Member, other: Member): boolean {
  if (one === other) return true;
  if (one.isBorrowed || other.isBorrowed) return false;
  const ones = one.variants.filter((variant) => !other.variants.includes(variant));
  const others = other.variants.filter((variant) => !one.variants.includes(variant));
  const pairs = ones.flatMap((a) => others.map((b) => [a, b] as const));
  if (pairs.some(([a, b]) => areNamesakes(a, b))) return true;
  if (pairs.some(([a, b]) => hasStandIn(a, b) && hasStandIn(b, a))) return false;
  const isMisnamed =
    ones.some((variant) => isNamedForRival(other, variant)) || others.some((variant) => isNamedForRival(one, variant));
  return !isMisnamed && !differInEnvironment(one, other);
}

/** What `knownTogether` goes by. It tells no two members apart for which this is the same. */
export function kinshipOf(member: Member, variantNames: ReadonlySet<string>): Member | string {
  if (member.isBorrowed || member.variants.length) return member;
  const environments = member.segments.slice(0, -1).filter((segment) => ENVIRONMENT.test(segment));
  return JSON.stringify([environments, member.segments.map(spelling).filter((name) => variantNames.has(name))]);
}
