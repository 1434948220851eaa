// Checks what many scopes have in common once, and not once in each.
//
// A common object is checked in each scope whose own objects are tied to it, and once without such ties for all the
// scopes that are alike in what bears on everything: the release, the namespace, CRDs, and rights of whole groups.
import type { RaisedFault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { Field } from '../documents/field.js';
import { fileOf, isAtOrBelow } from '../documents/locate.js';
import { cached, distinct, groupBy, objectsIn, type KubeObject } from '../documents/objects.js';
import { clusterScopedEntries } from '../rbac/dead-entries.js';
import { defaultRelease, releaseNamed } from '../releases/release.js';
import { RULES } from '../rules/index.js';
import { CommonObjects, type RbacSetting } from './common-objects.js';
import { FileSet, type Block } from './file-set.js';
import { Narrowing, type CommonGround, type Needed } from './narrowing.js';
import type { Part } from './parts.js';
import type { Narrowed, ScopeReader } from './scope-reader.js';
import type { Session } from './session.js';
import { TiedObjects } from './ties.js';

/** With fewer scopes or objects than these, finding the ties costs more than it saves. */
const [LEAST_SCOPES, LEAST_OBJECTS] = [4, 24];

/** Makes the reader of a set of files. */
type ReadScope = (files: FileSet, narrowed?: Narrowed) => ScopeReader;

/** The scopes in which the common objects without ties have the same faults. */
interface Likeness {
  /** The objects that none of them has checked without ties yet. Absent before the first. */
  unchecked?: readonly KubeObject[];
}

/** The blocks of each set that are worth indexing once for all the sets that have them. */
function commonBlocksOf(sets: readonly FileSet[]): Map<FileSet, readonly Block[]> {
  const uses = groupBy(
    sets.flatMap(({ blocks }) => blocks.map(({ block }) => block)),
    (block) => block,
  );
  const sizeOf = ({ members }: Block) =>
    members.reduce((sum, { part, isBorrowed }) => sum + (isBorrowed ? -Infinity : part.objects.length), 0);
  const worth = new Map(
    [...uses]
      .filter(([, same]) => same.length >= LEAST_SCOPES)
      .map(([block, { length }], id) => [block, { block, id, size: sizeOf(block), uses: length }]),
  );
  const plans = sets.map((set) => {
    const candidates = set.blocks.flatMap(({ block }) => worth.get(block) ?? []);
    let total = 0;
    const taken = candidates
      .sort((a, b) => b.size * b.uses - a.size * a.uses || a.id - b.id)
      .filter(({ size, uses }) => size * uses > total && (total += size));
    return { set, total, blocks: taken.map(({ block }) => block), key: taken.map(({ id }) => id).join() };
  });
  return new Map(
    [...groupBy(plans, ({ key }) => key).values()].flatMap((same) => {
      const { total = 0, blocks = [] } = same[0] ?? {};
      return same.length >= LEAST_SCOPES && total >= LEAST_OBJECTS ? same.map(({ set }) => [set, blocks] as const) : [];
    }),
  );
}

function rbacSettingOf(parts: readonly Part[], { learnt }: Session): RbacSetting {
  const { data, name } = releaseNamed(defaultRelease(learnt), learnt);
  const builtIn = objectsIn(Field.of(data.rbac, name, 'built-in').document);
  const selectors = [...builtIn, ...parts.flatMap(({ objects }) => objects)].flatMap(({ kind, field }) =>
    kind === 'ClusterRole' ? field.get('aggregationRule', 'clusterRoleSelectors').items : [],
  );
  return { builtIn: new TiedObjects(builtIn), selectors: distinct(selectors, ({ value }) => JSON.stringify(value)) };
}

/** A rule that reads the workloads even of an empty scope goes through them. Any other only looks things up in them. */
function walksWorkloads(rule: Rule, empty: Scope): boolean {
  let isRead = false;
  const probe = {
    ...empty,
    get workloads() {
      isRead = true;
      return [];
    },
  };
  Array.from(rule.check?.(probe, () => false) ?? []);
  return isRead;
}

/** What the rules see of a scope as a whole. */
const outlineOf = ({ policy, release, clusterRelease, assumes, unreadRbac }: Scope) =>
  JSON.stringify([
    policy.options.namespace,
    release.name,
    clusterRelease?.name,
    assumes.map(({ kind }) => kind),
    unreadRbac.flatMap(({ source, objects }) => (objects?.length === 0 ? [] : [source.name, objects?.length])),
  ]);

export class Fleet {
  private readonly needed: Needed = { keys: new Set(), roles: new Set() };
  private known = 0;
  private narrowed = new Map<ScopeReader, { narrowing: Narrowing; likeness: Likeness; isWhole: boolean }>();

  /** A reader for each set. Together their scopes have every fault that the whole ones have, and no other. */
  readersOf(sets: readonly FileSet[], parts: readonly Part[], session: Session, read: ReadScope): ScopeReader[] {
    this.narrowed = new Map();
    this.known = this.needed.keys.size + this.needed.roles.size;
    const isFleet = sets.length >= LEAST_SCOPES && !session.cluster && session.image === undefined;
    const plans = isFleet ? commonBlocksOf(sets) : undefined;
    const [first] = sets;
    if (!first || !plans?.size) return sets.map((files) => read(files));

    const { layout } = first;
    const setting = rbacSettingOf(parts, session);
    const empty = read(new FileSet([], [], layout)).scope;
    const walkers = new Set(RULES.filter((rule) => walksWorkloads(rule, empty)));
    const groundOf = (blocks: readonly Block[]) => {
      const { parts: shared } = new FileSet(
        blocks.map((block) => ({ block, variants: [] })),
        [],
        layout,
      );
      const common = new CommonObjects(shared, setting);
      const ground = { common, setting, needed: this.needed, rankOf: layout.rankOf, givenNamespace: session.namespace };
      return { ground, likenesses: new Map<string, Likeness>() };
    };
    const grounds = new Map<readonly Block[], { ground: CommonGround; likenesses: Map<string, Likeness> }>();
    return sets.map((files) => {
      const blocks = plans.get(files);
      if (!blocks) return read(files);
      const { ground, likenesses } = cached(grounds, blocks, () => groundOf(blocks));
      const narrow = (set: FileSet, also: Iterable<KubeObject>): Narrowed | undefined => {
        const own = set.blocks.filter(({ block }) => !blocks.includes(block));
        if (set.blocks.length - own.length < blocks.length) return undefined;
        const narrowing = new Narrowing(ground, new FileSet(own, [], layout).parts);
        narrowing.include(also);
        return { narrowing, walkers, among: (fewer) => narrow(fewer, narrowing.included) };
      };
      return this.readerOf(files, narrow(files, []), likenesses, read);
    });
  }

  private readerOf(
    files: FileSet,
    narrowed: Narrowed | undefined,
    likenesses: Map<string, Likeness>,
    read: ReadScope,
  ): ScopeReader {
    let reader = read(files, narrowed);
    if (!narrowed) return reader;
    // What an operator creates has ties too, and no file shows them.
    if (reader.hasImplied) return read(files);
    const { narrowing } = narrowed;
    const likeness = cached(likenesses, outlineOf(reader.scope) + narrowing.ambience, (): Likeness => ({}));
    const { unchecked } = likeness;
    likeness.unchecked = (unchecked ?? [...narrowing.reached]).filter((object) => narrowing.reached.has(object));
    if (!unchecked) reader = read(files);
    else if (unchecked.length > likeness.unchecked.length) {
      narrowing.include(unchecked);
      reader = read(files, narrowed);
    }
    this.narrowed.set(reader, { narrowing, likeness, isWhole: !unchecked });
    return reader;
  }

  /** The test of whether another scope has this fault too, although it has not looked at the object. */
  spreadOf({ at }: RaisedFault, reader: ScopeReader): ((other: ScopeReader) => boolean) | undefined {
    const own = this.narrowed.get(reader);
    if (!own || !at) return undefined;
    const { common } = own.narrowing.ground;
    const object = common.objectAt(at);
    if (object ? own.narrowing.reached.has(object) : !common.hasUnreadText(fileOf(at))) return undefined;
    return (other) => {
      const theirs = this.narrowed.get(other);
      return theirs?.likeness === own.likeness && !theirs.isWhole && !(object && theirs.narrowing.included.has(object));
    };
  }

  /** Whether the scopes had all that the rules went by. If not, the next ones will. */
  sufficed(raised: readonly RaisedFault[]): boolean {
    const byFile = groupBy(raised, ({ at }) => at && fileOf(at));
    const verdicts = new Map<KubeObject, boolean>();
    const hasFault = ({ field }: KubeObject) =>
      byFile.get(field.document.source)?.some(({ at }) => isAtOrBelow(at, field)) ?? false;
    for (const [{ scope }, { narrowing }] of this.narrowed) {
      for (const object of narrowing.cut) {
        const role = scope.policy.role(undefined, object.name);
        // Behind a RoleBinding, a rule for a cluster-scoped resource is a fault of the first such binding.
        const isBehind = object.kind === 'ClusterRole' && narrowing.layer.hasRoleBindingTo(object);
        const isDead = isBehind && role?.rules.some((rule) => clusterScopedEntries(scope.policy, rule).length);
        if (isDead || cached(verdicts, object, () => hasFault(object))) this.needed.roles.add(object);
      }
    }
    return this.known === this.needed.keys.size + this.needed.roles.size;
  }
}
