import { printable } from './printable.js';
import type { Report } from './report.js';
import { describeBaseline, groupedByReason } from './summary.js';

const COMMANDS = { error: 'error', warning: 'warning', info: 'notice' };

const data = (text: string) => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
const property = (text: string) => data(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands, which GitHub shows as annotations. */
export function formatGithub({ findings, notChecked, baseline }: Report): string {
  return [
    ...findings.map(({ severity, rule, file, line, column, endColumn, inFile, message, remedy }) => {
      const place = `file=${property(file.replace(/^\.\//, ''))},line=${line},col=${column},endColumn=${endColumn},`;
      const text = `${inFile !== false ? '' : `${file}: `}${message}\n${remedy}`;
      return `::${COMMANDS[severity]} ${inFile !== false ? place : ''}title=${rule}::${data(text)}\n`;
    }),
    ...groupedByReason(notChecked).map((line) => `::notice title=not checked::${data(line)}\n`),
    ...(baseline ? [`::notice title=baseline::${data(describeBaseline(baseline))}\n`] : []),
  ].join('');
}
