// The syntax of an EnvironmentFile, as systemd's env-file.c reads it. It is not a shell's.
import type { Source, Span } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';

export interface UnitVariable extends Argument {
  readonly name: string;
  readonly at: Span;
}

/** Quotes count only at the start of a value or after other quotes, and may span lines. */
const QUOTED = /[ \t]*(?:'([^']*)'?|"((?:[^"\\]|\\[^]?)*)"?)/gy;
const ENTRY = new RegExp(
  String.raw`[#;].*|([^ \t\r\n][^=\r\n]*)(?:=((?:${QUOTED.source})*)[ \t]*(?<plain>(?:[^\\\r\n]|\\[^]?)*))?`,
  'g',
);

const inDoubleQuotes = (text: string) => text.replace(/\\(?:(["\\`$])|\n|$)/g, '$1');

/** White space at the end is dropped, unless it is escaped. */
const unquoted = (text: string) => text.replace(/\\(?:[\r\n]|$|([^]))|[ \t]+$/g, '$1');

/** Every `NAME=value`, also where the name is no valid one. */
export function variablesInFile(source: Source): UnitVariable[] {
  const variables: UnitVariable[] = [];
  let commentEnd = -Infinity;
  for (const { 0: written, 1: name, 2: quoted, groups, index } of source.text.matchAll(ENTRY)) {
    if (name === undefined && written.endsWith('\\')) commentEnd = index + written.length;
    if (name === undefined || quoted === undefined) continue;
    const pieces = [...quoted.matchAll(QUOTED)].map(
      ({ 1: single, 2: double = '' }) => single ?? inDoubleQuotes(double),
    );
    variables.push({
      name: name.trimEnd(),
      text: pieces.join('') + unquoted(groups?.plain ?? ''),
      at: { source, start: index, end: index + written.length },
      // Before systemd 254, a backslash at the end of a comment made the next line a part of it.
      unresolved: index - commentEnd === 1,
    });
  }
  return variables;
}
