import { distance } from '../../documents/suggest.js';
import { ESCALATING_VERBS } from '../escalation.js';
import { VERBS } from '../grant.js';
import type { RoleRule } from '../objects.js';
import { joined, type Misreading } from './slip.js';

/** The words of HTTP, of kubectl and of plain English, with the verbs that their requests have. */
const OTHER_WORDS: Readonly<Record<string, string>> = {
  post: 'create',
  put: 'update',
  replace: 'update',
  remove: 'delete',
  describe: 'get list',
  read: 'get list watch',
  view: 'get list watch',
  write: 'create update patch',
  apply: 'patch create',
  edit: 'patch update',
  modify: 'patch update',
};
/** kubectl's commands that are a request to a subresource. */
const COMMANDS: Readonly<Record<string, string>> = {
  exec: 'create on pods/exec',
  logs: 'get on pods/log',
  'port-forward': 'create on pods/portforward',
  scale: 'patch on the subresource scale',
};

function misspelt(word: string, isOrdinary: boolean): string[] {
  const known = [...VERBS, ...ESCALATING_VERBS, 'approve'];
  if (known.includes(word)) return [word];
  // An add-on may ask for `set`, `match` or `find`.
  const startsAlike = (verb: string) => word.slice(0, 2).includes(verb.charAt(0));
  const lettersOf = (text: string) => Array.from(text).sort().join('');
  const isFormOf = (verb: string) =>
    lettersOf(verb) === lettersOf(word) || verb.replace(/e$/, '') === word.replace(/(ing|ed|es)$/, '');
  const form = isOrdinary ? VERBS.find(isFormOf) : undefined;
  if (form) return [form];
  return known.filter(
    (verb) => ((isOrdinary && VERBS.includes(verb) && word !== 'set') || startsAlike(verb)) && distance(word, verb) < 2,
  );
}

/** `isOrdinary` says whether the rule's resources are all known ones, for which Kubernetes' own verbs are the usual. */
export function misreadVerb(written: string, isOrdinary: () => boolean): Misreading | undefined {
  if (written === '*' || VERBS.includes(written) || ESCALATING_VERBS.includes(written)) return undefined;
  const several = joined(written, (word) => misreadVerb(word, isOrdinary));
  if (several) return several;
  const word = written.toLowerCase();
  if (word.includes('*')) {
    const meant = VERBS.filter((verb) => verb.startsWith(word.replace(/\*.*/s, '')));
    return { code: 'glob', why: '* is a wildcard only on its own', meant, advice: 'Name each verb.' };
  }
  const meant = misspelt(word, isOrdinary());
  if (meant.includes(written)) return undefined;
  if (meant.length) {
    const why = meant[0] === word ? 'verbs are in lower case' : 'no request has that verb';
    return { code: 'misspelt', why, meant, advice: meant[1] && `Write ${meant.join(' or ')}.` };
  }
  if (!isOrdinary()) return undefined;
  const why = 'no request for such a resource has that verb';
  if (word === 'all') return { code: 'other-word', why, meant: VERBS, advice: 'Name each verb.' };
  if (Object.hasOwn(COMMANDS, word))
    return { code: 'other-word', why, meant: [], advice: `Allow ${COMMANDS[word] ?? ''}.` };
  const verbs = Object.hasOwn(OTHER_WORDS, word) ? OTHER_WORDS[word]?.split(' ') : undefined;
  const advice = verbs?.[1] && `Write those that are needed of ${verbs.join(', ')}.`;
  return verbs && { code: 'other-word', why, meant: verbs, advice };
}

/** None of these is a stored object, so each is asked for with one verb. Admission asks for `finalizers`. */
const ONE_VERB = {
  create: /^((token|(self|local)?subject(access|rules)?)reviews|pods\/(binding|eviction)|serviceaccounts\/token)$/,
  get: /^pods\/log$/,
  update: /\/finalizers$/,
};

/** One of Kubernetes' verbs, in a rule whose resources all take another one alone. */
export function misplacedVerb(written: string, { resources, verbs }: RoleRule): Misreading | undefined {
  if (!VERBS.includes(written) || !resources.length || verbs.includes('*')) return undefined;
  const [only] = Object.entries(ONE_VERB).find(([, pattern]) => resources.every((each) => pattern.test(each))) ?? [];
  if (!only || verbs.some((verb) => verb === only || !VERBS.includes(verb))) return undefined;
  // Kyverno reviews its own right to read whatever a policy matches.
  if (only === 'create' && verbs.includes('watch')) return undefined;
  const advice = `Write ${only} if it is needed, or remove the rule.`;
  return { code: `only-${only}`, why: `the only verb that is asked for there is ${only}`, meant: [only], advice };
}

/** The verb of a request for a URL is its HTTP method. kube-rbac-proxy asks with create and update too. */
export function misreadMethod(written: string, { verbs }: RoleRule): Misreading | undefined {
  if (written === 'get' || verbs.includes('get') || verbs.includes('*')) return undefined;
  const several = joined(written, () => undefined);
  if (several) return several;
  const word = written.toLowerCase();
  const why = 'the verb of a request for a URL is its HTTP method, in lower case';
  if (['list', 'watch', 'read'].includes(word) || misspelt(word, false).includes('get'))
    return { code: 'not-a-method', why, meant: ['get'] };
  return word !== written && /^(post|put|patch|delete|head)$/.test(word)
    ? { code: 'not-a-method', why, meant: [word] }
    : undefined;
}
