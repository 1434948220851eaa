import { isatty } from 'node:tty';
import { Option } from 'commander';
import { formatReport, FORMATS, type Format } from '../core/report/index.js';
import { printable } from '../core/report/printable.js';
import type { Report } from '../core/report/report.js';
import type { TextStyle } from '../core/report/text.js';
import type { SharedStreams } from '../node/processes/command.js';

export function styleOf(stream: NodeJS.WriteStream): TextStyle {
  const { NO_COLOR, TERM } = process.env;
  return stream.isTTY ? { color: !NO_COLOR && TERM !== 'dumb', width: Math.min(stream.columns, 120) } : {};
}

/** The width for a listing, which is also laid out when it goes to a pager or a log. */
export function listingWidth(): number {
  const width = Number(process.env.COLUMNS) || (process.stdout.isTTY ? process.stdout.columns : 0);
  return width > 0 ? Math.floor(width) : 80;
}

export const print = (text: string): void => void process.stdout.write(text);
export const tell = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

export const formatOption = (formats: readonly string[] = FORMATS): Option =>
  new Option('--format <format>', 'how results are printed').choices(formats).default('text');

export const verboseOption = (): Option =>
  new Option('--verbose', 'show how each scheduler comes to its identity, and name all that was not checked');

export interface ReportFlags {
  readonly format: Format;
  readonly failOn?: readonly string[];
  readonly verbose?: boolean;
}

export function setExitStatus({ findings, notChecked }: Report, { failOn = [] }: ReportFlags): void {
  const hasFinding = findings.some(({ severity }) => severity === 'error' || failOn.includes(severity));
  if (hasFinding || (failOn.includes('not-checked') && notChecked.length)) process.exitCode = 1;
}

export function printReport(report: Report, flags: ReportFlags): void {
  print(formatReport(report, flags.format, { ...styleOf(process.stdout), verbose: flags.verbose }));
  setExitStatus(report, flags);
}

/** Runs work under a signal that aborts on Ctrl-C, SIGTERM or a closed terminal, so that it can end in order. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const control = new AbortController();
  const abort = () => {
    control.abort();
  };
  const names = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const name of names) process.on(name, abort);
  try {
    return await work(control.signal);
  } finally {
    for (const name of names) process.off(name, abort);
  }
}

/** Standard input, which is opened only if something reads it. */
export const STDIN: AsyncIterable<Buffer> = { [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator]() };

/** What an exec plugin may use to ask the user, as under kubectl. */
export const pluginStreams = (readsStdin: boolean): SharedStreams => ({
  stdin: !readsStdin && isatty(0),
  stderr: true,
  isTerminal: isatty(0) || isatty(2),
});
