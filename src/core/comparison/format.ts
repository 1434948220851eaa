import colors from 'picocolors';
import { printable, printableJson } from '../report/printable.js';
import type { TextStyle } from '../report/text.js';
import type { Comparison } from './comparison.js';
import { Outliner, verdictOf, type OutlineItem } from './outline.js';

export const DIFF_FORMATS = ['text', 'json', 'markdown'] as const;
export type DiffFormat = (typeof DIFF_FORMATS)[number];

const FEW = 3;
/** GitHub takes 65,536 characters in a comment. */
const MOST_MARKDOWN = 60_000;
const MOST_QUOTED = 300;

function asText(comparison: Comparison, { color = false, verbose }: TextStyle): string {
  const paint = colors.createColors(color);
  const signs = { '+': paint.green, '-': paint.red, '~': paint.cyan, '?': String };
  const sections = new Outliner(printable, verbose ? Infinity : FEW).sections(comparison);
  const lines = sections.flatMap(({ title, items }) => [
    paint.bold(title),
    ...items.flatMap(({ sign, text, warning, details }) => [
      `  ${signs[sign](`${sign} ${text}`)}`,
      ...(warning ? [`    ${paint.yellow(`! ${warning}`)}`] : []),
      ...details.map((detail) => `    ${paint.dim(detail)}`),
    ]),
    '',
  ]);
  return `${[...lines, verdictOf(comparison)].join('\n')}\n`;
}

/** In a code span nothing is markup, a link or a mention. Its fence must be longer than any run of backticks in it. */
function codeSpan(text: string): string {
  const line = printable(text);
  const shown = line.length > MOST_QUOTED ? `${line.slice(0, MOST_QUOTED).replace(/\p{Cs}$/u, '')}…` : line;
  const fence = '`'.repeat(Math.max(0, ...(shown.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  const space = /^[` ]|[` ]$|^$/.test(shown) ? ' ' : '';
  return fence + space + shown + space + fence;
}

function markdownItem({ sign, text, warning, details }: OutlineItem): string {
  const label = { '+': '**+** ', '-': '**−** ', '~': '', '?': '' }[sign];
  const below = [...(warning ? [`⚠️ **${warning}**`] : []), ...details];
  return `- ${label}${text}\n${below.map((line) => `  - ${line}\n`).join('')}`;
}

function asMarkdown(comparison: Comparison, { verbose }: TextStyle): string {
  const sides = `${codeSpan(comparison.old.name)} → ${codeSpan(comparison.new.name)}`;
  const blocks = new Outliner(codeSpan, verbose ? Infinity : FEW).sections(comparison).flatMap(({ title, items }) => {
    const [first = '', ...rest] = items.map(markdownItem);
    return [`\n#### ${title}\n${first && '\n'}${first}`, ...rest];
  });
  let text = `### Rights and schedulers: ${sides}\n\n${verdictOf(comparison)}\n`;
  for (const [index, block] of blocks.entries()) {
    if (text.length + block.length > MOST_MARKDOWN)
      return `${text}\n${blocks.length - index} more did not fit into a comment. \`--format text\` shows them all.\n`;
    text += block;
  }
  return text;
}

export function formatDiff(comparison: Comparison, format: DiffFormat = 'text', style: TextStyle = {}): string {
  if (format === 'json') return printableJson(comparison, 2);
  return format === 'markdown' ? asMarkdown(comparison, style) : asText(comparison, style);
}
