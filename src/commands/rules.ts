import { RULES } from '../core/rules/index.js';

export interface RuleInfo {
  readonly name: string;
  readonly summary: string;
  /** Why it happens, and when it is an error. Markdown. */
  readonly about: string;
  readonly commands: readonly ('check' | 'explain' | 'verify' | 'why' | 'audit')[];
}

export function listRules(): RuleInfo[] {
  return RULES.map(({ name, summary, about, check, signals, causes, traits }) => {
    const commands = [
      ...(check ? (['check'] as const) : []),
      ...((signals ?? causes) ? (['explain'] as const) : []),
      ...(traits?.ofWhy ? (['why'] as const) : []),
      ...(traits?.ofAudit ? (['audit'] as const) : []),
    ];
    return { name, summary, about, commands: commands.length ? commands : ['verify'] };
  });
}
