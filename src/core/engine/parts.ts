import { isUnitFile } from '../distributions/systemd/unit-file.js';
import { objectsIn } from '../documents/objects.js';
import { parse, type SyntaxProblem } from '../documents/parse.js';
import { lineAndColumn, offsetOfLine, type Source, type Span } from '../documents/source.js';
import type { NotChecked } from '../setup/launch.js';
import type { Part } from './scopes.js';

export interface Parts {
  readonly parts: Part[];
  readonly broken: SyntaxProblem[];
  readonly notChecked: NotChecked[];
  /** Some RBAC could not be read, so a right that seems to be missing may not be. */
  rbacUnread: boolean;
}

const looksLikeManifest = (text: string): boolean =>
  /(^|[{,\s])["']?((apiVersion|kube-scheduler-arg\+?)["']?\s*:|kind["']?\s*:\s*["']?[A-Z])/.test(text);

/** Of Go templates, Jinja and envsubst, of printf, and of a script's own making. */
const PLACEHOLDER = /\{[{%]|\$\{|[:-] %[sdvq]\b|: \{[A-Z_]+\}/;

function isTemplate(source: Source): boolean {
  if (source.origin === 'generated' || !PLACEHOLDER.test(source.text)) return false;
  const { documents, problems } = parse(source);
  const suspects = documents.filter(({ start, end }) => PLACEHOLDER.test(source.text.slice(start, end)));
  const names = suspects
    .flatMap(objectsIn)
    .flatMap(({ name, field }) => [name, ...field.get('subjects').items.map((subject) => subject.get('name').text)]);
  return (
    problems.some(({ at }) => PLACEHOLDER.test(textAround(at))) ||
    names.some((name) => PLACEHOLDER.test(name ?? '')) ||
    // YAML reads a bare `{{ x }}` as a mapping whose key is a mapping.
    suspects.some(({ value }) => hasMappingKey(value))
  );
}

/** A parser stops at a placeholder, or within two lines after one. One further off is part of some string. */
function textAround({ source, start }: Span): string {
  const { line } = lineAndColumn(source, start);
  const directive = /^\s*\{[{%]-?\s*(if|range|with|for|define|include)\b.*/m.exec(source.text)?.[0] ?? '';
  return directive + source.text.slice(offsetOfLine(source, Math.max(1, line - 2)), offsetOfLine(source, line + 1));
}

const hasMappingKey = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (Object.hasOwn(value, '[object Object]') || Object.values(value).some(hasMappingKey));

/** Sorts sources into what can be checked, what is broken, and what cannot be read as it stands. */
export function partsOf(sources: readonly Source[], named: ReadonlySet<string | undefined>): Parts {
  const result: Parts = { parts: [], broken: [], notChecked: [], rbacUnread: false };
  const unread = (text: string) => (result.rbacUnread ||= /kind\W+(Cluster)?Role/.test(text));
  for (const source of sources) {
    const { name, text, path } = source;
    if (text.includes('\0')) {
      const plain = text.replaceAll('\0', '');
      const [cause, remedy] = ['it holds NUL bytes, as UTF-16 without a byte order mark does', 'Save it as UTF-8.'];
      if (looksLikeManifest(plain))
        result.broken.push({ at: { source, start: 0, end: 0 }, cause, remedy, text: plain });
      else result.notChecked.push({ what: name, why: 'it is a binary file' });
      unread(plain);
    } else if (
      isUnitFile(path ?? '') ||
      /^\[(Unit|Service)\]\s*$/m.test(source.origin === 'stdin' ? text.slice(0, 200) : '')
    ) {
      result.parts.push({ source, objects: [] });
    } else if (isTemplate(source)) {
      if (looksLikeManifest(text))
        result.notChecked.push({ what: name, why: 'it is a template; check its chart, or its rendered output' });
      unread(text);
    } else if (
      named.has(path) ||
      source.origin !== 'file' ||
      /kind|apiVersion|scheduler|data-dir/i.test(text) ||
      path?.includes('rancher')
    ) {
      const { documents, problems } = parse(source);
      const given = named.has(path) || source.origin !== 'file';
      const relevant =
        (given && /\.(ya?ml|json)$/i.test(name)) ||
        looksLikeManifest(text) ||
        /\/rancher\/\w+\/config\.yaml/.test(path ?? '');
      if (given && !relevant && problems[0])
        result.notChecked.push({ what: name, why: `it is neither a manifest nor YAML (${problems[0].cause})` });
      for (const problem of relevant ? problems : []) {
        result.broken.push(problem);
        unread(problem.text);
      }
      result.parts.push({ source, objects: documents.flatMap(objectsIn) });
    }
  }
  return result;
}
