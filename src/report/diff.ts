import { structuredPatch } from 'diff';
import { redactLines } from './redact.js';

/** A unified diff. Its lines are matched as they are, and shown with credentials hidden. */
export function unifiedDiff(name: string, before: string, after: string): string {
  const shown = (text: string) => {
    const lines = text.split('\n');
    return redactLines(lines.map((line) => line.replace(/\r$/, ''))).map(
      (line, index) => line + (lines[index]?.endsWith('\r') ? '\r' : ''),
    );
  };
  const [from, to] = [shown(before), shown(after)];
  const hunks = structuredPatch(name, name, before, after, undefined, undefined, { context: 3 }).hunks.flatMap(
    ({ oldStart, oldLines, newStart, newLines, lines }) => {
      let [old, next] = [oldStart - 1, newStart - 1];
      const body = lines.map((line) => {
        if (line.startsWith('\\')) return line;
        if (line.startsWith('+')) return `+${to[next++] ?? ''}`;
        if (line.startsWith(' ')) next++;
        return `${line.charAt(0)}${from[old++] ?? ''}`;
      });
      return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...body];
    },
  );
  return [`--- ${name}`, `+++ ${name}`, ...hunks, ''].join('\n');
}
