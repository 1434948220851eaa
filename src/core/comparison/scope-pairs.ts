// Finds for each cluster or overlay of one side what it is on the other.
import { maxBy } from 'es-toolkit/array';
import posix from 'path-browserify';
import type { Scope } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { cached, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { blockOf, FileSet, membersIn } from '../engine/file-set.js';
import type { Part } from '../engine/parts.js';
import { ScopeReader } from '../engine/scope-reader.js';
import type { SurveyedScope } from '../engine/survey.js';
import type { Member } from '../engine/variants.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import { onBoth, type Both } from './pair-up.js';
import { withoutRoot, type SurveyedInput } from './side.js';

export type ScopeOfFiles = Scope & { readonly members: readonly Member[] };

/** The scopes of one side, by the names that their files would have on either. */
class NamedScopes {
  /** Each file, where it is not borrowed. */
  readonly files = new Map<string, Member>();
  private readonly members = new Map<SurveyedScope, Member[]>();
  private readonly places = new Map<readonly string[], string>();
  private readonly names = new Map<Source, Map<string, string>>();
  private readonly counts = new Map<string, number>();
  private readonly traits = new Map<SurveyedScope, ReadonlySet<string>>();
  private readonly rbac = new Map<Part, string[]>();
  private byFiles: ReadonlyMap<string, SurveyedScope[]> | undefined;

  constructor(readonly side: SurveyedInput) {
    for (const scope of side.scopes)
      for (const member of this.membersOf(scope)) if (!member.isBorrowed) this.files.set(this.nameOf(member), member);
  }

  membersOf(scope: SurveyedScope): Member[] {
    return cached(this.members, scope, () => membersIn(scope.reader.files.blocks));
  }

  /** Of the folders from which Flux or Argo CD applies a source, the one that it stands in as this member. */
  private placeOf({ part: { source }, segments }: Member): string {
    if (!source.appliedFrom?.length) return '';
    return cached(this.places, segments, () => {
      const tail = ['', ...segments.slice(0, -1), ''].join('/');
      const folders = source.appliedFrom?.map((path) => `${posix.dirname(path)}/`) ?? [];
      return posix.relative(this.side.path, folders.find((folder) => folder.endsWith(tail)) ?? '/');
    });
  }

  /** What is installed in two clusters, or twice in one, counts as two files. */
  nameOf(member: Member): string {
    const [{ source }, place] = [member.part, this.placeOf(member)];
    return cached(
      cached(this.names, source, () => new Map<string, string>()),
      place,
      () => {
        const name = `${withoutRoot(source.name, this.side)}\0${place}`;
        const count = this.counts.get(name) ?? 0;
        this.counts.set(name, count + 1);
        return name + '\0'.repeat(count);
      },
    );
  }

  /** The files of a scope that the other side has too. */
  private sharedFiles(scope: SurveyedScope, other: NamedScopes): string {
    const shared = this.membersOf(scope).filter((member) => other.files.has(this.nameOf(member)));
    return shared
      .map((member) => this.nameOf(member) + (member.isBorrowed ? '?' : ''))
      .sort()
      .join('\n');
  }

  /** What tells scopes apart when their files have moved: the names of their variants, and the RBAC in these. */
  private traitsOf(scope: SurveyedScope): ReadonlySet<string> {
    const rbacIn = (part: Part) =>
      cached(this.rbac, part, () =>
        part.objects.flatMap(({ group, field }) => (group === RBAC_GROUP ? toJson(field.value) : [])),
      );
    const traitsOfMember = (member: Member) => [
      `name ${this.nameOf(member)}`,
      ...member.variants.map(({ name }) => `name ${name}`),
      ...rbacIn(member.part),
    ];
    const inVariants = () => this.membersOf(scope).filter(({ variants }) => variants.length);
    return cached(this.traits, scope, () => new Set(inVariants().flatMap(traitsOfMember)));
  }

  private nearest(candidates: readonly SurveyedScope[], scope: SurveyedScope, from: NamedScopes) {
    if (candidates.length < 2) return candidates[0];
    const wanted = from.traitsOf(scope);
    const weightOf = (trait: string) => (wanted.has(trait) ? (trait.startsWith('name ') ? wanted.size : 1) : 0);
    return maxBy(candidates, (each) => [...this.traitsOf(each)].reduce((sum, trait) => sum + weightOf(trait), 0));
  }

  /** The scope of some members. As in any other, what is borrowed comes first and the later definition wins. */
  private scopeOf(members: readonly Member[], { node, reader }: SurveyedScope): ScopeOfFiles {
    const files = new FileSet([blockOf(members)], [], reader.files.layout);
    return { ...new ScopeReader(files, node, this.side.session, {}).scope, members };
  }

  /**
   * This side's scope for one of the other side. One more file can change which alternatives are taken together, and a
   * new overlay has no scope here at all. The scope is then made of the same files, and of those that only this side has.
   */
  counterpartOf(scope: SurveyedScope, from: NamedScopes): ScopeOfFiles {
    const { scopes } = this.side;
    this.byFiles ??= groupBy(scopes, (each) => this.sharedFiles(each, from));
    const same = this.nearest(this.byFiles.get(from.sharedFiles(scope, this)) ?? [], scope, from);
    if (same) return { ...same, members: this.membersOf(same) };

    const near = this.nearest(scopes, scope, from) ?? scope;
    const own = this.membersOf(near).filter((member) => !from.files.has(this.nameOf(member)));
    const namesakes = from.membersOf(scope).flatMap((member) => {
      const namesake = this.files.get(from.nameOf(member));
      if (!namesake || !member.isBorrowed) return namesake ?? [];
      const kinds = new Set(['Role', 'ClusterRole', ...member.part.objects.map(({ kind }) => kind)]);
      const objects = namesake.part.objects.filter(({ kind }) => kinds.has(kind));
      return { ...namesake, isBorrowed: true, part: { ...namesake.part, objects } };
    });
    return this.scopeOf([...namesakes, ...own], near);
  }
}

/** Every new scope with its old state, and then every old scope that has files which none of those had. */
export function* scopePairs(sides: Both<SurveyedInput>): Generator<Both<ScopeOfFiles>> {
  const named = onBoth(sides, (side) => new NamedScopes(side));
  const seen = new Set<string>();
  const ownNames = ({ members }: ScopeOfFiles) =>
    members.flatMap((member) => (member.isBorrowed ? [] : named.old.nameOf(member)));
  for (const scope of sides.new.scopes) {
    const old = named.old.counterpartOf(scope, named.new);
    for (const name of ownNames(old)) seen.add(name);
    yield { old, new: { ...scope, members: named.new.membersOf(scope) } };
  }
  for (const scope of sides.old.scopes) {
    const old = { ...scope, members: named.old.membersOf(scope) };
    if (ownNames(old).every((name) => seen.has(name))) continue;
    for (const name of ownNames(old)) seen.add(name);
    yield { old, new: named.new.counterpartOf(scope, named.old) };
  }
}
