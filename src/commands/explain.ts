import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import type { RaisedFault } from '../core/diagnosis/rule.js';
import { diagnose } from '../core/engine/diagnose.js';
import { Draft } from '../core/engine/draft.js';
import { withFixes, type FixOptions, type Judge } from '../core/engine/fix.js';
import { judgement, reportOf, runRules } from '../core/engine/judge.js';
import type { Session } from '../core/engine/session.js';
import { survey } from '../core/engine/survey.js';
import { SchedkitError } from '../core/errors.js';
import type { LogSummary } from '../core/logs/events.js';
import type { Report } from '../core/report/report.js';
import { RULES } from '../core/rules/index.js';
import { readLog } from '../node/input/read-log.js';
import { openSession, type SessionOptions } from '../node/session.js';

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

function judgeOfLog(session: Session, log: LogSummary): Judge {
  const users = [...new Set(log.events.flatMap((event) => (event.kind === 'denial' ? event.user : [])))];
  // With nothing else to go by, the built-in roles are those of the release that the log names.
  const informed = {
    ...session,
    clusterRelease: session.clusterRelease ?? (session.input.sources.length ? undefined : log.facts.release),
  };
  return (store, mended) => {
    const surveyed = survey(informed, { store, users });
    const checked = runRules(surveyed.contexts);
    const settled = new Set(mended.flatMap(({ evidence = [] }) => evidence));
    const isStale = ({ evidence = [], at, rule }: RaisedFault) =>
      (!at || rule.name === 'policy-not-applied' || rule.name === 'forgotten-service-account') &&
      evidence.every((event) => settled.has(event));
    const findings = diagnose(log, surveyed.contexts, checked, RULES).filter((finding) => !isStale(finding));
    const others = checked.filter(
      ({ severity, message }) => severity === 'error' && !findings.some((finding) => finding.message === message),
    ).length;
    if (others)
      surveyed.notChecked.push({
        what: `${others} more ${others > 1 ? 'errors' : 'error'} in the input`,
        why: 'the log does not show them; run schedkit check',
      });
    return judgement(session, surveyed, findings);
  };
}

/** The causes of what a log has been read to hold. Nothing, if it holds nothing known. */
export async function explainSummary(log: LogSummary, kubernetesVersion?: string): Promise<Report> {
  const session = await openSession({ projectConfig: false, kubernetesVersion });
  return reportOf(judgeOfLog(session, log)(new Draft(), []), { elsewhere: log.name });
}

/** Turns a log into root causes and the smallest fix. Given manifests too, it points at their lines. */
export async function explain(options: ExplainOptions): Promise<Report> {
  if (options.log === '-' && options.paths?.includes('-'))
    throw new SchedkitError('usage', 'standard input can be the log or the manifests, but not both');
  const session = await openSession(options);
  const { cutShort, ...log } = await readLog(...openLog(options), options.signal);
  const { judgement: judged, ...changed } = withFixes(session.input.files, judgeOfLog(session, log), options);
  if (!judged.findings.length && !judged.ignored.length && !log.events.length) {
    const lines = log.facts.end.line;
    throw new SchedkitError(
      'nothing-recognised',
      `recognised no failure in ${log.name}${lines ? '' : ', which is empty'}. That does not show health: schedkit check looks at the setup itself`,
    );
  }
  if (cutShort) judged.notChecked.push({ what: `the rest of ${log.name}`, why: cutShort });
  return { ...reportOf(judged, { elsewhere: log.name }), ...changed };
}
