import { distinct } from '../../documents/objects.js';
import { distance, listed } from '../../documents/suggest.js';
import type { KnownResource } from '../resources.js';
import { joined, type Misreading } from './slip.js';
import { pluralOf, type Vocabulary } from './vocabulary.js';

/** A kubelet asks for these, though no API serves them. */
const OF_KUBELET = ['metrics', 'stats', 'log', 'spec', 'pods', 'healthz', 'configz', 'checkpoint'];

/** Any resource has `finalizers`, which admission asks for when an owner reference is set. */
function subresourcesOf(resource: KnownResource | undefined): string[] {
  const served = resource?.definedAt ? ['status', 'scale'] : (resource?.subresources ?? []);
  return [...served, ...(resource?.name === 'nodes' && !resource.group ? OF_KUBELET : []), 'finalizers'];
}

/** The subresource that a word is, or is a slip for. */
function meantSubresource(written: string, resource: KnownResource | undefined): string | undefined {
  const known = subresourcesOf(resource);
  if (known.includes(written) || OF_KUBELET.includes(written) || written === 'status') return written;
  const word = written.toLowerCase().replace(/[-_]/g, '');
  const isForm = (name: string) => [`${name}es`, name.replace(/(ion|ing|rs)$/, '')].includes(word);
  return (
    known.find((name) => name === word) ??
    known.find((name) => (resource !== undefined && isForm(name)) || distance(word, name) < 2)
  );
}

const namesOf = (resources: readonly KnownResource[]) => distinct(resources.map(({ name }) => name));

function whyNot(word: string, { name, kind, singular, shortNames }: KnownResource): Pick<Misreading, 'code' | 'why'> {
  const plural = 'and a rule takes the plural in lower case';
  if (word === kind) return { code: 'kind', why: `${word} is the kind, ${plural}` };
  if (word.toLowerCase() === name) return { code: 'upper-case', why: 'resources are in lower case' };
  if ([kind.toLowerCase(), singular].includes(word))
    return { code: 'singular', why: `${word} is the singular, ${plural}` };
  if (shortNames?.includes(word))
    return { code: 'short-name', why: `${word} is a short name, which only kubectl reads` };
  return { code: 'misspelt', why: `the plural of ${kind} is ${name}` };
}

/** A resource of which the input has no definition. */
function misreadUnknown(word: string, groups: readonly string[], words: Vocabulary): Misreading | undefined {
  // The resources of the metrics APIs are the names of metrics.
  if (!/^[A-Za-z\d]+$/.test(word) || groups.some((group) => group === '*' || group.includes('metrics')))
    return undefined;
  const lower = word.toLowerCase();
  const isKind = !lower.endsWith('s') && groups.some((group) => words.kindsIn(group).has(lower));
  if (!isKind && !/^[A-Z]/.test(word)) return undefined;
  const plural = lower.endsWith('s') ? lower : pluralOf(lower);
  return {
    code: word === lower ? 'singular' : 'upper-case',
    why: `${isKind ? `${word} is the name of a kind, and ` : ''}a rule takes the plural in lower case`,
    meant: [plural],
    advice: `Write the plural of its CustomResourceDefinition, which is likely ${plural}.`,
    isGuess: word === lower,
  };
}

/** The part before any slash, which no group of the rule is known to have. */
function misreadType(word: string, groups: readonly string[], words: Vocabulary): Misreading | undefined {
  // The right name in the wrong group is another fault.
  if (words.resources.named(word).length) return undefined;
  const areKnown = groups.every((group) => words.knows(group) || words.isClosed(group));
  const aliased = groups
    .flatMap((group) => words.aliased(group, word))
    .filter(({ kind }) => areKnown || word.length > 4 || word.toLowerCase() === kind.toLowerCase());
  const misspelt =
    aliased.length || !areKnown ? [] : groups.flatMap((group) => words.misspelt(group, word.toLowerCase()));
  const found = [...aliased, ...misspelt];
  if (found[0]) {
    const meant = namesOf(found);
    const advice = meant[1] && `Write ${meant.join(' or ')}.`;
    return { ...whyNot(word, found[0]), meant, advice, isGuess: misspelt.some(({ definedAt }) => definedAt) };
  }
  if (!groups.every((group) => words.isClosed(group))) return misreadUnknown(word, groups, words);
  const [elsewhere] = word.length > 2 ? words.aliased('*', word).filter(({ definedAt }) => !definedAt) : [];
  const advice = elsewhere && `Write ${elsewhere.name}, under the group ${JSON.stringify(elsewhere.group)}.`;
  return elsewhere && { ...whyNot(word, elsewhere), meant: [elsewhere.name], advice };
}

