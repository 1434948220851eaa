// What decides the objects that could not be read. Where that is equal on the two sides, they have not changed.
import { omissionsOf } from '../diagnosis/omissions.js';
import { holdsRbac } from '../diagnosis/rights.js';
import type { FailedRender } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import type { KubeObject } from '../documents/objects.js';
import { firstRoot } from '../documents/parse.js';
import type { Source } from '../documents/source.js';
import type { ComparedInput } from './side.js';

export const contentOfText = (text: string): string => text.replace(/[ \t\r]+$/gm, '').trim();

const contentOfTexts = (texts: Iterable<string>) => [...texts].map(contentOfText).join('\0');

export function contentOfRender({ definition, files }: FailedRender, side: ComparedInput): string {
  const [, folder] = /^(.*)\/Chart\.yaml$/s.exec(definition.path ?? '') ?? [];
  if (folder === undefined) return contentOfTexts([definition, ...files].map(({ text }) => text));
  return contentOfTexts([...side.chartFiles(folder).values(), ...side.values]);
}

/** A template that writes no kind of its own may include anything. */
const mayPrintRbac = (text: string) => holdsRbac(text) || !/^kind:/m.test(text);

/** For a chart that was rendered in part: its dependencies with their values, and the templates that were left out. */
export function contentOfOmissions(output: Source, side: ComparedInput): string {
  const files = side.chartFiles(output.path ?? '');
  const leftOut = [
    ...(omissionsOf(output)?.failure?.templates ?? []),
    ...side.session.input.gaps.flatMap(({ code, what }) => (code === 'missing-dependency' ? what : [])),
  ];
  const isLeftOut = (path: string) => leftOut.some((name) => `/${name}`.endsWith(`/${path}`));
  if ([...files].some(([path, text]) => isLeftOut(path) && mayPrintRbac(text)))
    return contentOfTexts([...files.values(), ...side.values]);

  const rootOf = (text = '') => firstRoot({ name: '', origin: 'generated', text });
  const dependencies = ['Chart.yaml', 'Chart.lock', 'requirements.yaml', 'requirements.lock'].flatMap(
    (path) => rootOf(files.get(path)).get('dependencies').items,
  );
  const keys = dependencies.flatMap((each) => each.get('alias').text ?? each.get('name').text ?? []);
  const values = [files.get('values.yaml'), ...side.values].map(rootOf);
  const conditions = dependencies.flatMap((each) => each.get('condition').text?.split(',') ?? []);
  const paths = keys.length ? [...keys, ...conditions, 'global', 'tags'].map((path) => path.trim().split('.')) : [];
  const passed = values.flatMap((root) => paths.map((path) => root.get(...path)));
  return toJson([...dependencies, ...passed].map(({ value }) => value ?? null));
}

/** The list item that a `file:line` names, such as a remote base of a kustomization. */
export function contentOfItem(place: string, side: ComparedInput): string | undefined {
  const [, name, line] = /^(.+):(\d+)$/s.exec(place) ?? [];
  const text = name === undefined ? undefined : side.textOf(name);
  if (text === undefined) return undefined;
  const [first = '', ...rest] = text.split('\n').slice(Number(line) - 1);
  const end = rest.findIndex((each) => each.trim() && each.search(/\S/) <= first.search(/\S/));
  return contentOfText([first, ...(end < 0 ? rest : rest.slice(0, end))].join('\n'));
}

/** Flux keeps the version of a chart in the release, or in the source that the release refers to. */
export function contentOfInstaller({ field }: KubeObject, objects: readonly KubeObject[]): string {
  const spec = field.get('spec');
  const reference = spec.get('chartRef').exists ? spec.get('chartRef') : spec.get('sourceRef');
  const [kind, name] = ['kind', 'name'].map((key) => reference.get(key).text);
  const sources = objects.filter((each) => each.kind === kind && each.name === name);
  const near = sources.filter((each) => each.field.document.source === field.document.source);
  return toJson(
    [spec, ...(near.length ? near : sources).map((each) => each.field.get('spec'))].map(({ value }) => value),
  );
}
