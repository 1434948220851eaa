import type { Rule } from '../diagnosis/rule.js';

export const unusedPermission = {
  name: 'unused-permission',
  summary: 'An audit log never shows a right used',
  about:
    'It is a warning, since a log shows only its own period. The fix takes out exactly the unused rights, and is offered only where every subject that has the rule is audited. Rights whose use no log shows, and those that a scheduler or a client library needs now and then, are [not reported](audit.md#rights-that-stay).',
  traits: { ofAudit: true },
} satisfies Rule;
