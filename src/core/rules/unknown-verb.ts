import type { Rule } from '../diagnosis/rule.js';
import { slipFaults } from '../diagnosis/slip-faults.js';

export const unknownVerb = {
  name: 'unknown-verb',
  summary: 'A rule has a verb that no request has',
  about:
    "The API server accepts any verb, and add-ons have their own, such as `use` and `own`. Reported are a slip or upper case in one of Kubernetes' verbs, several verbs in one string, a word of HTTP or kubectl such as `post` or `describe` on a known resource, a rule for reviews, `pods/log` or finalizers that lacks their only verb, and `list` or `watch` without `get` on a URL. The severity is as for `unknown-resource`.",
  check: (scope, isExplained) => slipFaults('verbs', scope, isExplained),
} satisfies Rule;
