import colors from 'picocolors';
import { toYaml } from '../documents/emit.js';
import { proofFailed } from '../rules/proof-failed.js';
import { describePods, type WhyReport } from './pods.js';
import { printable, printableLines } from './printable.js';
import type { Finding, ProofStep, Related, Report, Scheduler, VerifyReport } from './report.js';
import { describeBaseline, groupedByReason, summaryOf } from './summary.js';

type Colors = ReturnType<typeof colors.createColors>;

export interface TextStyle {
  readonly color?: boolean;
  /** Prose is wrapped at this column. Default: not at all. */
  readonly width?: number;
  /** Show how every scheduler comes to its identity and what was guessed of it, and name all that was not checked. */
  readonly verbose?: boolean;
}

const SOURCES: Record<Scheduler['identity']['source'], string> = {
  'client-certificate': 'by client certificate',
  token: 'by token',
  'in-cluster': "by its pod's token",
  'well-known-file': "by the distribution's kubeconfig",
  anonymous: 'without credentials',
  none: 'has no connection',
  unknown: 'identity not known',
};

class TextReport {
  private readonly paint: Colors;

  constructor(private readonly style: TextStyle) {
    this.paint = colors.createColors(style.color ?? false);
  }

  prose(text: string, indent: number): string {
    const room = (this.style.width ?? 0) - indent;
    const lines =
      room < 30
        ? [printable(text)]
        : (printable(text).match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S+`, 'g')) ?? []);
    return lines.join(`\n${' '.repeat(indent)}`);
  }

  private chain(steps: readonly Related[]): string[] {
    const heads = steps.map(
      ({ file, line, inFile }, index) =>
        `${index ? `${'   '.repeat(index - 1)}└─ ` : ''}${file ? `${printable(file)}${inFile !== false ? `:${line ?? 1}` : ''}  ` : ''}`,
    );
    return steps.map(({ message }, index) => `  ${this.paint.dim(heads[index])}${printable(message)}`);
  }

  private excerpt({ excerpt, line, ...finding }: Finding, tint: Colors['red']): string[] {
    if (!excerpt) return [];
    const { column = finding.column, endColumn = finding.endColumn } = excerpt;
    const gutter = (label: string) => this.paint.dim(`${label.padStart(String(line).length + 3)} │ `);
    const shown = (text: string) => printable(text.replaceAll('\t', '→'));
    const marked = excerpt.lines.at(-1) ?? '';
    const [before, within] = [shown(marked.slice(0, column - 1)), shown(marked.slice(column - 1, endColumn - 1))];
    const carets = `${' '.repeat(before.length)}${tint(`${'^'.repeat(within.length || 1)}${excerpt.label ? ` ${excerpt.label}` : ''}`)}`;
    return [
      '',
      ...excerpt.lines.map((text, index) => gutter(String(line - excerpt.lines.length + index + 1)) + shown(text)),
      gutter('') + carets,
    ];
  }

  finding(finding: Finding): string[] {
    const { paint } = this;
    const { severity, rule, file, line, column, inFile, message, remedy, related, fix, grant, log } = finding;
    const tint = { error: paint.red, warning: paint.yellow, info: paint.cyan }[severity];
    const when = log?.first
      ? log.first === log.last
        ? `, at ${log.first}`
        : `, from ${log.first} to ${log.last ?? ''}`
      : '';
    const applies = fix
      ? `   (${fix.inPlace ? '--fix applies it' : '--diff shows it'}${fix.widensAccess ? '; this widens access' : ''})`
      : '';
    return [
      `${paint.bold(tint(severity))}  ${paint.bold(rule)}  ${printable(file)}${inFile !== false ? `:${line}:${column}` : ''}`,
      `  ${this.prose(message, 2)}`,
      ...(log ? [paint.dim(`  In the log ${log.count === 1 ? 'once' : `${log.count} times`}${when}.`)] : []),
      ...this.excerpt(finding, tint),
      ...(related.length ? ['', ...this.chain(related)] : []),
      '',
      `  ${paint.green('fix')}  ${this.prose(remedy + applies, 7)}`,
      ...(grant
        ? [
            '',
            paint.dim(
              `# This grant ${severity === 'info' ? 'comes from the log' : 'widens access, and comes from the log alone'}. Review it before you apply it.`,
            ),
            printableLines(grant).trimEnd(),
          ]
        : []),
      '',
    ];
  }

  scheduler(
    { name, distribution, kubernetesVersion, versionFrom, identity, chain, assumptions = [], config }: Scheduler,
    showsChain: boolean,
  ): string[] {
    const who =
      identity.user === null
        ? SOURCES[identity.source]
        : `${identity.user}${identity.assumed ? ' (assumed)' : ''}, ${SOURCES[identity.source]}`;
    const version = `Kubernetes ${kubernetesVersion}${versionFrom === 'default' ? ', assumed' : ''}`;
    return [
      `${this.paint.bold('scheduler')}  ${printable(name)}  ${this.paint.dim(`(${distribution}, ${version})`)}`,
      `  ${printable(who)}${identity.cluster === 'management' ? ', in the management cluster' : ''}${identity.server ? `, at ${printable(identity.server)}` : ''}`,
      ...(showsChain ? this.chain(chain) : []),
      ...(this.style.verbose ? assumptions : []).map(
        ({ assumed, settle }) => `  ${this.prose(`assumes that ${assumed}; to settle it, ${settle}`, 2)}`,
      ),
      ...(config === undefined ? [] : ['', printableLines(toYaml(config)).trimEnd()]),
    ];
  }

  step({ name, status, ms, messages, predictedBy }: ProofStep): string[] {
    const tint = { passed: this.paint.green, failed: this.paint.red, skipped: this.paint.yellow }[status];
    const predicted =
      predictedBy &&
      (predictedBy.length ? `check predicted this: ${predictedBy.join(', ')}` : 'check did not predict this');
    const details = [...messages, ...(predicted ? [predicted] : [])];
    return [
      `${tint(status.padEnd(7))} ${`${(ms / 1000).toFixed(1)} s`.padStart(7)}  ${printable(name)}`,
      ...details.map((text) => `${' '.repeat(19)}${this.prose(text, 19)}`),
    ];
  }

  note(label: string, text: string): string {
    return `${this.paint.dim(label)}  ${this.prose(text, label.length + 2)}`;
  }
}

