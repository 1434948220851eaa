import { isTypo } from '../../documents/typos.js';
import { VERBS } from '../grant.js';
import type { RoleRule } from '../objects.js';
import { joined, type Misreading } from './slip.js';

/** For a rule whose resources are all stored objects. Signers and add-ons' virtual resources do have names with `*`. */
export function misreadName(written: string, { verbs, resourceNames, at }: RoleRule): Misreading | undefined {
  if (!verbs.every((verb) => verb === '*' || VERBS.includes(verb))) return undefined;
  if (/[*?]|\.\+|\[\w-\w|^\^|\$$/.test(written)) {
    const advice = written === '*' ? 'To allow every name, leave resourceNames out.' : 'List each name in full.';
    return { code: 'glob', why: 'names are compared as they stand, and no object has that one', meant: [], advice };
  }
  if (written.includes('/')) {
    const why = 'a name has no slash: neither its namespace nor its kind is part of it';
    const name = written.slice(written.lastIndexOf('/') + 1);
    return { code: 'with-slash', why, meant: [name], advice: `Write ${name}, in a role for that object's namespace.` };
  }
  // A chart leaves a name empty when a value is not set.
  const isEmptyAlone = !resourceNames.some(Boolean) && at.document.source.renderer !== 'helm';
  if (isEmptyAlone && verbs.some((verb) => ['get', 'update', 'patch', 'delete'].includes(verb))) {
    const advice = 'Name the objects, or leave resourceNames out to allow every name.';
    return { code: 'empty', why: 'that matches only the requests which name no object', meant: [], advice };
  }
  return joined(written, () => undefined);
}

/** A URL's `*` counts only at its end. */
export function misreadUrl(written: string): Misreading | undefined {
  const several = joined(written, misreadUrl);
  if (several || /^\**$/.test(written)) return several;
  if (/\*[^*]/.test(written))
    return { code: 'glob', why: '* is a wildcard only at the end', meant: [], advice: 'Name each path.' };
  const path = written.replace(/^https?:\/\/[^/]*|\?.*/g, '').replace(/^\/?/, '/');
  if (path !== written)
    return {
      code: 'not-a-path',
      why: 'only the path of a request is compared, which starts with a slash',
      meant: [path],
    };
  return isTypo(written, '/metrics') && !written.endsWith('*')
    ? { code: 'misspelt', why: 'metrics are served at /metrics', meant: ['/metrics'], isGuess: true }
    : undefined;
}
