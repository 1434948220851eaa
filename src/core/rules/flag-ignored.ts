import { eachSetup, fixOf, type Rule } from '../diagnosis/rule.js';
import type { Edit } from '../documents/edit.js';
import { Field, formatPath } from '../documents/field.js';
import { REPLACED_BY_CONFIG, type Flag } from '../setup/flags.js';
import { configRootOf } from '../setup/setup.js';
import { commentsOfFlag, moveFlagOut, silencedFlags } from '../setup/silenced.js';

/** `at` is where the config would have the field. A setting without an entry serves other components too. */
function remedyFor({ words: [word] }: Flag, field: string, at: Field | undefined): string {
  if (!word?.setting || !at) return `Set ${field} in the file, and remove the flag.`;
  const { name, text } = at.document.source;
  const path = formatPath(at.path);
  const where = path === field ? ` in ${text ? 'the config' : name}` : '';
  return `Set ${path}${where}${word.entry ? `, and remove ${word.setting}` : ''}.`;
}

export const flagIgnored = {
  name: 'flag-ignored',
  summary: 'A flag has no effect beside --config',
  about: `With \`--config\`, these are silently ignored: ${[...REPLACED_BY_CONFIG.keys()].map((name) => `\`--${name}\``).join(', ')}. There is no finding where the file says the same. \`--fix\` moves a flag into the file, unless the file has another value.`,
  check: eachSetup(function* (setup) {
    const { flags, config, configKnown, loaded } = setup;
    if (!flags.get('config')?.value || !configKnown) return;
    const silenced = silencedFlags(flags);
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
      const [at, value] = [configRootOf(setup)?.get(...path), silenced.find((each) => each.flag === flag)?.value];
      // Where the file has a value of its own, either may be the one that was meant.
      const moved: Edit[] | undefined =
        at && !at.exists && value !== undefined
          ? [{ op: 'set', at, value }, { op: 'comment', at, lines: commentsOfFlag(flag) }, ...(moveFlagOut(flag) ?? [])]
          : undefined;
      yield {
        code: 'replaced-by-config',
        args: { flag: name, path: field },
        values: [flag.value, loaded?.root.get(...path).text],
        severity: 'warning',
        at: flag.at,
        message: `--${name} is ignored because --config is set; the scheduler uses ${field}, which is ${used}.`,
        remedy: remedyFor(flag, field, at),
        fix: fixOf(`Move --${name} into the config, as ${field}`, moved),
      };
    }
  }),
} satisfies Rule;
