// The Applications that Argo CD makes of an ApplicationSet. What only a cluster or a service knows stays a placeholder.
import posix from 'path-browserify';
import { composed, composedList, composedMapping } from '../documents/composed.js';
import { isList, isMapping, type Field } from '../documents/field.js';
import type { KubeObject } from '../documents/objects.js';
import { firstRoot } from '../documents/parse.js';
import { leadsOfApplication } from './argo.js';
import type { Lead, Lookups } from './delivery.js';

/** By their dotted names. Go templates and the older ones differ in some names, and both are here. */
type Parameters = ReadonlyMap<string, string>;

/** Of a generator that cannot be run here, which may give a value for any name. */
const UNKNOWN: Parameters = new Map([['', '']]);

const normalized = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^a-z\d.-]/g, '-')
    .replace(/^[.-]+|[.-]+$/g, '');

const FUNCTIONS = new Map<string, (value: string, ...args: string[]) => string>([
  ['default', (value, fallback = '') => value || fallback],
  ['lower', (value) => value.toLowerCase()],
  ['normalize', normalized],
  ['replace', (value, from = '', to = '') => value.replaceAll(from, to)],
  ['trimPrefix', (value, prefix = '') => (value.startsWith(prefix) ? value.slice(prefix.length) : value)],
  ['trimSuffix', (value, suffix = '') => (suffix && value.endsWith(suffix) ? value.slice(0, -suffix.length) : value)],
]);

/** A name, `index .name KEY…`, or either piped through some functions. */
function evaluated(expression: string, parameters: Parameters): string | undefined {
  const [head = [], ...stages] = expression.split('|').map((stage) => [...stage.matchAll(/"([^"]*)"|\S+/g)]);
  const words = head.map(([word, quoted]) => quoted ?? word.replace(/^\$?\./, ''));
  const name = (words[0] === 'index' ? words.slice(1) : words.length === 1 ? words : []).filter(Boolean).join('.');
  if (!name) return undefined;
  const isDefaulted = stages[0]?.[0]?.[0] === 'default' && !parameters.has('');
  return stages.reduce<string | undefined>(
    (value, [call, ...rest]) => {
      const args = rest.flatMap(([, quoted]) => quoted ?? []);
      return value === undefined || args.length < rest.length
        ? undefined
        : FUNCTIONS.get(call?.[0] ?? '')?.(value, ...args);
    },
    parameters.get(name) ?? (isDefaulted ? '' : undefined),
  );
}

/** Each field keeps its place in the template. */
function filled(field: Field, parameters: Parameters): Field {
  const fill = (text: string) =>
    text.replace(/\{\{-?(.*?)-?\}\}/g, (written, expression: string) => evaluated(expression, parameters) ?? written);
  if (isList(field.value))
    return composedList(
      field,
      field.items.map((item) => filled(item, parameters)),
    );
  if (isMapping(field.value))
    return composedMapping(
      field,
      field.entries.map(([key, child]) => [fill(key), filled(child, parameters)]),
    );
  return field.text === undefined ? field : field.with(fill(field.text));
}

const flattened = (field: Field, prefix: readonly string[] = []): [string, string][] =>
  field.leaves.map((leaf) => [[...prefix, ...field.pathTo(leaf)].join('.'), leaf.scalar ?? '']);

function ofPath(git: Field, folder: string, file?: string): [string, string][] {
  const key = [git.get('pathParamPrefix').nonEmpty ?? [], 'path'].flat().join('.');
  const names = Object.entries({ basename: posix.basename(folder), ...(file && { filename: posix.basename(file) }) });
  const own: [string, string][] = [
    ['', folder],
    ['.path', folder],
    ...names.flatMap(([name, value]): [string, string][] => [
      [`.${name}`, value],
      [`.${name}Normalized`, normalized(value)],
    ]),
    ...folder.split('/').flatMap((segment, index): [string, string][] => [
      [`[${index}]`, segment],
      [`.segments.${index}`, segment],
    ]),
  ];
  return own.map(([suffix, value]) => [key + suffix, value]);
}

function ofGit(git: Field, { foldersLike, filesLike }: Lookups): Parameters[] {
  const repository = git.get('repoURL').text;
  const matches = <T>(key: string, isExcluded: boolean, like: (repository: string | undefined, glob: string) => T[]) =>
    git
      .get(key)
      .items.filter((item) => (item.get('exclude').value === true) === isExcluded)
      .flatMap((item) => like(repository, item.get('path').text ?? ''));
  const excluded = new Set([
    ...matches('directories', true, foldersLike),
    ...matches('files', true, filesLike).map(([path]) => path),
  ]);
  const folders = [...new Set(matches('directories', false, foldersLike))].filter((path) => !excluded.has(path));
  const files = [...new Map(matches('files', false, filesLike))].filter(([path]) => !excluded.has(path));
  const found = [
    ...folders.map((path) => ofPath(git, path)),
    ...files.flatMap(([path, source]) => {
      const root = firstRoot(source);
      return (isList(root.value) ? root.items : [root]).map((each) => [
        ...flattened(each),
        ...ofPath(git, posix.dirname(path), path),
      ]);
    }),
  ];
  if (!found.length) return [UNKNOWN];
  return found.map((own) => new Map([...own, ...flattened(filled(git.get('values'), new Map(own)), ['values'])]));
}

function parametersOf(generator: Field, lookups: Lookups): Parameters[] {
  const elements = generator.get('list', 'elements').items;
  if (elements.length) return elements.map((element) => new Map(flattened(element)));
  if (generator.get('git').exists) return ofGit(generator.get('git'), lookups);
  const [first, second] = generator.get('matrix', 'generators').items;
  if (!first || !second) return [UNKNOWN];
  return parametersOf(first, lookups).flatMap((outer) =>
    parametersOf(filled(second, outer), lookups).map((inner) => new Map([...inner, ...outer])),
  );
}

/** A generator's own template wins over that of the set, except where it is empty. */
function overridden(template: Field, own: Field): Field {
  if (!isMapping(own.value)) return own.exists && own.value !== '' ? own : template;
  return composed(
    template,
    Object.fromEntries(own.entries.map(([key, child]) => [key, overridden(template.get(key), child)])),
  );
}

export function leadsOfApplicationSet({ field }: KubeObject, lookups: Lookups): Lead[] {
  const spec = field.get('spec');
  const lacks = spec.get('templatePatch').nonEmpty ? ['its templatePatch'] : [];
  return spec.get('generators').items.flatMap((generator) => {
    const own = generator.entries.find(([key]) => key !== 'selector')?.[1] ?? generator;
    const template = overridden(spec.get('template'), own.get('template'));
    const wanted = generator.get('selector', 'matchLabels').entries;
    return parametersOf(generator, lookups)
      .filter((parameters) => wanted.every(([name, { text }]) => (parameters.get(name) ?? text) === text))
      .flatMap((parameters) => leadsOfApplication(filled(template, parameters)))
      .map((lead) => ('path' in lead ? { ...lead, lacks: [...lead.lacks, ...lacks] } : lead));
  });
}
