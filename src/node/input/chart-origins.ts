// Leads from a document of helm's output to the files of the chart and of its values.
import { join } from 'node:path';
import { Field } from '../../core/documents/field.js';
import { spanOf, type PackedSpan } from '../../core/documents/locate.js';
import { cached } from '../../core/documents/objects.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import type { Generated, Source, Span } from '../../core/documents/source.js';
import { TemplateOrigins } from '../../core/origins/chart-lines.js';
import { namedTemplatesIn } from '../../core/origins/go-template.js';
import { FILES, type ValuePath } from '../../core/origins/template-steps.js';
import { chartsIn, findInChart, sourceIn, type ChartTree, type FileInChart } from './chart-tree.js';
import type { RenderContext } from './generator.js';

const HEADER = '---\n# Source: ';

/** Of two templates with one name, helm takes that of the chart above. */
function bodiesIn(top: ChartTree, context: RenderContext): Map<string, Span> {
  const templates = chartsIn(top)
    .reverse()
    .flatMap((chart) =>
      [...chart.files].flatMap(([path, file]) =>
        path.startsWith('templates/') && !Buffer.isBuffer(file) ? (sourceIn(chart, path, context) ?? []) : [],
      ),
    );
  return new Map(
    templates.flatMap((source) =>
      namedTemplatesIn(source.text).map(({ name, opening, closing }) => [
        name,
        { source, start: opening.end, end: closing.start },
      ]),
    ),
  );
}

/** The documents of the file that a template reads, or of each that it may read. */
function documentsIn(chart: ChartTree, name: string | undefined, context: RenderContext): Field[] {
  const mayBeRead = (path: string) => /\.(ya?ml|json)$/.test(path) && !/^(templates\/|values\.|Chart\.)/.test(path);
  return (name === undefined ? [...chart.files.keys()].filter(mayBeRead) : [name])
    .flatMap((path) => sourceIn(chart, path, context) ?? [])
    .flatMap((source) => parse(source).documents.map((document) => Field.root(document)));
}

/** A subchart sees what stands under its key in the values above it, and their `global`. */
function valuesFor({ levels, chart: own }: FileInChart, given: readonly Source[], context: RenderContext) {
  const keysFrom = (depth: number) => levels.slice(depth + 1).map(({ key = '' }) => key);
  const layers = [
    ...given.toReversed().map((source) => ({ source, keys: keysFrom(0) })),
    ...levels.map(({ chart }, depth) => ({ source: sourceIn(chart, 'values.yaml', context), keys: keysFrom(depth) })),
  ];
  return (path: ValuePath): Field[] =>
    path[0] === FILES
      ? documentsIn(own, path[1], context)
      : layers
          .flatMap(({ source, keys }) =>
            source ? firstRoot(source).get(...(path[0] === 'global' ? [] : keys), ...path) : [],
          )
          .filter(({ value }) => value !== undefined);
}

/** The dependency's line in the last chart that is not packed, or else that chart's name. */
function spanOfPacked({ levels, chart, path }: FileInChart, context: RenderContext): PackedSpan | undefined {
  const first = levels.findIndex((level) => level.chart.origin === 'packed');
  const [above, packed] = [levels[first - 1]?.chart, levels[first]];
  const definition = above && sourceIn(above, 'Chart.yaml', context);
  if (!definition || !packed) return undefined;
  const archive = packed.chart.shownAs;
  const packedFile = `${join(chart.shownAs, path).slice(archive.length + 1)} in ${archive}`;
  return { ...spanOf((packed.dependency ?? firstRoot(definition)).get('name')), packedFile };
}

export function writtenInChart(top: ChartTree, values: readonly Source[], context: RenderContext) {
  const origins = new Map<string, TemplateOrigins>();
  let bodies: Map<string, Span> | undefined;
  const bodyOf = (name: string) => (name ? (bodies ??= bodiesIn(top, context)).get(name) : undefined);
  return (generated: Generated): Span | undefined => {
    const { source, start } = generated.field.document;
    // A file in crds/ has one header for all its documents.
    const header = source.text.lastIndexOf(HEADER, Math.max(start, source.text.indexOf(HEADER)));
    const named = source.text.slice(header + HEADER.length, source.text.indexOf('\n', header + HEADER.length));
    const found = header < 0 ? undefined : findInChart(top, named);
    if (found?.chart.origin === 'packed') return spanOfPacked(found, context);
    const template = found && sourceIn(found.chart, found.path, context);
    if (!template) return undefined;
    const make = () => new TemplateOrigins(template, valuesFor(found, values, context), bodyOf);
    return cached(origins, named, make).spanOf(generated);
  };
}
