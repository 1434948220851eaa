import { Auditor } from '../core/audit/auditor.js';
import type { AuditedIdentity, AuditReport } from '../core/audit/report.js';
import type { Draft } from '../core/engine/draft.js';
import { withFixes, writableFixes, type FixOptions } from '../core/engine/fix.js';
import { conclude } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import { SchedkitError } from '../core/errors.js';
import { namerInCheckout } from '../node/files/baseline.js';
import { feedLines, openLog, type LogOptions } from '../node/input/read-log.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';

export interface AuditOptions extends SessionOptions, FixOptions, LogOptions {
  /** The user to audit. Default: those of the manifests, or else those of the log that are not Kubernetes' own. */
  readonly as?: string;
}

/** The least role that covers what an identity did in an audit log and, given its manifests, the rights that it never used. */
export async function audit(options: AuditOptions): Promise<AuditReport> {
  const { as, paths = [], fix, diff, live } = options;
  if (as === '') throw new SchedkitError('usage', 'the user of --as is empty');
  if ((fix === true || diff === true) && !paths.length && !live)
    throw new SchedkitError('usage', '--fix and --diff change manifests, so give them after the log');
  const [name, chunks] = openLog(options);
  const session = await openSession(options);
  requireRendered(session);
  const auditor = new Auditor(session, name, as);
  auditor.endLog(await feedLines(auditor.lines, name, chunks, options.signal));

  const identities = new WeakMap<Draft, readonly AuditedIdentity[]>();
  const judge = (draft: Draft) => {
    const examination = auditor.examine(draft);
    identities.set(draft, examination.identities);
    return conclude(session, examination);
  };
  const { judgement, draft, ...changed } = await withFixes(session.input.files, judge, options);
  const spelledOut = options.replacements ? await writableFixes(judgement, draft, judge) : undefined;
  const report = reportOf(judgement, { elsewhere: name, nameOf: namerInCheckout(options), spelledOut });
  return { ...report, ...auditor.summary, identities: identities.get(draft) ?? [], ...changed };
}
