import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { REPLACED_BY_CONFIG } from '../setup/flags.js';

export const flagIgnored = {
  name: 'flag-ignored',
  summary: 'A flag has no effect beside --config',
  about: `With \`--config\`, these are silently ignored: ${[...REPLACED_BY_CONFIG.keys()].map((name) => `\`--${name}\``).join(', ')}. There is no finding where the file says the same.`,
  check: eachSetup(function* ({ flags, config, configKnown, loaded }) {
    if (!flags.get('config')?.value || !configKnown) return;
    for (const [name, path] of REPLACED_BY_CONFIG) {
      const flag = flags.get(name);
      const used = Field.of({ ...config }, 'config', 'generated').get(...path).scalar;
      if (
        !flag ||
        flag.byDistribution ||
        flag.unresolved ||
        !used ||
        used === String(flags.boolean(name) ?? '') ||
        used === flag.value
      )
        continue;
      const field = path.join('.');
      yield {
        code: 'replaced-by-config',
        args: { flag: name, path: field },
        values: [flag.value, loaded?.root.get(...path).text],
        severity: 'warning',
        at: flag.at,
        message: `--${name} is ignored because --config is set; the scheduler uses ${field}, which is ${used}.`,
        remedy: `Set ${field} in the file, and remove the flag.`,
      };
    }
  }),
} satisfies Rule;
