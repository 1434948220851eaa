import type { Fault, Rule } from '../diagnosis/rule.js';
import { annotationsOn, commentsIn } from '../diagnosis/suppression.js';
import { didYouMean } from '../documents/suggest.js';

export const invalidIgnore = (ruleNames: () => readonly string[]): Rule => ({
  name: 'invalid-ignore',
  summary: 'An ignore comment or annotation that has no effect',
  about:
    'To silence a finding, name its rule and give a reason: `# schedkit-ignore RULE: REASON`, or the annotation `schedkit/ignore: "RULE: REASON"`.',
  check: ({ sources, inventory }) =>
    [
      ...sources.flatMap((source) => [...(source.build?.files.values() ?? [source])]).flatMap(commentsIn),
      ...inventory.objects.flatMap(({ field }) => annotationsOn(field)),
    ].flatMap(({ rules, reason, at }): Fault[] => {
      const unknown = rules.find((rule) => !ruleNames().includes(rule));
      if (unknown === undefined && reason) return [];
      const fault = unknown === undefined ? 'gives no reason' : `names no rule called ${JSON.stringify(unknown)}`;
      const remedy = `Write RULE: REASON.${unknown === undefined ? '' : didYouMean(unknown, ruleNames())}`;
      return [
        {
          code: unknown === undefined ? 'no-reason' : 'unknown-rule',
          args: { rules },
          severity: 'warning',
          at,
          message: `This ignore ${fault}, so it has no effect.`,
          remedy,
        },
      ];
    }),
});
