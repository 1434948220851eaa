import { withFixes, writableFixes, type FixOptions, type Judge } from '../core/engine/fix.js';
import { conclude, examineLog } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import { SchedkitError } from '../core/errors.js';
import type { LogSummary } from '../core/logs/events.js';
import type { Report } from '../core/report/report.js';
import { namerInCheckout } from '../node/files/baseline.js';
import { openLog, readLog, type LogOptions } from '../node/input/read-log.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';

export interface ExplainOptions extends SessionOptions, FixOptions, LogOptions {}

/** The causes of what a log has been read to hold. Nothing, if it holds nothing known. */
export async function explainSummary(log: LogSummary, kubernetesVersion?: string): Promise<Report> {
  const session = await openSession({ projectConfig: false, kubernetesVersion });
  return reportOf(conclude(session, examineLog(session, log)), { elsewhere: log.name });
}

/** Turns a log into root causes and the smallest fix. Given manifests too, it points at their lines. */
export async function explain(options: ExplainOptions): Promise<Report> {
  const opened = openLog(options);
  const session = await openSession(options);
  requireRendered(session);
  const { cutShort, lines, ...log } = await readLog(...opened, options.signal);
  const judge: Judge = (draft, fixed) => conclude(session, examineLog(session, log, draft, fixed));
  const { judgement, draft, fixes, changes } = await withFixes(session.input.files, judge, options);
  if (!judgement.faults.length && !judgement.ignored.length && !log.events.length) {
    const size = lines ? `, of which ${lines} ${lines > 1 ? 'lines were' : 'line was'} read` : ', which is empty';
    throw new SchedkitError(
      'nothing-recognised',
      `recognised no failure in ${log.name}${size}. That does not show health: schedkit check looks at the setup itself`,
    );
  }
  const gaps = cutShort
    ? [...judgement.gaps, { code: 'log', what: `the rest of ${log.name}`, why: cutShort }]
    : judgement.gaps;
  const read = { ...judgement.read, logLines: lines };
  const spelledOut = options.replacements ? await writableFixes(judgement, draft, judge) : undefined;
  const context = { elsewhere: log.name, nameOf: namerInCheckout(options), spelledOut };
  return { ...reportOf({ ...judgement, gaps, read }, context), ...(fixes && { fixes, changes }) };
}
