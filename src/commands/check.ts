import { resolve } from 'node:path';
import type { RaisedFault } from '../core/diagnosis/rule.js';
import { keyOfPlace } from '../core/documents/locate.js';
import type { Draft } from '../core/engine/draft.js';
import { withFixes, type FixOptions } from '../core/engine/fix.js';
import { judgement, reportOf, runRules, type Judgement } from '../core/engine/judge.js';
import type { Session } from '../core/engine/session.js';
import { survey } from '../core/engine/survey.js';
import { SchedkitError } from '../core/errors.js';
import { minorOf, parseRelease } from '../core/releases/version.js';
import type { Report } from '../core/report/report.js';
import { openSession, type SessionOptions } from '../node/session.js';
import { releaseOfScheduler, withBinaryVerdicts } from '../sandbox/own-binary.js';

export interface CheckOptions extends SessionOptions, FixOptions {
  /** Report only what will newly break when scheduler and cluster move to this release. */
  readonly upgradeTo?: string;
  /** Add each scheduler's effective config to the report. */
  readonly showConfig?: boolean;
  /** Also have this build of kube-scheduler load each config. */
  readonly schedulerBinary?: string;
}

export function judgeInput(session: Session, store?: Draft): Judgement {
  const surveyed = survey(session, { store });
  return judgement(session, surveyed, runRules(surveyed.contexts));
}

function judgeUpgrade(session: Session, store: Draft, upgradeTo: string): Judgement {
  const { contexts } = survey(session, { store });
  const ahead = contexts
    .flatMap(({ setups }) => setups)
    .find(({ release, releaseFrom }) => releaseFrom !== 'default' && release.minor > minorOf(upgradeTo));
  if (ahead)
    throw new SchedkitError(
      'usage',
      `--upgrade-to ${upgradeTo} is older than the ${ahead.release.name} of ${ahead.launch.name}`,
    );
  const keyOf = ({ rule, severity, at, message }: RaisedFault) =>
    `${rule.name} ${severity} ${keyOfPlace(at)} ${message.replace(/\b1\.\d+\b/g, '')}`;
  // A fault found under a release that was only assumed may be one that the upgrade brings.
  const today = runRules(contexts).filter(({ setup }) => setup?.releaseFrom !== 'default');
  const known = new Set(today.map(keyOf));
  const surveyed = survey(session, { store, upgradeTo });
  const errors = today.filter(({ severity }) => severity === 'error').length;
  if (errors)
    surveyed.notChecked.push({
      what: `${errors} of today's errors`,
      why: 'they are not new; run check without --upgrade-to',
    });
  return judgement(
    session,
    surveyed,
    runRules(surveyed.contexts).filter((finding) => finding.rule.name !== 'version-skew' && !known.has(keyOf(finding))),
  );
}

export function requireRecognised(
  { contexts, findings, notChecked, ignored }: Judgement,
  { paths = [], hostRoot }: SessionOptions,
): void {
  if (
    findings.length ||
    ignored.length ||
    contexts.some(
      ({ setups, inventory, live }) => live || setups.length || inventory.objects.some(({ apiVersion }) => apiVersion),
    )
  )
    return;
  const where = [...paths, ...(hostRoot === undefined ? [] : [hostRoot])]
    .map((path) => (path === '-' ? 'standard input' : path))
    .join(', ');
  const reasons = notChecked.slice(0, 10).map(({ what, why }) => `\n  ${what}: ${why}`);
  throw new SchedkitError(
    'nothing-recognised',
    `found no Kubernetes object and no scheduler setup in ${where || 'the input'}${reasons.join('')}`,
  );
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
  const judge = (store: Draft) => (upgradeTo ? judgeUpgrade(session, store, upgradeTo) : judgeInput(session, store));
  const { judgement: judged, ...changed } = withFixes(session.input.files, judge, options);
  requireRecognised(judged, options);
  return { ...reportOf(binary === undefined ? judged : await withBinaryVerdicts(judged, binary), options), ...changed };
}