export function formatText(report: Report | VerifyReport | WhyReport, style: TextStyle = {}): string {
  const text = new TextReport(style);
  const { findings, schedulers, notChecked, fixes = [], changes = [], baseline } = report;
  const [steps, kept = []] = 'steps' in report ? [report.steps, report.kept] : [[]];
  const chains = new Set(findings.map(({ related }) => JSON.stringify(related)));
  const inError = new Set(findings.flatMap(({ severity, scheduler }) => (severity === 'error' ? scheduler : [])));
  const showsChain = ({ name, chain }: Scheduler) =>
    style.verbose === true || (inError.has(name) && !chains.has(JSON.stringify(chain)));
  const notes = [
    ...fixes.map(({ rule, summary, widensAccess, applied }) =>
      text.note(applied ? 'fixed' : 'would fix', `${rule}: ${summary}${widensAccess ? ' (This widens access.)' : ''}`),
    ),
    ...changes.flatMap(({ file, written }) => (written ? text.note('wrote', file) : [])),
    ...groupedByReason(notChecked, style.verbose).map((line) => text.note('not checked', line)),
    ...(style.verbose && baseline ? baseline.notFound : []).map(({ rule, file, object, field, args }) =>
      text.note('no longer found', [rule, file ?? args?.folders, object, field].flat().filter(Boolean).join('  ')),
    ),
    ...kept.flatMap(({ kubeconfig, directory, pids }) => [
      `kubeconfig  ${printable(kubeconfig)}`,
      `to stop it  kill ${pids.join(' ')}; rm -r ${printable(directory)}`,
    ]),
  ];
  const lines = [
    // A failed step says all that its finding would.
    ...findings.flatMap((finding) => (steps.length && finding.rule === proofFailed.name ? [] : text.finding(finding))),
    ...schedulers.flatMap((scheduler) => text.scheduler(scheduler, showsChain(scheduler))),
    ...(schedulers.length ? [''] : []),
    ...('pods' in report ? [...describePods(report).map((line) => text.note('pods', line)), ''] : []),
    ...steps.flatMap((step) => text.step(step)),
    ...(steps.length ? [''] : []),
    ...changes.flatMap(({ diff, apply = diff }) => (apply ? printableLines(apply) : [])),
    ...(notes.length ? [...notes, ''] : []),
    ...(baseline ? [text.prose(describeBaseline(baseline), 0)] : []),
    ...summaryOf(report),
  ];
  return `${lines.join('\n')}\n`;
}
