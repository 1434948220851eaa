// Which workloads, accounts, roles and bindings can bear on each other's faults.
//
// A tie joins an object that has a key to one that wants it. A reference by name is a tie. So is every guess at what a
// loose end was meant for: a binding without its role, or a pod without its account.
import { electionFlag } from '../diagnosis/controllers.js';
import { groupBy, Inventory, keyOfObject, type KubeObject } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { nearest } from '../documents/suggest.js';
import { areOfSeries, isTypo, withAffixesOf } from '../documents/typos.js';
import { RBAC_GROUP, readBinding, type Binding, type BindingSubject } from '../rbac/objects.js';
import { serviceAccountOf } from '../rbac/request.js';
import { refusalsOf, voidsObject } from '../rbac/validation.js';
import { maySchedule } from '../setup/other-schedulers.js';
import { workloadsIn, type Workload } from '../setup/workload.js';

/** A name that may be a slip for another of its sort, or the one that was meant. */
export interface Spelling {
  readonly sort: string;
  readonly name: string;
}

export interface Ties {
  readonly has: string[];
  readonly wants: string[];
  readonly spelt: Spelling[];
  readonly misspelt: Spelling[];
}

interface Addressed {
  readonly name: string;
  readonly namespace: string | undefined;
}

// What names no namespace may land in any, so it meets all that do.
const having = (key: string, namespace: string | undefined) => [`${key}@${namespace || '?'}`, `${key}@*`];
const wanting = (key: string, namespace: string | undefined) =>
  namespace ? [`${key}@${namespace}`, `${key}@?`] : [`${key}@*`];
const fact = (what: string, { name, namespace }: Addressed) => `${what} ${namespace ?? ''}/${name}`;

/** The keys of the objects that give a user rights or run as it. */
export function keysOfUser(user: string, how: 'account' | 'run'): string[] {
  const account = serviceAccountOf(user);
  return account ? wanting(`${how} ${account.name}`, account.namespace) : [`User ${user}`];
}
export const keyOfGroup = (group: string): string => `Group ${group}`;
export const isKeyOfRole = (key: string): boolean => /^(Cluster)?Role /.test(key);
/** Only the number of the objects that have such a key counts, and only up to a point. */
export const isKeyOfCrowd = (key: string): boolean => key.startsWith('crowd@');

/** Whether one name may be taken for a slip of another. Names that differ only in a number are a series. */
export function mayMean({ sort, name: written }: Spelling, name: string): boolean {
  if (sort !== 'role') return written === name || isTypo(written, name);
  const stem = (each: string) => each.replace(/^system[:.-]+/, '');
  if (stem(written) === stem(name)) return true;
  return !areOfSeries(written, name) && nearest(written, [name]) !== undefined;
}

export const isRbac = ({ kind, group, apiVersion }: KubeObject): boolean =>
  /^(Cluster)?Role(Binding)?$/.test(kind) && (group === RBAC_GROUP || !apiVersion);

const addressOf = ({ kind, name, namespace }: Addressed & { kind: string }): Addressed => ({
  name,
  namespace: kind.startsWith('Cluster') ? '-' : namespace,
});
const roleOf = ({ roleKind, roleName, namespace }: Binding) => ({
  kind: roleKind === 'Role' && namespace !== undefined ? 'Role' : 'ClusterRole',
  name: roleName,
  namespace,
});
const accountOf = (subject: BindingSubject): Addressed | undefined =>
  subject.kind === 'ServiceAccount' ? subject : serviceAccountOf(subject.user ?? '');

/** The accounts that a token Secret or a custom resource names. */
const accountsNamedBy = ({ kind, field }: KubeObject) =>
  (/^(ServiceAccount|ConfigMap|CustomResourceDefinition)$/.test(kind) ? [] : field.leaves).flatMap(
    ({ key, parent, text }) =>
      text && text !== 'default' && /service-?account/i.test(`${String(parent?.key)} ${String(key)}`) ? text : [],
  );

/** A reference that finds nothing, with what kustomize would have made of it if it did. */
const spellingsOf = (name: string, { field, name: own }: KubeObject) => [
  name,
  ...(field.document.source.renderer === 'kustomize' ? withAffixesOf(own, name) : []),
];

/** Some objects, read for their ties. An end is loose unless they, or the layer below them, show that it is not. */
export class TiedObjects {
  readonly workloads: ReadonlyMap<KubeObject, Workload>;
  readonly bindings = new Map<KubeObject, Binding>();
  private readonly facts = new Set<string>();
  private readonly definitions: ReadonlyMap<unknown, KubeObject[]>;

  constructor(
    objects: readonly KubeObject[],
    private readonly below?: TiedObjects,
  ) {
    const workloads = workloadsIn(new Inventory(objects), '', () => undefined);
    this.workloads = new Map(workloads.map((workload) => [workload.object, workload]));
    for (const { account: name, namespace } of workloads) this.facts.add(fact('run', { name, namespace }));
    const definitions = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
    this.definitions = groupBy(definitions, ({ field }) => field.document.source);
    const applied = new Map<string, KubeObject>();
    for (const object of objects) {
      if (object.kind === 'ServiceAccount') this.facts.add(fact('defined', object));
      if (!isRbac(object)) continue;
      if (object.kind.endsWith('Binding')) this.bindings.set(object, readBinding(object, ''));
      applied.set(keyOfObject(object), object);
    }
    for (const { kind, roleName: name } of this.bindings.values())
      if (kind === 'RoleBinding') this.facts.add(fact('confined', { name, namespace: '' }));
    for (const object of applied.values())
      if (!below || !refusalsOf(object, Infinity).some(voidsObject)) this.learn(object);
  }

