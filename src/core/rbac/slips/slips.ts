// The words of a rule that no request can match, where the release or the input shows what they stand for.
import { cached } from '../../documents/objects.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { rightsOf } from '../grant.js';
import { isBuiltIn, type RoleRule } from '../objects.js';
import type { Policy } from '../policy.js';
import type { AccessRequest } from '../request.js';
import { misreadGroup } from './groups.js';
import { misreadName, misreadUrl } from './names.js';
import { misreadResource } from './resources.js';
import type { Misreading, RuleList, Slip } from './slip.js';
import { misplacedVerb, misreadMethod, misreadVerb } from './verbs.js';
import { Vocabulary } from './vocabulary.js';

interface RuleReading {
  readonly slips: readonly Slip[];
  /** The rule with what each slip stands for in its place. */
  readonly meant: RoleRule;
}

const vocabularies = new WeakMap<Policy, Vocabulary>();
const vocabularyOf = (policy: Policy) =>
  cached(vocabularies, policy, () => new Vocabulary(policy.resources, policy.inventory));

/** Whether all that a rule lists are resources that an API is known to serve. */
export function isOrdinary(policy: Policy, { apiGroups, resources }: RoleRule): boolean {
  const words = vocabularyOf(policy);
  const isServed = (name: string) =>
    policy.resources
      .named(name)
      .some(({ group, isVirtual }) => !isVirtual && (apiGroups.includes(group) || apiGroups.includes('*')));
  return resources.every((written) =>
    written === '*' ? apiGroups.every((group) => words.knows(group)) : isServed(written.replace(/\/.*/s, '')),
  );
}

function read(policy: Policy, rule: RoleRule): RuleReading {
  const words = vocabularyOf(policy);
  const slips: Slip[] = [];
  let meant = rule;
  const judge = (list: RuleList, misread: (written: string) => Misreading | undefined) => {
    const found = new Map<number, Slip>();
    rule[list].forEach((written, index) => {
      const reading = misread(written);
      if (reading && !hasPlaceholder(written)) found.set(index, { ...reading, rule, list, index, written });
    });
    if (!found.size) return;
    slips.push(...found.values());
    const corrected = rule[list].flatMap((written, index) => {
      const others = found.get(index)?.meant;
      return others && (others.length || list === 'resourceNames') ? others : written;
    });
    meant = { ...meant, [list]: corrected };
  };
  if (rule.nonResourceURLs.length) {
    judge('nonResourceURLs', misreadUrl);
    judge('verbs', (verb) => misreadMethod(verb, rule));
    return { slips, meant };
  }
  // Each list is read by what the ones before it mean.
  judge('apiGroups', (group) => misreadGroup(group, rule, words));
  judge('resources', (resource) => misreadResource(resource, meant.apiGroups, words));
  judge('verbs', (verb) => misreadVerb(verb, () => isOrdinary(policy, meant)) ?? misplacedVerb(verb, meant));
  if (rule.resourceNames.length && isOrdinary(policy, meant))
    judge('resourceNames', (name) => misreadName(name, meant));
  return { slips, meant };
}

const readings = new WeakMap<RoleRule, RuleReading>();
const readingOf = (policy: Policy, rule: RoleRule): RuleReading =>
  isBuiltIn(rule) ? { slips: [], meant: rule } : cached(readings, rule, () => read(policy, rule));

export const slipsIn = (policy: Policy, rule: RoleRule): readonly Slip[] => readingOf(policy, rule).slips;

export const meantRule = (policy: Policy, rule: RoleRule): RoleRule => readingOf(policy, rule).meant;

/** The rights that a slip was to give, without the pairs of a group and a resource that are known not to exist. */
export function rightsMeantBy(policy: Policy, { rule, list, meant, code }: Slip, namespace?: string): AccessRequest[] {
  // A pattern of names stands for any name.
  if (!meant.length && list !== 'resourceNames') return [];
  const words = vocabularyOf(policy);
  // The empty name would itself match a request without one.
  const rights = rightsOf({ ...meantRule(policy, rule), [list]: code === 'empty' ? ['*'] : meant }, namespace);
  const exists = ({ group, resource }: AccessRequest) => policy.resources.find(group, resource) !== undefined;
  const found = new Set(rights.filter(exists).map(({ resource }) => resource));
  const real = rights.filter(
    (right) =>
      exists(right) ||
      right.resource === '*' ||
      !(words.isClosed(right.group) || (found.has(right.resource) && words.knows(right.group))),
  );
  return real.length ? real : rights;
}
