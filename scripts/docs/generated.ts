import { format, resolveConfig } from 'prettier';
import { configJsonSchema, listRules } from '../../src/index.js';

function rulesPage(): string {
  const rules = listRules();
  return [
    '# Rules',
    '<!-- Generated from src/core/rules by `npm run generate:docs`. -->',
    'An **error** will fail. A **warning** is risky, or depends on something that the input cannot show. To change a severity or ignore a finding, see [CI](ci.md).',
    [
      '| Rule | Finds | In |',
      '| --- | --- | --- |',
      ...rules.map(({ name, summary, commands }) => `| [${name}](#${name}) | ${summary} | ${commands.join(', ')} |`),
    ].join('\n'),
    ...rules.map(({ name, summary, about }) => `## ${name}\n\n${summary}.\n\n${about}`),
  ].join('\n\n');
}

/** The files that are made from the source, by path. */
export async function generatedFiles(): Promise<Record<string, string>> {
  const filepath = 'docs/rules.md';
  return {
    [filepath]: await format(rulesPage(), { ...(await resolveConfig(filepath)), filepath }),
    'schema/kube-scheduler-configuration.json': `${JSON.stringify(configJsonSchema(), null, 2)}\n`,
  };
}
