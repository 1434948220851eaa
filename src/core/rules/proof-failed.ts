import type { Rule } from '../diagnosis/rule.js';

export const proofFailed = {
  name: 'proof-failed',
  summary: 'A step of verify failed on the real control plane',
  about:
    "The message is the API server's or the scheduler's own. The report's `steps` say whether `check` predicted it.",
} satisfies Rule;
