import { Field } from '../documents/field.js';
import { lineAndColumn, lineText, offsetOfLine, type Generated, type Source, type Span } from '../documents/source.js';

/** The line of a template that produced a generated line: the same text, or the same key, or else that of a line above. */
export function spanInTemplate({ span, field: { document } }: Generated, template: Source): Span {
  const end = offsetOfLine(span.source, lineAndColumn(span.source, span.start).line + 1);
  const above = span.source.text
    .slice(document.start, end)
    .trimEnd()
    .split('\n')
    .map((text) => text.trim());
  const lines = template.text.split('\n').map((text) => text.trim());
  const from = Math.max(0, lines.indexOf(`kind: ${Field.root(document).get('kind').text ?? ''}`) - 1);
  for (let generated = above.pop(); generated !== undefined; generated = above.pop()) {
    const key = /^(- )?[^:=]+[:=]/.exec(generated)?.[0] ?? generated;
    for (const matches of generated
      ? [(text: string) => text === generated, (text: string) => text.startsWith(key)]
      : []) {
      const found = lines.flatMap((text, index) => (index >= from && matches(text) ? [index] : []));
      const index = found[above.filter(matches).length] ?? found[0];
      if (index === undefined) continue;
      const start = offsetOfLine(template, index + 1) + lineText(template, index + 1).search(/\S|$/);
      return { source: template, start, end: start + (lines[index]?.length ?? 0) };
    }
  }
  return { source: template, start: offsetOfLine(template, from + 1), end: offsetOfLine(template, from + 1) };
}