  private learn(object: KubeObject): void {
    this.facts.add(fact(object.kind, addressOf(object)));
    const binding = this.bindings.get(object);
    if (!binding) return;
    const role = roleOf(binding);
    this.facts.add(fact(`bound ${role.kind}`, addressOf(role)));
    for (const account of binding.subjects.map(accountOf)) if (account) this.facts.add(fact('granted', account));
  }

  private shows(what: string, addressed: Addressed): boolean {
    return this.facts.has(fact(what, addressed)) || (this.below?.shows(what, addressed) ?? false);
  }

  /** Whether a role or a binding of this kind and name is there. */
  defines(object: KubeObject): boolean {
    return this.shows(object.kind, addressOf(object));
  }

  hasRoleBindingTo({ name }: KubeObject): boolean {
    return this.shows('confined', { name, namespace: '' });
  }

  tiesOf(object: KubeObject): Ties {
    const ties: Ties = { has: [], wants: [], spelt: [], misspelt: [] };
    const [workload, binding] = [this.workloads.get(object), this.bindings.get(object)];
    if (workload) this.tieWorkload(workload, ties);
    if (object.kind === 'ServiceAccount') {
      this.tieAccount(object, ties);
      ties.has.push(...having('crowd', object.namespace));
      ties.spelt.push(
        ...having('account', object.namespace).map((sort) => ({ sort, name: object.name.toLowerCase() })),
      );
    }
    if (!workload && !isRbac(object)) ties.wants.push(...accountsNamedBy(object).map((name) => `named ${name}`));
    if (!isRbac(object)) return ties;
    const own = addressOf(object);
    ties.has.push(...having(`same ${object.kind} ${own.name}`, own.namespace));
    ties.wants.push(...wanting(`same ${object.kind} ${own.name}`, own.namespace));
    if (binding) this.tieBinding(binding, object, ties);
    else {
      ties.has.push(...having(`${object.kind} ${own.name}`, own.namespace));
      if (!this.shows(`bound ${object.kind}`, own)) ties.spelt.push({ sort: 'role', name: own.name });
      const groups = object.field.get('rules').items.flatMap((rule) => rule.get('apiGroups').texts);
      ties.misspelt.push(...[...new Set(groups)].map((name) => ({ sort: 'group', name })));
    }
    return ties;
  }

  private tieWorkload({ object, spec, account: name, namespace }: Workload, ties: Ties): void {
    const { name: title } = object;
    const beside = name === 'default' ? [title, title.replace(/-[^-]+$/, ''), `${title}-sa`] : [name];
    ties.has.push(`named ${name}`, ...having(`run ${name}`, namespace));
    ties.wants.push(...['default', ...beside].flatMap((each) => wanting(`account ${each}`, namespace)));
    // A controller is judged by all the rules for the definitions that it ships with.
    const shipped = electionFlag(spec.get('containers').items) && this.definitions.get(spec.document.source);
    for (const { field } of shipped ?? []) {
      const group = { sort: 'group', name: field.get('spec', 'group').text ?? '' };
      ties.spelt.push(group);
      ties.misspelt.push(group);
    }
    const isLost = name !== 'default' && !this.shows('defined', { name, namespace });
    if (isLost) this.tieLostAccount({ name, namespace }, object, ties);
    if (isLost || (maySchedule(spec) && !this.shows('granted', { name, namespace })))
      ties.wants.push(...wanting('idle', namespace));
  }

  private tieLostAccount({ name, namespace }: Addressed, referrer: KubeObject, ties: Ties): void {
    const isBuilt = referrer.field.document.source.renderer === 'kustomize';
    ties.wants.push(`named ${name}`, ...wanting('crowd', namespace));
    for (const sort of wanting('account', isBuilt ? undefined : namespace))
      ties.misspelt.push(...spellingsOf(name, referrer).map((each) => ({ sort, name: each.toLowerCase() })));
  }

  private tieAccount(account: Addressed, ties: Ties): void {
    const { name, namespace } = account;
    ties.has.push(`named ${name}`, ...having(`account ${name}`, namespace));
    if (!this.shows('run', account)) ties.has.push(...having('idle', namespace));
  }

  private tieBinding(binding: Binding, object: KubeObject, ties: Ties): void {
    const role = roleOf(binding);
    const address = addressOf(role);
    ties.wants.push(...wanting(`${role.kind} ${role.name}`, address.namespace));
    if (!this.shows(role.kind, address))
      ties.misspelt.push(...spellingsOf(role.name, object).map((name) => ({ sort: 'role', name })));
    for (const subject of binding.subjects) {
      const { kind, name, namespace } = subject;
      const account = accountOf(subject) ?? serviceAccountOf(name);
      if (account) {
        this.tieAccount(account, ties);
        ties.wants.push(...wanting(`account ${account.name}`, account.namespace));
      }
      if (kind !== 'ServiceAccount') ties.has.push(`${kind} ${name}`);
      if (kind === 'User') ties.wants.push(`User ${name}`);
      // It may be meant for an account of its name in any namespace.
      const isDefined = kind === 'ServiceAccount' && (name === 'default' ? namespace : this.shows('defined', subject));
      if (isDefined && !hasPlaceholder(namespace)) continue;
      if (kind === 'ServiceAccount') this.tieLostAccount(subject, object, ties);
      else ties.wants.push(`named ${name.split(/[:/]/).at(-1) ?? ''}`);
    }
  }
}
