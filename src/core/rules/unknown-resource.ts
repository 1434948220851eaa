import type { Rule } from '../diagnosis/rule.js';
import { slipFaults } from '../diagnosis/slip-faults.js';

export const unknownResource = {
  name: 'unknown-resource',
  summary: 'A rule names a resource in a way that no request does',
  about:
    "The API server accepts any word, and compares it with the lower-case plural in a request's path. A singular, a kind, a short name, a wrong plural, `deployments.apps`, `pods/logs` or `pods/*` therefore grants nothing. Add-ons ask for resources that no API serves, so an unknown word is reported only if the release or the input shows what it stands for. It is an error when a workload thereby cannot list or watch a CRD that ships with it, write that CRD's status, or take the lease of its leader election. It is a note if another entry gives the right, and otherwise a warning.",
  check: (scope, isExplained) => slipFaults('resources', scope, isExplained),
} satisfies Rule;