/** `deployments.apps` and `apps/deployments`, which are kubectl's forms, and `pods.log` or `exec` for a subresource. */
function misjoined(written: string, groups: readonly string[], words: Vocabulary): Misreading | undefined {
  const find = (name: string) => groups.flatMap((group) => words.aliased(group, name))[0];
  const [, head = '', tail = ''] = /^([^./:_]+)[.:_](.+)$/.exec(written) ?? /^([^./]+)-([^-/]+)$/.exec(written) ?? [];
  const [, before, after = ''] = /^(.*)\/([^/]+)$/.exec(written) ?? [];
  const [domain = '', below] = tail.split('/');
  const forms = [
    [domain.replace(/^v\d\w*(\.|$)/, ''), head, below],
    [before?.replace(/(^|\/)v\d\w*$|^core$/, ''), after],
  ];
  for (const [group, name = '', subresource] of forms) {
    const [resource] = group === undefined ? [] : words.aliased(group, name);
    const isListed = group !== undefined && (groups.includes(group) || groups.includes('*'));
    if (!name || !(resource ?? (isListed && group.includes('.')))) continue;
    const meant = [resource?.name ?? name, ...(subresource ? [subresource] : [])].join('/');
    const advice = isListed ? undefined : `Write ${meant}, under the group ${JSON.stringify(group)}.`;
    return { code: 'with-group', why: 'the group belongs in apiGroups alone', meant: [meant], advice };
  }
  const isBare = /^(logs?|exec|attach|port-?forward|eviction)$/.test(written) && groups.every((group) => !group);
  const owner = find(isBare ? 'pods' : head);
  const subresource = owner && meantSubresource(isBare ? written : tail, owner);
  return subresource && subresourcesOf(owner).includes(subresource)
    ? {
        code: 'subresource',
        why: 'a subresource follows its resource and a slash',
        meant: [`${owner.name}/${subresource}`],
      }
    : undefined;
}

function misreadGlob(written: string, groups: readonly string[], words: Vocabulary): Misreading {
  const [type = '', below] = written.split('/');
  const [resource] = groups.flatMap((group) => words.aliased(group, type.replaceAll('*', '')));
  const name = resource?.name ?? type;
  const own = subresourcesOf(resource).filter((each) => !resource?.definedAt || each !== 'scale');
  const meant =
    below === '*' ? distinct([...own, ...(resource ? [] : ['status'])]).map((each) => `${name}/${each}`) : [name];
  const examples = resource ? `, such as ${listed(meant.slice(0, 3))}` : '';
  return {
    code: 'glob',
    why: '* is a wildcard only on its own, or for the resource as in */status',
    meant: written === '*/*' ? ['*'] : meant,
    advice: `Name each ${below === '*' ? 'subresource' : 'resource'} that is needed${examples}.`,
  };
}

/** `groups` are those that the rule means. */
export function misreadResource(written: string, groups: readonly string[], words: Vocabulary): Misreading | undefined {
  const [type = '', below, ...more] = written.split('/');
  const find = (name: string) =>
    words.resources.named(name).find(({ group }) => groups.includes(group) || groups.includes('*'));
  if (written === '*' || !written || (below === undefined && find(type))) return undefined;
  const several = joined(written, (word) => misreadResource(word, groups, words));
  if (several) return several;
  if (below?.includes('*') || (type !== '*' && type.includes('*'))) return misreadGlob(written, groups, words);
  const trimmed = written.replace(/^\/|\/$/g, '');
  if (trimmed !== written && find(trimmed.replace(/\/.*/, '')))
    return { code: 'misspelt', why: 'it has a stray slash', meant: [trimmed] };

  const ofType = find(type) ? undefined : misreadType(type, groups, words);
  const resource = find(ofType?.meant[0] ?? type);
  if (!resource && !ofType) {
    const reading = misjoined(written, groups, words);
    if (reading) return reading;
  }
  if (below === undefined || more.length) return more.length ? undefined : ofType;
  if (resource && ['apps', 'batch'].includes(resource.group) && /^(logs?|exec|attach|portforward)$/.test(below)) {
    const advice = `Allow pods/${below.replace(/s$/, '')}, under the group "".`;
    return { code: 'of-pods', why: 'only pods have that subresource', meant: [], advice };
  }
  const subresource = meantSubresource(below, resource) ?? below;
  if (ofType) return { ...ofType, meant: ofType.meant.map((name) => `${name}/${subresource}`) };
  return subresource === below
    ? undefined
    : { code: 'subresource', why: `the subresource is named ${subresource}`, meant: [`${type}/${subresource}`] };
}
