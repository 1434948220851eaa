import type { Rule } from '../diagnosis/rule.js';

export const leastRole = {
  name: 'least-role',
  summary: 'The least role that covers what an identity did',
  about:
    "This is the answer of [`audit`](audit.md), and no fault. Its `grant` has the roles and bindings, and its message says which rights were kept without being seen, such as a scheduler's right to preempt. Where the log has too many users to choose from, it lists them.",
  traits: { ofAudit: true },
} satisfies Rule;
