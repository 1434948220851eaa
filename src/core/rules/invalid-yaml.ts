import { brokenFileFault } from '../diagnosis/broken-file.js';
import type { Rule } from '../diagnosis/rule.js';
import { forgottenServiceAccount } from './forgotten-service-account.js';
import { missingPermission } from './missing-permission.js';
import { renderFailed } from './render-failed.js';
import { roleNotFound } from './role-not-found.js';

export const invalidYaml = {
  name: 'invalid-yaml',
  summary: 'A file that Kubernetes could not read',
  about:
    'The document is not YAML or JSON as Kubernetes reads it. Tabs, no-break spaces and lost indentation are named as the cause. The other documents and files are still checked.',
  traits: { malformedInput: true },
  supersedes: [renderFailed, missingPermission, roleNotFound, forgottenServiceAccount],
  check: ({ broken, setups }) =>
    broken
      // A scheduler reads its config by rules of its own.
      .filter(({ code, at }) => code !== 'flattened' && !setups.some(({ configSource }) => configSource === at.source))
      .map((file) => brokenFileFault(file, `This document cannot be read: ${file.cause}.`)),
} satisfies Rule;
