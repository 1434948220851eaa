import { describeDenials } from '../diagnosis/grants.js';
import type { Rule } from '../diagnosis/rule.js';

export const startupDenials = {
  name: 'startup-denials',
  summary: 'Denials that ended by themselves',
  about:
    'A starting API server answers before it has created its built-in roles, so the first requests of a scheduler are denied. They are called harmless only if the log goes on to show success: the lease acquired, caches synced, the same request allowed, or two minutes without a retry.',
  causes: {
    startup: (cause) => ({
      severity: 'info',
      message: `${cause.identity.user} was denied for a while (${describeDenials(cause)}), and the log shows that this ended by itself. That is harmless, and usual while an API server starts and has yet to create its roles.`,
      remedy: 'Nothing to do.',
    }),
  },
} satisfies Rule;
