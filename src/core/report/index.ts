import manifest from '../../../package.json' with { type: 'json' };
import { RULES } from '../rules/index.js';
import { formatGithub } from './github.js';
import { printableJson } from './printable.js';
import type { Report } from './report.js';
import { toSarif } from './sarif.js';
import { formatText, type TextStyle } from './text.js';

export const VERSION: string = manifest.version;
export const FORMATS = ['text', 'json', 'sarif', 'github'] as const;
export type Format = (typeof FORMATS)[number];

export function formatReport(report: Report, format: Format = 'text', style?: TextStyle): string {
  if (format === 'text') return formatText(report, style);
  if (format === 'github') return formatGithub(report);
  return printableJson(format === 'sarif' ? toSarif(report, VERSION, RULES) : report, 2);
}
