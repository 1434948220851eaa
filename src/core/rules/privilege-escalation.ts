import type { Rule } from '../diagnosis/rule.js';

export const privilegeEscalation = {
  name: 'privilege-escalation',
  summary: 'Someone tried to grant rights that they do not hold',
  about:
    'The API server lets nobody create or bind a role with more rights than their own. The fault is with whoever applies the role, such as an operator or a CI account, and not with its subject.',
  signals: {
    escalation: ({ subject }) => ({
      message: `A role or binding was refused as privilege escalation, since the one who applies it does not hold its rights: ${subject.replace(/\s+/g, ' ')}`,
      remedy:
        'Take those rules out of the role, or have an administrator apply it or give the applier exactly those rights.',
    }),
  },
} satisfies Rule;
