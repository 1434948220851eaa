import posix from 'path-browserify';
import { groupBy } from '../../documents/objects.js';
import type { Source, Span } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { Survey } from '../distribution.js';

export const UNIT_FOLDERS = [
  '/etc/systemd/system',
  '/usr/local/lib/systemd/system',
  '/usr/lib/systemd/system',
  '/lib/systemd/system',
];

/** A systemd service with its drop-ins applied. */
export interface Unit {
  readonly name: string;
  readonly source: Source;
  /** The words of ExecStart, the program first. */
  readonly command: readonly Argument[];
  readonly environment: ReadonlyMap<string, string>;
  readonly settings: ReadonlyMap<string, string>;
}

interface Assignment {
  readonly key: string;
  /** Continuations and the comments between them are blanked, so that offsets hold. */
  readonly value: string;
  readonly at: Span;
}

export function assignmentsIn(source: Source): Assignment[] {
  const blank = (text: string) => ' '.repeat(text.length);
  const text = source.text.replace(/\\[ \t]*(?:\r\n?|\n)(?:[ \t]*[#;].*(?:\r\n?|\n))*/g, blank);
  return [...text.matchAll(/^([ \t]*(\w+)[ \t]*=)(.*)/gm)].map(
    ({ 1: head = '', 2: key = '', 3: value = '', index }) => {
      const start = index + head.length;
      return { key, value: value.trimEnd(), at: { source, start, end: start + value.length } };
    },
  );
}

/** Words as systemd splits them: quotes group, and a backslash escapes. */
export function wordsIn({ value, at }: Pick<Assignment, 'value' | 'at'>): Argument[] {
  return [...value.matchAll(/(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/g)].map(({ 0: written, index }) => ({
    text: written.replace(
      /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/g,
      (_, double?: string, single?: string, escaped?: string) =>
        double?.replace(/\\(.)/g, '$1') ?? single ?? escaped ?? '',
    ),
    at: { source: at.source, start: at.start + index, end: at.start + index + written.length },
  }));
}

/** A word that is `$VAR` becomes the variable's words; `${VAR}` stays within its word. */
function expand(word: Argument, environment: ReadonlyMap<string, string>, complete: boolean): Argument[] {
  const valueOf = (name: string) => environment.get(name) ?? (complete ? '' : undefined);
  const whole = /^\$(\w+)$/.exec(word.text)?.[1];
  if (whole !== undefined) {
    const words = valueOf(whole)?.match(/\S+/g) ?? [];
    return valueOf(whole) === undefined
      ? [{ ...word, unresolved: true }]
      : words.map((text) => ({ text: text.replace(/["']/g, ''), at: word.at }));
  }
  const text = word.text.replace(/\$\{(\w+)\}/g, (written, name: string) => valueOf(name) ?? written);
  return [{ ...word, text: text.replaceAll('%%', '%'), unresolved: /\$\{|%[a-zA-Z]/.test(text.replaceAll('%%', '')) }];
}

function readUnit(name: string, files: readonly Source[], { node }: Survey): Unit[] {
  const assignments = files.flatMap(assignmentsIn);
  const start = assignments.findLast(({ key }) => key === 'ExecStart');
  if (!start) return [];
  const environment = new Map<string, string>();
  for (const { text } of assignments.filter(({ key }) => key === 'Environment').flatMap(wordsIn)) {
    environment.set(text.split('=')[0] ?? '', text.slice(text.indexOf('=') + 1));
  }
  let complete = true;
  for (const { value, at } of assignments.filter(({ key }) => key === 'EnvironmentFile')) {
    const lookup = node.read(
      value
        .trim()
        .replace(/^-/, '')
        .replaceAll('%N', name.replace(/\.service$/, '')),
      'other',
      at.source,
    );
    complete &&= lookup.state === 'found';
    for (const entry of lookup.state === 'found' ? assignmentsIn(lookup.source) : [])
      environment.set(entry.key, entry.value.trim().replace(/^(["'])(.*)\1$/s, '$2'));
  }
  const command = wordsIn(start)
    .map((word, index) => (index ? word : { ...word, text: word.text.replace(/^[-@:+!]+/, '') }))
    .flatMap((word) => expand(word, environment, complete));
  const settings = new Map(assignments.map(({ key, value }) => [key, value.trim()]));
  return [{ name, source: start.at.source, command, environment, settings }];
}

/** A unit or a drop-in, but not the link to one that enables it. */
export const UNIT_FILE = /(?<!\.(wants|requires)\/[^/]*)(\.service|\.service\.d\/[^/]+\.conf)$/i;

export const isUnit = ({ path, origin, text }: Source): boolean =>
  origin === 'stdin' ? /^\[(Unit|Service)\]\s*$/m.test(text.slice(0, 2000)) : UNIT_FILE.test(path ?? '');

export function unitsIn(survey: Survey): Unit[] {
  const files = survey.sources.filter(isUnit);
  const isDropIn = ({ name }: Source) => name.endsWith('.conf');
  const nameOf = (source: Source) =>
    isDropIn(source) ? posix.basename(posix.dirname(source.name), '.d') : posix.basename(source.name);
  return [...groupBy(files, nameOf)].flatMap(([name, own]) => {
    const dropIns = own.filter(isDropIn).sort((a, b) => (posix.basename(a.name) < posix.basename(b.name) ? -1 : 1));
    const units = own.filter((source) => !isDropIn(source));
    // A unit under /etc hides the packaged one of the same name.
    const local = units.filter(({ path }) => path?.includes('/etc/systemd/'));
    const chosen = local.length ? local : units;
    return chosen.length
      ? chosen.flatMap((unit) => readUnit(name, [unit, ...dropIns], survey))
      : readUnit(name, dropIns, survey);
  });
}
