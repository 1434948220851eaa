import { distinct } from '../../documents/objects.js';
import { distance } from '../../documents/suggest.js';
import { constrainsImpersonation, type RoleRule } from '../objects.js';
import type { KnownResource } from '../resources.js';
import { joined, type Misreading } from './slip.js';
import { pluralOf, type Vocabulary } from './vocabulary.js';

const VERSION = /(^|\/)v\d+((alpha|beta)\d+)?$/;
const typeOf = (written: string) => written.replace(/\/.*/s, '');

/** Whether a name is a group's with some of its domain left out, added, doubled or spelt out. */
function isFormOf(written: string, { group, definedAt }: KnownResource): boolean {
  const [name = '', ...domain] = (group || 'core').split('.');
  if (!written.includes('.') || group.startsWith(`${written}.`)) return true;
  if (definedAt) return written === [group, ...domain].join('.');
  const forms = ['k8s.io', 'kubernetes.io', 'k8s.com', 'io'].flatMap((end) => [
    `${name}.${end}`,
    group.replace('k8s.io', end),
  ]);
  const [label = '', ...rest] = written.split('.');
  const isCutShort = label.length > 3 && name.startsWith(label) && rest.join() === domain.join();
  return forms.includes(written) || isCutShort || (group.includes('.') && distance(written, group) < 2);
}

/** A controller's role has a resource and its status in one group. This one has each in another. */
function isSplitFrom(written: string, { role, resources }: RoleRule, { name, group }: KnownResource): boolean {
  const parts = [name, `${name}/status`, `${name}/finalizers`];
  const listedUnder = (each: string) =>
    parts.filter((part) => role.rules.some((rule) => rule.apiGroups.includes(each) && rule.resources.includes(part)));
  const [here, there] = [listedUnder(written), listedUnder(group)];
  return (
    resources.some((part) => parts.includes(part)) &&
    there.length > 0 &&
    !here.some((part) => there.includes(part)) &&
    [...here, ...there].includes(name)
  );
}

/** The project's own CRD under its name with another domain, as after the domain was changed. */
function hasOtherDomain(written: string, { at }: RoleRule, { group, definedAt }: KnownResource): boolean {
  const [name, ...domain] = written.split('.');
  return (
    definedAt?.document.source === at.document.source &&
    group.startsWith(`${name ?? ''}.`) &&
    !/\b(k8s|kubernetes)\.io$/.test(domain.join('.'))
  );
}

/** The groups that the rule's own resources show to be meant. */
function shownByResources(written: string, rule: RoleRule, words: Vocabulary): string[] {
  const homes = distinct(rule.resources.map(typeOf)).map((type) => words.resources.named(type));
  const isForeign = !words.exists(written);
  const near = isForeign ? words.groupsNear(written) : [];
  // Without a definition, an object of the resource's kind shows its group.
  const hasObject = (group: string) =>
    [...words.kindsIn(group)].some((kind) => rule.resources.map(typeOf).includes(pluralOf(kind)));
  if (!homes.some(({ length }) => length)) return near.filter(hasObject);
  const isMeant = (home: KnownResource) =>
    (isForeign && (near.includes(home.group) || isFormOf(written, home) || hasOtherDomain(written, rule, home))) ||
    (home.definedAt !== undefined && isSplitFrom(written, rule, home));
  // Another group of the rule accounts for its own resources.
  const open = homes.filter((same) => !same.some(({ group }) => rule.apiGroups.includes(group)));
  const groups = open.map((same) => same.filter(isMeant).map(({ group }) => group)).filter(({ length }) => length);
  const shared = groups[0]?.filter((group) => groups.every((each) => each.includes(group))) ?? [];
  return distinct(shared.length ? shared : groups.flat());
}

const NO_MATCH = 'no request matches it there';

/** A built-in group that stands alone, and has none of the resources, while one other group has them all. */
function misplaced(written: string, { apiGroups, resources }: RoleRule, words: Vocabulary): Misreading | undefined {
  // A rule for `extensions` did work once, and a newer group may gain a resource that is a CRD today.
  if (apiGroups.length > 1 || written === 'extensions') return undefined;
  const homes = resources.map((each) =>
    words.resources.named(typeOf(each)).filter(({ definedAt }) => !definedAt || !written.includes('.')),
  );
  const [group, other] = distinct(homes.flat().map((home) => home.group));
  if (group === undefined || other !== undefined || homes.some(({ length }) => !length)) return undefined;
  return { code: 'misplaced', why: NO_MATCH, meant: [group] };
}

export function misreadGroup(written: string, rule: RoleRule, words: Vocabulary): Misreading | undefined {
  if (written === '*' || constrainsImpersonation(rule)) return undefined;
  if (rule.resources.some((each) => words.resources.find(written, typeOf(each)))) return undefined;
  if (words.isClosed(written)) return misplaced(written, rule, words);
  const several = joined(written, (word) => misreadGroup(word, rule, words));
  if (several) return several;
  if (written.includes('*'))
    return { code: 'glob', why: '* is a wildcard only on its own', meant: [], advice: 'Name each group.' };
  const bare = written.replace(VERSION, '').toLowerCase();
  if (/^(core|api|["'\s]*)$/.test(bare)) return { code: 'core', why: 'the name of the core group is ""', meant: [''] };
  if (bare !== written) {
    const why = VERSION.test(written) ? 'a group has no version' : 'groups are in lower case';
    return { ...(misreadGroup(bare, rule, words) ?? { meant: [bare] }), code: 'misspelt', why };
  }
  const shown = shownByResources(written, rule, words);
  // A custom group has a dot. With a wildcard there is only the spelling to go by.
  const bySpelling = () =>
    written.includes('.')
      ? words.groupsNear(written)
      : [...words.resources.builtInGroups].filter((group) => group && distance(group.replace(/\..*/, ''), written) < 2);
  const meant = shown.length || !rule.resources.includes('*') || words.exists(written) ? shown : bySpelling();
  if (!meant.length) return undefined;
  const quoted = meant.map((group) => JSON.stringify(group));
  return {
    code: 'misspelt',
    why: NO_MATCH,
    meant,
    advice: quoted[1] && `List each resource under its own group: ${quoted.join(' or ')}.`,
    isGuess: true,
  };
}
