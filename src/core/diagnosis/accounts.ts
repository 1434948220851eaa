// The service accounts of the input, to be found by a name that misses them.
import type { Field } from '../documents/field.js';
import { fileOf } from '../documents/locate.js';
import { cached, groupBy, type KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { TypoIndex, withAffixesOf } from '../documents/typos.js';
import { serviceAccountUser } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';
import type { Failure } from './failure.js';
import type { Scope } from './scope.js';

export interface Account {
  readonly name: string;
  readonly namespace: string;
  readonly user: string;
  readonly object: KubeObject;
}

/** The API server's refusal of a workload's pods, for want of their account. */
export const accountRefusal = ({ namespace, account }: Workload): Failure => ({
  kind: 'create-account',
  subject: `error looking up service account ${namespace}/${account}:`,
});

const indexOf = (accounts: readonly Account[]) => new TypoIndex(accounts.map((each) => [each.name, each]));

export class Accounts {
  private readonly byNamespace: Map<string, Account[]>;
  private readonly bySource: Map<Source, Account[]>;
  private readonly names = new Map<string, TypoIndex<Account>>();
  private readonly built = new Map<Source, TypoIndex<Account>>();

  constructor({ inventory, policy }: Scope) {
    const all = inventory.ofKind('ServiceAccount', '').flatMap((object) => {
      const { name, namespace = policy.options.namespace } = object;
      return name && name !== 'default' ? { name, namespace, user: serviceAccountUser(namespace, name), object } : [];
    });
    this.byNamespace = groupBy(all, ({ namespace }) => namespace);
    this.bySource = groupBy(all, ({ object }) => fileOf(object.field));
  }

  in(namespace: string): readonly Account[] {
    return this.byNamespace.get(namespace) ?? [];
  }

  /** Those in the same file, chart or kustomization as an object. */
  beside(object: Field): readonly Account[] {
    return this.bySource.get(fileOf(object)) ?? [];
  }

  /** Those of a namespace for whose names this is a slip. */
  near(namespace: string, name: string): Account[] {
    return cached(this.names, namespace, () => indexOf(this.in(namespace))).closest([name.toLowerCase()]);
  }

  /** Those in a kustomization's output that an object there would name, had its reference been exact. */
  renamed(referrer: Field, name: string): Account[] {
    const source = fileOf(referrer);
    if (source.renderer !== 'kustomize') return [];
    const index = cached(this.built, source, () => indexOf(this.beside(referrer)));
    return index.closest([name, ...withAffixesOf(referrer.get('metadata', 'name').text ?? '', name)]);
  }
}

const known = new WeakMap<Scope, Accounts>();

export const accountsOf = (scope: Scope): Accounts => cached(known, scope, () => new Accounts(scope));
