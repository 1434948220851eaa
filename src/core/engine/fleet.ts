// Checks what many scopes have in common once, and not once in each.
//
// Of the scopes that are alike in what bears on every object, the first is judged whole, and is the model of the rest.
// Each of those is narrow: it has its own objects and the common ones that are tied to them, and has the model's faults
// at all others. Some narrow scopes are also judged whole, and if one then differs, no scope stays narrow.
import type { RaisedFault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { cached, distinct, groupBy, type KubeObject } from '../documents/objects.js';
import { RULES } from '../rules/index.js';
import { CommonObjects, rbacSettingOf } from './common-objects.js';
import { FileSet, type Block } from './file-set.js';
import { Narrowing, type CommonGround } from './narrowing.js';
import type { Part } from './parts.js';
import { keyOfEdits, keyOfFault, runRule } from './run-rules.js';
import type { Narrowed, ScopeReader } from './scope-reader.js';
import type { Session } from './session.js';
import type { SurveyedScope } from './survey.js';

/** Makes the reader of a set of files. */
type ReadScope = (files: FileSet, narrowed?: Narrowed) => ScopeReader;

/** How many scopes must have how many objects in common. */
interface FleetSize {
  readonly scopes: number;
  readonly objects: number;
}

/** Below this, finding the ties costs more than it saves. */
const WORTHWHILE: FleetSize = { scopes: 8, objects: 100 };

/** The blocks of each set that are worth indexing once for all the sets that have them. */
function commonBlocksOf(sets: readonly FileSet[], least: FleetSize): Map<FileSet, readonly Block[]> {
  const uses = groupBy(
    sets.flatMap(({ blocks }) => blocks.map(({ block }) => block)),
    (block) => block,
  );
  const sizeOf = ({ members }: Block) => members.reduce((sum, { part }) => sum + part.objects.length, 0);
  const worth = new Map(
    [...uses]
      .filter(([, same]) => same.length >= least.scopes)
      .map(([block, { length }], id) => [block, { block, id, size: sizeOf(block), uses: length }]),
  );
  const plans = sets.map((set) => {
    const candidates = set.blocks.flatMap(({ block }) => worth.get(block) ?? []);
    const plan = { set, total: 0, blocks: [] as Block[], key: '' };
    for (const { block, id, size, uses } of candidates.sort(
      (a, b) => b.size * b.uses - a.size * a.uses || a.id - b.id,
    )) {
      // Each further block may split the sets that share an index, and so cost another pass over those before it.
      if (size * uses <= plan.total) break;
      plan.total += size;
      plan.blocks.push(block);
      plan.key += ` ${id}`;
    }
    return plan;
  });
  return new Map(
    [...groupBy(plans, ({ key }) => key).values()].flatMap((same) => {
      const { total = 0, blocks = [] } = same[0] ?? {};
      return same.length >= least.scopes && total >= least.objects ? same.map(({ set }) => [set, blocks] as const) : [];
    }),
  );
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

const faultsIn = (scope: Scope) => RULES.flatMap((rule) => runRule(rule, scope).faults);

const gistOf = (fault: RaisedFault) =>
  [keyOfFault(fault), fault.severity, fault.message, fault.assumes?.map(({ kind }) => kind), keyOfEdits(fault)].join();

/** A narrow scope. */
interface Follower {
  readonly reader: ScopeReader;
  readonly narrowing: Narrowing;
  readonly model: ScopeReader;
}

/** The sets that have the same common objects. */
interface Squadron {
  readonly ground: CommonGround;
  /** By what they are alike in. */
  readonly models: Map<string, ScopeReader>;
  /** The common objects that a model's own are tied to. Its faults there need not be those of other scopes. */
  readonly swayed: Set<KubeObject>;
}

export class Fleet {
  /** For each set, the keys that its rules asked for and that no tie led to. */
  private readonly needed = new Map<number, Set<string>>();
  private followers: Follower[] = [];
  private readWhole: ReadScope | undefined;
  /** Each time that a narrow scope proves wrong, the next ones leave out less. */
  private leavesOut: 'all-it-can' | 'no-binding-of-its-roles' | 'nothing' = 'all-it-can';

  constructor(private readonly least = WORTHWHILE) {}

  /** How many scopes are narrow. */
  get size(): number {
    return this.followers.length;
  }

  /** A reader for each set. */
  readersOf(sets: readonly FileSet[], parts: readonly Part[], session: Session, read: ReadScope): ScopeReader[] {
    [this.followers, this.readWhole] = [[], read];
    const isFleet = this.leavesOut !== 'nothing' && sets.length >= this.least.scopes && !session.cluster;
    const plans = isFleet && session.image === undefined ? commonBlocksOf(sets, this.least) : undefined;
    const layout = sets[0]?.layout;
    if (!layout || !plans?.size) return sets.map((files) => read(files));

    const setting = rbacSettingOf(parts, session.learnt);
    const empty = read(new FileSet([], [], layout)).scope;
    const walkers = new Set(RULES.filter((rule) => walksWorkloads(rule, empty)));
    const squadronOf = (blocks: readonly Block[]): Squadron => {
      const placed = blocks.map((block) => ({ block, variants: [] }));
      const common = new CommonObjects(new FileSet(placed, [], layout).parts, setting);
      const cutsRoles = this.leavesOut === 'all-it-can';
      const ground = { common, walkers, cutsRoles, rankOf: layout.rankOf, givenNamespace: session.namespace };
      return { ground, models: new Map(), swayed: new Set() };
    };
    const squadrons = new Map<readonly Block[], Squadron>();
    return sets.map((files, index) => {
      const blocks = plans.get(files);
      if (!blocks) return read(files);
      const { ground, models, swayed } = cached(squadrons, blocks, () => squadronOf(blocks));
      const needed = cached(this.needed, index, () => new Set<string>());
      const narrow = (set: FileSet, also: Iterable<KubeObject>): Narrowed | undefined => {
        const own = set.blocks.filter(({ block }) => !blocks.includes(block));
        if (set.blocks.length - own.length < blocks.length) return undefined;
        const narrowing = new Narrowing(ground, new FileSet(own, [], layout).parts, also, needed);
        return { narrowing, among: (fewer) => narrow(fewer, narrowing.included) };
      };
      const narrowed = narrow(files, swayed);
      const reader = read(files, narrowed);
      // What an operator creates has ties too, and no file shows them.
      if (!narrowed || reader.hasImplied) return read(files);
      const { narrowing } = narrowed;
      const likeness = outlineOf(reader.scope) + narrowing.ambience;
      reader.model = models.get(likeness);
      if (!reader.model) {
        for (const object of narrowing.included) swayed.add(object);
        return cached(models, likeness, () => read(files));
      }
      this.followers.push({ reader, narrowing, model: reader.model });
      return reader;
    });
  }

  /** Whether the last readers have given the faults of whole scopes. If not, new ones must be asked for. */
  confirm(scopes: readonly SurveyedScope[]): boolean {
    if (this.followers.some(({ narrowing }) => narrowing.isShort)) return false;
    const judged = new Map(scopes.map((scope) => [scope.reader, scope]));
    const faultsOf = (reader: ScopeReader) => faultsIn(judged.get(reader) ?? reader.scope);
    if (this.samples(faultsOf).every(({ reader, model }) => this.isAsWhole(reader, faultsOf(model)))) return true;
    const isCut = this.followers.some(({ narrowing }) => narrowing.cut.size);
    this.leavesOut = isCut ? 'no-binding-of-its-roles' : 'nothing';
    return false;
  }

  /** The first to follow each model, and the first to have each sort of fault that its model has not. */
  private samples(faultsOf: (reader: ScopeReader) => RaisedFault[]): Follower[] {
    const known = new Map<ScopeReader, Set<string>>();
    const sorts = this.followers.flatMap((follower) => {
      const { reader, model, narrowing } = follower;
      const ofModel = cached(known, model, () => new Set(faultsOf(model).map(gistOf)));
      // What a role means to all who hold it may be known only from a binding that is left out.
      const sortOf = (fault: RaisedFault) =>
        narrowing.isInCutRole(fault.at) ? gistOf(fault) : `${fault.rule.name} ${fault.code} ${fault.severity}`;
      const news = faultsOf(reader).filter((fault) => !ofModel.has(gistOf(fault)));
      return [model, ...news.map(sortOf)].map((sort) => ({ sort, follower }));
    });
    return [...new Set(distinct(sorts, ({ sort }) => sort).map(({ follower }) => follower))];
  }

  private isAsWhole(reader: ScopeReader, ofModel: readonly RaisedFault[]): boolean {
    const whole = this.readWhole?.(reader.files);
    const inherited = ofModel.filter((fault) => reader.leavesToModel(fault));
    const found = new Set([...faultsIn(reader.scope), ...inherited].map(gistOf));
    const expected = new Set(whole && faultsIn(whole.scope).map(gistOf));
    return found.size === expected.size && [...expected].every((gist) => found.has(gist));
  }
}
