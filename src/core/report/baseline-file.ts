// The stored form of a baseline: JSON, with one finding on each line.
import type { Field } from '../documents/field.js';
import { describePlace, type Place } from '../documents/locate.js';
import { firstRoot, parse } from '../documents/parse.js';
import { anything, list, map, string, struct, type ShapeFault } from '../documents/shape.js';
import type { Source } from '../documents/source.js';
import { SchedkitError } from '../errors.js';
import { SEVERITIES } from '../statement.js';
import { printable } from './printable.js';
import type { BaselineEntry } from './report.js';

const VERSION = 1;

export function formatBaseline(entries: readonly BaselineEntry[]): string {
  const lines = entries
    .map(({ file, object, rule, code, field, args, severity }) =>
      printable(JSON.stringify({ file, object, rule, code, field, args, severity })),
    )
    .sort();
  return `{\n  "schedkitBaseline": ${VERSION},\n  "findings": [${lines.map((line) => `\n    ${line}`).join(',')}\n  ]\n}\n`;
}

/** The version is read from the text, so that a baseline with a merge conflict is still known to be one. */
function versionOf({ text }: Source): number | undefined {
  const [, version] = /^\s*(?:\{\s*)?"?schedkitBaseline"?\s*:\s*(\d+)/.exec(text) ?? [];
  return version === undefined ? undefined : Number(version);
}

export const isBaseline = (source: Source): boolean => versionOf(source) !== undefined;

/** Why a file is neither to be read nor to be replaced as a baseline. */
export function whyNoBaseline(source: Source): string | undefined {
  const version = firstRoot(source).get('schedkitBaseline').number ?? versionOf(source);
  if (version === undefined) return 'it is no baseline of schedkit';
  return version > VERSION
    ? `it is a baseline of version ${version}, and this schedkit knows version ${VERSION}; upgrade schedkit`
    : undefined;
}

export function parseBaseline(source: Source): BaselineEntry[] {
  const why = whyNoBaseline(source);
  if (why) throw new SchedkitError('usage', `cannot use ${source.name}: ${why}`);
  const damaged = (at: Place, cause: string) =>
    new SchedkitError(
      'usage',
      `${describePlace(at)}: the baseline is damaged: ${cause} Restore it, or write it again with --write-baseline.`,
    );
  const conflict = /^<{7} /m.exec(source.text)?.index;
  if (conflict !== undefined) throw damaged({ source, start: conflict, end: conflict }, 'it has a merge conflict.');
  const [broken] = parse(source).problems;
  if (broken) throw damaged(broken.at, `${broken.cause}.`);

  const root = firstRoot(source);
  const names = { file: string, object: string, rule: string, code: string, field: string, severity: string };
  const faults: ShapeFault[] = [];
  struct({ schedkitBaseline: anything, findings: list(struct({ ...names, args: map(anything) })) }).decode(
    root,
    faults,
  );
  const [fault] = faults;
  if (fault) throw damaged(fault.at, fault.message);
  if (!root.get('findings').exists) throw damaged(root, 'it has no list of findings.');

  const argOf = ([key, at]: [string, Field]) => [key, at.scalar ?? at.texts] as const;
  return root.get('findings').items.map((at) => {
    const [file, object, rule, code, field] = ['file', 'object', 'rule', 'code', 'field'].map(
      (key) => at.get(key).text,
    );
    const severity = SEVERITIES.find((each) => each === at.get('severity').text);
    if (!rule || !code || !severity)
      throw damaged(at, 'an entry needs a rule, a code, and error, warning or info as its severity.');
    const args = at.get('args').exists ? Object.fromEntries(at.get('args').entries.map(argOf)) : undefined;
    return { file, object, rule, code, field, args, severity };
  });
}
