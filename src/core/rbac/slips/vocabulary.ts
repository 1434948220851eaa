import { cached, distinct, groupBy, type Inventory } from '../../documents/objects.js';
import { distance } from '../../documents/suggest.js';
import { TypoIndex } from '../../documents/typos.js';
import { PLUGIN_RESOURCES } from '../plugin-resources.js';
import type { KnownResource, Resources } from '../resources.js';

/** The plural that a kind most likely has. */
export const pluralOf = (kind: string): string =>
  `${kind.replace(/(?<![aeiou])y$/, 'ie').replace(/(ss|x|[cs]h)$/, '$1e')}s`;

/** The words that people write for a resource, in lower case. */
function aliasesOf({ name, kind, singular, shortNames = [] }: KnownResource): string[] {
  const singulars = [kind.toLowerCase(), singular ?? '', name.replace(/s$/, '')].filter(Boolean);
  return [
    ...[name, `${name}s`, `${name}es`],
    ...singulars.flatMap((word) => [word, `${word}s`, `${word}es`, word.replace(/y$/, 'ies')]),
    ...shortNames.flatMap((word) => [word, `${word}s`]),
  ].map((word) => word.replaceAll('-', ''));
}

const groups = new WeakMap<Resources, Map<string, KnownResource[]>>();

/** What the release and the input show of groups and resources. Each index is made when a word first needs it. */
export class Vocabulary {
  private readonly byGroup: Map<string, KnownResource[]>;
  private readonly aliases = new Map<string, Map<string, { resource: KnownResource }[]>>();
  private readonly typos = new Map<string, TypoIndex<KnownResource>>();
  private groupTypos: TypoIndex<string> | undefined;
  private kinds: Map<string, Set<string>> | undefined;

  constructor(
    readonly resources: Resources,
    private readonly inventory: Inventory,
  ) {
    this.byGroup = cached(groups, resources, () => groupBy(resources.all, ({ group }) => group));
  }

  /** Whether some resource of a group is known. */
  knows(group: string): boolean {
    return this.byGroup.has(group);
  }

  /** Whether all of them are. */
  isClosed(group: string): boolean {
    return this.resources.builtInGroups.has(group) || group === 'extensions';
  }

  /** Whether anything but a rule speaks for a group's existence. */
  exists(group: string): boolean {
    return (
      this.knows(group) ||
      this.isClosed(group) ||
      this.kindsIn(group).size > 0 ||
      PLUGIN_RESOURCES.some((each) => each.group === group)
    );
  }

  private get kindsByGroup(): Map<string, Set<string>> {
    if (this.kinds) return this.kinds;
    const kinds = (this.kinds = new Map<string, Set<string>>());
    for (const { group, kind, field } of this.inventory.objects) {
      cached(kinds, group, () => new Set<string>()).add(kind.toLowerCase());
      if (kind === 'APIService') cached(kinds, field.get('spec', 'group').text ?? '', () => new Set<string>()).add('');
    }
    return kinds;
  }

  /** The kinds of the input's objects in a group, in lower case. */
  kindsIn(group: string): ReadonlySet<string> {
    return this.kindsByGroup.get(group) ?? new Set();
  }

  /** The resources of a group, or with `*` of any, for which a word is another name. */
  aliased(group: string, word: string): KnownResource[] {
    const index = cached(this.aliases, group, () => {
      const own = group === '*' ? this.resources.all : (this.byGroup.get(group) ?? []);
      const pairs = own.flatMap((resource) => distinct(aliasesOf(resource)).map((alias) => ({ alias, resource })));
      return groupBy(pairs, ({ alias }) => alias);
    });
    return index.get(word.toLowerCase().replace(/[-_]/g, ''))?.map(({ resource }) => resource) ?? [];
  }

  /** The resources of a group for which a word is a slip. A custom group may have more than the input defines. */
  misspelt(group: string, word: string): KnownResource[] {
    const own = this.byGroup.get(group) ?? [];
    if (!this.isClosed(group))
      return cached(this.typos, group, () => new TypoIndex(own.map((each) => [each.name, each] as const))).near(word);
    const within = (most: number) =>
      own.filter(({ name }) => Math.abs(name.length - word.length) <= most && distance(word, name) <= most);
    const closest = within(1);
    return closest.length || word.length < 9 ? closest : within(2);
  }

  /** The groups of the release, or of the input's definitions and objects, for which a word is a slip. */
  groupsNear(word: string): string[] {
    this.groupTypos ??= new TypoIndex(
      [...this.byGroup.keys(), ...this.kindsByGroup.keys()].map((group) => [group, group]),
    );
    return this.groupTypos.near(word);
  }
}
