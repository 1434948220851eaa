import { commentsIn } from '../documents/comments.js';
import { Field, formatPath, isMapping, type Key } from '../documents/field.js';
import { describePlace } from '../documents/locate.js';
import { parseYaml } from '../documents/parse.js';
import { shownArgument } from '../documents/secrets/text.js';
import type { Shape } from '../documents/shape.js';
import type { Source } from '../documents/source.js';
import { parseComponentFile, repeatedKeys } from '../documents/strict.js';
import { didYouMean } from '../documents/suggest.js';
import { SchedkitError } from '../errors.js';
import { isCertainError, withAssumptions } from '../statement.js';
import { loadConfig, type EffectiveConfig } from './load.js';
import { PRESETS, withPresets, withSetting } from './presets.js';
import type { Binary } from './registry.js';
import { CONFIG_HEADER, CONFIG_KIND, configShape } from './schema.js';
import { configVersionOf } from './version.js';

/** What a config is made from, in the order of application. */
export interface Tuning {
  readonly base?: Field;
  readonly presets: readonly string[];
  /** `path=value`. */
  readonly settings: readonly string[];
}

export function readBaseConfig(source: Source): Field {
  const parsed = parseComponentFile(source);
  if ('cause' in parsed)
    throw new SchedkitError('invalid-config', `${describePlace(parsed.at)}: ${parsed.cause}. ${parsed.remedy}`);
  const root = Field.root(parsed);
  const [repeated] = repeatedKeys(root);
  if (repeated)
    throw new SchedkitError('invalid-config', `${describePlace(repeated.at)}: the key ${repeated.key} is set twice`);
  if (isMapping(root.value) && (root.get('kind').text ?? CONFIG_KIND) === CONFIG_KIND) return root;
  throw new SchedkitError('invalid-config', `${source.name} is not a ${CONFIG_KIND}`);
}

/** A note, if some comments of a config are in none of the texts that were made from it. */
export function lostComments(base: Field | undefined, texts: readonly string[]): string[] {
  if (!base) return [];
  const { source, start, end } = base.document;
  const lost = commentsIn(source.text.slice(start, end)).filter((each) => !texts.some((text) => text.includes(each)));
  return lost.length ? [`${lost.length} of the comments in ${source.name} could not be carried over.`] : [];
}

function applySetting(config: unknown, setting: string): unknown {
  const refuse = (why: string) => new SchedkitError('usage', `--set ${shownArgument(setting)}: ${why}`);
  const [, written, text] = /^([\w-]+(?:\.[\w-]+|\[\d+\])*)=(.*)$/s.exec(setting) ?? [];
  if (written === undefined || text === undefined)
    throw refuse('write PATH=VALUE, as in profiles[0].schedulerName=batch');
  const path = written.split(/[.[\]]+/).flatMap((key): Key[] => (key ? [/^\d+$/.test(key) ? Number(key) : key] : []));
  let [field, shape]: [Field, Shape<unknown> | undefined] = [Field.of(config, 'config', 'generated'), configShape];
  for (const key of path) {
    if (typeof key === 'number' && key > field.items.length)
      throw refuse(`${formatPath(field.path)} has ${field.items.length} items`);
    [field, shape] = [field.get(key), shape?.child?.(key)];
  }
  if (shape?.schema.type === 'string') return withSetting(config, path, text);
  const parsed = parseYaml({ name: '--set', origin: 'generated', text }, [0, text.length]);
  if ('cause' in parsed) throw refuse(`the value is not YAML (${parsed.cause})`);
  return withSetting(config, path, parsed.value ?? undefined);
}

export function tunedConfig({ base, presets, settings }: Tuning): unknown {
  for (const name of presets) {
    if (Object.hasOwn(PRESETS, name)) continue;
    const known = Object.keys(PRESETS);
    throw new SchedkitError(
      'usage',
      `there is no preset "${name}".${didYouMean(name, known)} Presets: ${known.join(', ')}`,
    );
  }
  // The two last beta versions have the fields of v1, and validation finds any that differ.
  const converts = base && /^v1beta[23]$/.test(configVersionOf(base) ?? '');
  const start = { ...CONFIG_HEADER, ...(isMapping(base?.value) ? base.value : {}), ...(converts ? CONFIG_HEADER : {}) };
  return settings.reduce(applySetting, withPresets(start, presets));
}

/** The effective config and what is doubtful in it. Throws if the binary would refuse it. */
export function requireValid(
  config: unknown,
  binary: Binary,
  base?: Field,
): { effective: EffectiveConfig; doubts: string[] } {
  const { effective, faults } = loadConfig(Field.of(config, 'config', 'generated'), binary);
  const worded = (fatal: boolean) =>
    faults
      .filter((fault) => isCertainError(fault) === fatal)
      .map((fault) => {
        const { at, remedy } = fault;
        const written = at instanceof Field ? base?.get(...at.path) : undefined;
        return `${written?.exists && written.document.source.text ? `${describePlace(written)}: ` : ''}${withAssumptions(fault)} ${remedy}`;
      });
  if (effective && !worded(true).length) return { effective, doubts: worded(false) };
  throw new SchedkitError('invalid-config', ['the scheduler would refuse this config:', ...worded(true)].join('\n  '));
}
