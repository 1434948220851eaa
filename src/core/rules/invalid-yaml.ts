import type { Rule } from '../diagnosis/rule.js';

export const invalidYaml: Rule = {
  name: 'invalid-yaml',
  summary: 'A file that Kubernetes could not read',
  about:
    'The document is not YAML or JSON as Kubernetes reads it. Tabs, no-break spaces and lost indentation are named as the cause. The other documents and files are still checked.',
  check: ({ broken, setups }) =>
    broken
      .filter(({ at }) => !setups.some(({ configSource }) => configSource === at.source))
      .map(({ at, cause, remedy }) => ({
        severity: 'error',
        at,
        message: `This document cannot be read: ${cause}.`,
        remedy,
      })),
};
