// Finds for each cluster or overlay of one side what it is on the other.
import { maxBy } from 'es-toolkit/array';
import type { Scope } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { cached, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { blockOf, FileSet } from '../engine/file-set.js';
import type { Part } from '../engine/parts.js';
import { ScopeReader } from '../engine/scope-reader.js';
import type { SurveyedScope } from '../engine/survey.js';
import type { Member } from '../engine/variants.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import { onBoth, type Both } from './pair-up.js';
import { withoutRoot, type SurveyedInput } from './side.js';

export type ScopeOfFiles = Scope & { readonly members: readonly Member[] };

const known = new WeakMap<SurveyedScope, Member[]>();

const membersOf = (scope: SurveyedScope) => cached(known, scope, () => scope.reader.files.where(() => true));

/** The scopes of one side, by the names that their files would have on either. */
class NamedScopes {
  /** Each file, where it is not borrowed. */
  readonly files = new Map<string, Member>();
  private readonly names = new Map<Source, string>();
  private readonly traits = new Map<SurveyedScope, ReadonlySet<string>>();
  private byFiles: ReadonlyMap<string, SurveyedScope[]> | undefined;

  constructor(readonly side: SurveyedInput) {
    for (const member of side.scopes.flatMap(membersOf))
      if (!member.isBorrowed) this.files.set(this.nameOf(member), member);
  }

  nameOf({ part: { source } }: Member): string {
    return cached(this.names, source, () => withoutRoot(source.name, this.side));
  }

  /** The files of a scope that the other side has too. */
  private sharedFiles(scope: SurveyedScope, other: NamedScopes): string {
    const shared = membersOf(scope).filter((member) => other.files.has(this.nameOf(member)));
    return JSON.stringify(shared.map((member) => [this.nameOf(member), member.isBorrowed]).sort());
  }

  /** What tells scopes apart when their files have moved: the names of their variants, and the RBAC in these. */
  private traitsOf(scope: SurveyedScope): ReadonlySet<string> {
    const traitsOfMember = (member: Member) => [
      `name ${this.nameOf(member)}`,
      ...member.variants.map(({ name }) => `name ${name}`),
      ...member.part.objects.flatMap(({ group, field }) => (group === RBAC_GROUP ? toJson(field.value) : [])),
    ];
    const inVariants = () => membersOf(scope).filter(({ variants }) => variants.length);
    return cached(this.traits, scope, () => new Set(inVariants().flatMap(traitsOfMember)));
  }

  private nearest(candidates: readonly SurveyedScope[], scope: SurveyedScope, from: NamedScopes) {
    if (candidates.length < 2) return candidates[0];
    const wanted = from.traitsOf(scope);
    const weightOf = (trait: string) => (wanted.has(trait) ? (trait.startsWith('name ') ? wanted.size : 1) : 0);
    return maxBy(candidates, (each) => [...this.traitsOf(each)].reduce((sum, trait) => sum + weightOf(trait), 0));
  }

  /**
   * This side's scope for one of the other side. One more file can change which alternatives are taken together, and a
   * new overlay has no scope here at all. The scope is then made of the same files, and of those that only this side has.
   */
  counterpartOf(scope: SurveyedScope, from: NamedScopes): ScopeOfFiles {
    const { scopes, session } = this.side;
    this.byFiles ??= groupBy(scopes, (each) => this.sharedFiles(each, from));
    const same = this.nearest(this.byFiles.get(from.sharedFiles(scope, this)) ?? [], scope, from);
    if (same) return { ...same, members: membersOf(same) };

    const near = this.nearest(scopes, scope, from) ?? scope;
    const own = membersOf(near).filter((member) => !from.files.has(this.nameOf(member)));
    const namesakes = membersOf(scope).flatMap((member) => {
      const namesake = this.files.get(from.nameOf(member));
      if (!namesake || !member.isBorrowed) return namesake ?? [];
      const kinds = new Set(['Role', 'ClusterRole', ...member.part.objects.map(({ kind }) => kind)]);
      const objects = namesake.part.objects.filter(({ kind }) => kinds.has(kind));
      return { ...namesake, isBorrowed: true, part: { ...namesake.part, objects } };
    });
    const members = [...namesakes, ...own];
    const ranks = new Map(members.map(({ part }, index) => [part, index]));
    const layout = { ...near.reader.files.layout, rankOf: (part: Part) => ranks.get(part) ?? -1 };
    return { ...new ScopeReader(new FileSet([blockOf(members)], [], layout), near.node, session, {}).scope, members };
  }
}

/** Every new scope with its old state, and then every old scope that has files which none of those had. */
export function* scopePairs(sides: Both<SurveyedInput>): Generator<Both<ScopeOfFiles>> {
  const named = onBoth(sides, (side) => new NamedScopes(side));
  const seen = new Set<Source>();
  const see = ({ members }: ScopeOfFiles) => {
    for (const { part, isBorrowed } of members) if (!isBorrowed) seen.add(part.source);
  };
  for (const scope of sides.new.scopes) {
    const old = named.old.counterpartOf(scope, named.new);
    see(old);
    yield { old, new: { ...scope, members: membersOf(scope) } };
  }
  for (const scope of sides.old.scopes) {
    const old = { ...scope, members: membersOf(scope) };
    if (old.members.every(({ part, isBorrowed }) => isBorrowed ?? seen.has(part.source))) continue;
    see(old);
    yield { old, new: named.new.counterpartOf(scope, named.old) };
  }
}
