import { resolve } from 'node:path';
import type { Draft } from '../core/engine/draft.js';
import { withFixes, type FixOptions } from '../core/engine/fix.js';
import { Fleet } from '../core/engine/fleet.js';
import { conclude, examine, examineUpgrade } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import { parseRelease } from '../core/releases/version.js';
import type { Report } from '../core/report/report.js';
import { openSession, requireRecognised, type SessionOptions } from '../node/session.js';
import { releaseOfScheduler, withBinaryVerdicts } from '../sandbox/own-binary.js';

export interface CheckOptions extends SessionOptions, FixOptions {
  /** Report only what will newly break when scheduler and cluster move to this release. */
  readonly upgradeTo?: string;
  /** Add each scheduler's effective config to the report. */
  readonly showConfig?: boolean;
  /** Also have this build of kube-scheduler load each config. */
  readonly schedulerBinary?: string;
}

/** Finds what will break in a scheduler's or a controller's setup. It opens no socket unless `live` is given. */
export async function check(options: CheckOptions): Promise<Report> {
  const binary =
    options.schedulerBinary === undefined ? undefined : resolve(options.cwd ?? '.', options.schedulerBinary);
  const upgradeTo = options.upgradeTo === undefined ? undefined : parseRelease(options.upgradeTo);
  const built = binary === undefined ? undefined : await releaseOfScheduler(binary);
  const session = await openSession({
    ...options,
    kubernetesVersion: options.kubernetesVersion ?? (upgradeTo ? undefined : built),
  });
  const examineDraft = (draft: Draft) =>
    upgradeTo ? examineUpgrade(session, draft, upgradeTo) : examine(session, { draft, fleet: new Fleet() });
  const { judgement, draft, ...changed } = withFixes(
    session.input.files,
    (each) => conclude(session, examineDraft(each)),
    options,
  );
  requireRecognised(session, judgement, options);
  const final =
    binary === undefined ? judgement : conclude(session, await withBinaryVerdicts(examineDraft(draft), binary));
  return { ...reportOf(final, options), ...changed };
}
