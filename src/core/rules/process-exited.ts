import type { Rule } from '../diagnosis/rule.js';

export const processExited = {
  name: 'process-exited',
  summary: 'The program stopped, for a reason that no other rule knows',
  about:
    "The program's own words are passed on. `check --scheduler-binary` reports here too, when that binary refuses a config in which no rule finds a fault.",
  signals: {
    exited: ({ subject }) => ({
      message: `The program exited: ${subject}`,
      remedy: 'Run schedkit check on its manifests.',
    }),
  },
} satisfies Rule;
