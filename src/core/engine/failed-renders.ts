// What the words of helm and kustomize say of why they failed.
import posix from 'path-browserify';
import type { FailedRender } from '../diagnosis/scope.js';
import { Field } from '../documents/field.js';
import { spanOf } from '../documents/locate.js';
import { isTemplate, parse } from '../documents/parse.js';
import { lineText, offsetOfLine, type Source, type Span } from '../documents/source.js';
import { repeatedKeys } from '../documents/strict.js';

type Culprit = FailedRender['culprit'];

/** The text of a Go template without its actions: a line that holds only actions is blank, and any other action is a word. */
function staticTextOf({ text }: Source): string {
  const blank = (written: string) => written.replace(/[^\n]/g, ' ');
  return text
    .replace(/^(?:[ \t]*\{\{(?:(?!\}\})[^])*\}\})+[ \t]*\r?$/gm, blank)
    .replace(/\{\{[^]*?\}\}/g, (written) => 'x'.repeat(written.length));
}

function wholeLine(source: Source, line: number): Span {
  const start = offsetOfLine(source, line);
  return { source, start, end: start + lineText(source, line).length };
}

/** The template that breaks a chart whatever its values are. `read` takes a path as helm gives it, which starts with the chart's name. */
export function culpritInChart(output: string, read: (path: string) => Source | undefined): Culprit {
  // A function that this helm lacks may be one of a newer helm.
  const [, unparsed = '', line, cause = ''] =
    /parse error (?:at|in) \((\S+?):(\d+)\): (?!function )(.*)/.exec(output) ?? [];
  const template = read(unparsed);
  if (template) return { at: wholeLine(template, Number(line)), cause };

  const invalid = read(/YAML parse error on (\S+):/.exec(output)?.[1] ?? '');
  const [problem] = invalid ? parse({ ...invalid, origin: 'generated', text: staticTextOf(invalid) }).problems : [];
  return invalid && problem && { at: { ...problem.at, source: invalid }, cause: problem.cause };
}

/** The manifest that kustomize refuses although it is YAML. */
export function culpritInKustomization(output: string, files: readonly Source[]): Culprit {
  const roots = files
    .filter((file) => !isTemplate(file))
    .flatMap((file) => parse(file).documents.map((document) => Field.root(document)));
  const key = /mapping key \\?"(.+?)\\?" already defined/.exec(output)?.[1];
  const repeated =
    key === undefined ? undefined : roots.flatMap(repeatedKeys).find((each) => each.key === key && !each.merged);
  if (repeated) return { at: repeated.at, cause: `the key ${repeated.key} is set twice, which kustomize refuses` };

  const [, file = '', missing] =
    /accumulating resources from '([^']+\.(?:ya?ml|json))': missing (kind|metadata\.name|Resource metadata)/.exec(
      output,
    ) ?? [];
  const incomplete = roots.find(
    (root) =>
      missing &&
      root.document.source.path?.endsWith(`/${posix.basename(file)}`) &&
      !(root.get('kind').exists && root.get('metadata', 'name').exists),
  );
  return (
    incomplete && {
      at: spanOf(incomplete),
      cause: `an object has no ${incomplete.get('kind').exists ? 'metadata.name' : 'kind'}`,
    }
  );
}
