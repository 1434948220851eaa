import type { Rule } from '../diagnosis/rule.js';

export const ungrantedRequest = {
  name: 'ungranted-request',
  summary: 'An audit log shows a request that was denied, or that the input does not allow',
  about:
    'A denied request is left out of the least role, and what the program would have done next is not in the log. A request that was allowed, though no rule of the input allows it, will be denied in a cluster that has only the input.',
  traits: { ofAudit: true },
} satisfies Rule;
