import { resolve } from 'node:path';
import type { Draft } from '../core/engine/draft.js';
import { withFixes, writableFixes, type FixOptions } from '../core/engine/fix.js';
import { Fleet } from '../core/engine/fleet.js';
import { conclude, examine, examineUpgrade, type Judgement } from '../core/engine/judge.js';
import { reportOf } from '../core/engine/report-of.js';
import type { Session } from '../core/engine/session.js';
import { parseRelease } from '../core/releases/version.js';
import type { Report } from '../core/report/report.js';
import { BaselineFile, namerInCheckout } from '../node/files/baseline.js';
import { openSession, requireRecognised, type SessionOptions } from '../node/session.js';
import { releaseOfScheduler, withBinaryVerdicts } from '../sandbox/own-binary.js';

export interface CheckOptions extends SessionOptions, FixOptions {
  /** Report only what will newly break when scheduler and cluster move to this release. */
  readonly upgradeTo?: string;
  /** Add each scheduler's effective config to the report. */
  readonly showConfig?: boolean;
  /** Also have this build of kube-scheduler load each config. */
  readonly schedulerBinary?: string;
  /** Leave out the findings that this file holds, and do not fix them. Default: the project file's. `false` for none. */
  readonly baseline?: string | false;
  /** Record all findings in this file, and leave them out of the report. It overrides `baseline`. */
  readonly writeBaseline?: string;
}

function baselineOf(options: CheckOptions, { project }: Session): BaselineFile | undefined {
  if (options.writeBaseline !== undefined) return new BaselineFile(options.writeBaseline, 'write', options);
  // What a project has accepted for today may be just what an upgrade breaks.
  const name = options.baseline ?? (options.upgradeTo === undefined ? project.baseline : undefined);
  return typeof name === 'string' ? new BaselineFile(name, 'read', options) : undefined;
}

/** A fault that is not shown is not fixed either. */
function withoutHeldFixes(judgement: Judgement, baseline: BaselineFile): Judgement {
  const held = baseline.held(judgement.faults);
  const faults = judgement.faults.map((fault) => (held.has(fault) ? { ...fault, fix: undefined } : fault));
  return { ...judgement, faults };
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
  const baseline = baselineOf(options, session);
  const judge = (draft: Draft) => {
    const judgement = conclude(session, examineDraft(draft));
    return baseline ? withoutHeldFixes(judgement, baseline) : judgement;
  };
  const { judgement, draft, ...changed } = await withFixes(session.input.files, judge, options);
  requireRecognised(session, judgement, options);
  const final =
    binary === undefined ? judgement : conclude(session, await withBinaryVerdicts(examineDraft(draft), binary));
  const { faults, ...outcome } = baseline?.settle(final.faults) ?? { faults: final.faults };
  const shown = {
    showConfig: options.showConfig,
    nameOf: namerInCheckout(options),
    spelledOut: options.replacements ? await writableFixes(final, draft, judge) : undefined,
  };
  return { ...reportOf({ ...final, faults }, shown), ...changed, ...outcome };
}
