// Writes a config value as text, in varied styles and with the slips that people make.
import { isList, isMapping } from '../../src/core/documents/field.js';
import { Raw } from './config-values.js';
import type { Random } from './random.js';

const SCALARS =
  'yes n off ~ null Null 0400 08 1_000 1e3 e3 1:30 . 2001-01-01 .inf .NaN 0x 0b2 +.5 1__0 _1 .5_5 0o8 yEs = !!str_5 !!int_"5" !!float_5 !!bool_"yes" !x_5'.split(
    ' ',
  );
const WRONG = [null, '', '5', 'true', 5, true, [], {}, [null], ['x'], { x: 1 }];

export function configText(random: Random, config: Record<string, unknown>): string {
  const json = random.chance(0.12);
  const slips = random.pick([0, 0, 0, 0.01, 0.03]);
  const slip = () => random.chance(slips);
  const anchors: string[] = [];

  const entriesOf = (value: Record<string, unknown>) =>
    Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
      if (item === undefined) return [];
      if (!slip()) return [[key, item]];
      return random.pick<[string, unknown][]>([
        [[key, random.pick(WRONG)]],
        [[key, new Raw(random.pick(SCALARS).replace(/^(!\S+?)_/, '$1 '))]],
        [[key, null]],
        [[random.pick([key.toLowerCase(), key.toUpperCase(), `${key}s`]), item]],
        [
          [key, item],
          [key, item],
        ],
      ]);
    });

  const flow = (value: unknown): string => {
    if (value instanceof Raw)
      return json && !/^-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?$/.test(value.text) && random.chance(0.97) ? 'true' : value.text;
    if (isList(value)) return `[${value.map(flow).join(', ')}]`;
    if (isMapping(value))
      return `{${entriesOf(value)
        .map(([key, item]) => `${json ? `"${key}"` : key}: ${flow(item)}`)
        .join(', ')}}`;
    return typeof value === 'string' && !json && /^[a-z][\w./-]+$/i.test(value) && value !== 'true'
      ? value
      : JSON.stringify(value);
  };

  const block = (value: unknown, indent: string): string => {
    if (isList(value) && value.length && random.chance(0.8))
      return value.map((item) => `\n${indent}-${block(item, `${indent}  `)}`).join('');
    const entries = isMapping(value) && (!indent || random.chance(0.8)) ? entriesOf(value) : [];
    if (!entries.length) return ` ${flow(value)}`;
    if (indent && anchors.length && slip()) return ` *${random.pick(anchors)}`;
    const lines = entries.map(([key, item]) => `\n${indent}${key}:${block(item, `${indent}  `)}`);
    // A merge of the first entry, which is sometimes written again beside it.
    const [first] = entries;
    if (first && indent && random.chance(0.04))
      lines.splice(
        0,
        random.chance(0.3) ? 0 : 1,
        `\n${indent}<<: {${first[0]}: ${flow(typeof first[1] === 'object' ? null : first[1])}}`,
      );
    const anchor = indent && random.chance(0.1) ? `a${random.between(0, 1e9)}` : '';
    if (anchor) anchors.push(anchor);
    return (anchor && ` &${anchor}`) + lines.join('');
  };

  if (json) return flow(config) + random.pick(['', '\n', '\n', '\n', '\n', '\n# comment\n']);
  if (random.chance(0.01)) return flow(config);
  const text =
    random.pick(['', '', '', '---', '# comment\n---', '%YAML 1.1\n---', '\ufeff']) +
    block(config, '') +
    random.pick(['\n', '\n', '', '\n...\n', '\n---\nsecond: document\n']);
  return random.chance(0.05) ? text.replaceAll('\n', '\r\n') : text;
}
