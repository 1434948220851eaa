import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { withFixes, type FixOptions, type Judge } from '../core/engine/fix.js';
import { conclude, examineLog } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import { SchedkitError } from '../core/errors.js';
import type { LogSummary } from '../core/logs/events.js';
import type { Report } from '../core/report/report.js';
import { readLog } from '../node/input/read-log.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';

export interface ExplainOptions extends SessionOptions, FixOptions {
  /** A file, `-` for `stdin`, or the log itself. */
  readonly log: string | { readonly text: string } | AsyncIterable<Uint8Array | string>;
  /** Stops the reading; what was read by then is explained. */
  readonly signal?: AbortSignal;
}

function openLog({ log, stdin = '', cwd = '.' }: ExplainOptions): [string, AsyncIterable<Uint8Array | string>] {
  if (log === '-')
    return ['stdin', typeof stdin === 'string' || stdin instanceof Uint8Array ? Readable.from([stdin]) : stdin];
  if (typeof log !== 'string') return ['log', 'text' in log ? Readable.from([log.text]) : log];
  const file = async function* () {
    yield* createReadStream(resolve(cwd, log), { highWaterMark: 2 ** 19 }) as AsyncIterable<Buffer>;
  };
  return [log, file()];
}

/** The causes of what a log has been read to hold. Nothing, if it holds nothing known. */
export async function explainSummary(log: LogSummary, kubernetesVersion?: string): Promise<Report> {
  const session = await openSession({ projectConfig: false, kubernetesVersion });
  return reportOf(conclude(session, examineLog(session, log)), { elsewhere: log.name });
}

/** Turns a log into root causes and the smallest fix. Given manifests too, it points at their lines. */
export async function explain(options: ExplainOptions): Promise<Report> {
  if (options.log === '-' && options.paths?.includes('-'))
    throw new SchedkitError('usage', 'standard input can be the log or the manifests, but not both');
  const session = await openSession(options);
  requireRendered(session);
  const { cutShort, lines, ...log } = await readLog(...openLog(options), options.signal);
  const judge: Judge = (draft, fixed) => conclude(session, examineLog(session, log, draft, fixed));
  const { judgement, fixes, changes } = await withFixes(session.input.files, judge, options);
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
  return { ...reportOf({ ...judgement, gaps, read }, { elsewhere: log.name }), ...(fixes && { fixes, changes }) };
}
