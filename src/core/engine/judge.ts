// The pipeline that every command runs: survey, run the rules, find and weigh assumptions, and suppress.
import { isEqual } from 'es-toolkit/predicate';
import type { RaisedFault } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { suppressionOf } from '../diagnosis/suppression.js';
import { distinct, groupBy } from '../documents/objects.js';
import { SchedkitError } from '../errors.js';
import type { LogSummary } from '../logs/events.js';
import { minorOf } from '../releases/version.js';
import { locationOf } from '../report/describe.js';
import type { Report } from '../report/report.js';
import { RULES } from '../rules/index.js';
import { assuming, isCertainError, isGap } from '../statement.js';
import { withAllAssumptions, type Occurrence } from './assumptions.js';
import { withFixesInFiles } from './built-fixes.js';
import { againstChart } from './chart-faults.js';
import { diagnose } from './diagnose.js';
import { Draft } from './draft.js';
import { Fleet } from './fleet.js';
import { keyOfFault, runRule } from './run-rules.js';
import type { SurveyOptions } from './scope-reader.js';
import type { Session } from './session.js';
import { survey, type Surveyed } from './survey.js';
import { againstTestFolders } from './test-folders.js';
import { againstUnreadInstalls } from './unread-installs.js';
import { againstPlaceholders, weigh } from './weigh.js';

/** What a command has found in one state of the files. */
export interface Judgement extends Surveyed {
  readonly faults: readonly RaisedFault[];
  readonly ignored: Report['ignored'];
}

/** The faults of the input, each once and with all that it assumes, but not weighed yet. */
export type Examination = Omit<Judgement, 'ignored'>;

/** What a generator and its pod both have is one fault. What only the generator has is still to come, and says so. */
function onceForLineage(faults: readonly RaisedFault[], { lineages, setups }: Scope): RaisedFault[] {
  return faults.flatMap((fault) => {
    const running = lineages.find(({ generated }) => generated === fault.setup)?.running;
    if (!running || !setups.includes(running) || fault.rule.traits?.ofLauncher) return fault;
    const isSame = ({ setup, code, args }: RaisedFault) =>
      setup === running && code === fault.code && isEqual(args, fault.args);
    const when = fault.setup?.launch.generation?.when ?? '';
    return faults.some(isSame) ? [] : { ...fault, message: `${fault.message} This takes effect with ${when}.` };
  });
}

export interface ExamineOptions extends SurveyOptions {
  /** With this, a scope may lack objects that others have too. The faults, the gaps and the schedulers are the same. */
  readonly fleet?: Fleet;
}

export function examine(session: Session, options: ExamineOptions = {}): Examination {
  for (;;) {
    const examination = examineOnce(session, options);
    if (options.fleet?.confirm(examination.scopes) ?? true) return examination;
  }
}

function examineOnce(session: Session, options: ExamineOptions): Examination {
  const surveyed = survey(session, options, options.fleet);
  const gaps = [...surveyed.gaps];
  const occurrences: Occurrence[] = [];
  for (const scope of surveyed.scopes) {
    for (const result of RULES.map((rule) => runRule(rule, scope))) {
      for (const gap of result.gaps) gaps.push(gap);
      for (const fault of onceForLineage(result.faults, scope)) occurrences.push({ fault, scope });
    }
  }
  const faults: RaisedFault[] = [];
  const withFolder = againstTestFolders(session.input);
  const withInstalls = againstUnreadInstalls(session.input);
  for (const same of groupBy(occurrences, ({ fault }) => keyOfFault(fault)).values()) {
    const fault = withAllAssumptions(same, surveyed.scopes);
    const known = fault && againstPlaceholders(fault);
    const rendered = known && !isGap(known) ? againstChart(known) : known;
    const result = rendered && !isGap(rendered) ? withInstalls(rendered) : rendered;
    if (result && isGap(result)) gaps.push(result);
    else if (result) faults.push(withFolder(result));
  }
  return { ...surveyed, gaps, faults };
}

/** Weighs each fault, applies the project's severities, and sets aside what the input asks to ignore. */
export function conclude({ project, input }: Session, examination: Examination): Judgement {
  const faults: RaisedFault[] = [];
  const ignored: Report['ignored'][number][] = [];
  for (const fault of withFixesInFiles(examination.faults.map(weigh), input.sources)) {
    const severity = project.severities.get(fault.rule.name) ?? fault.severity;
    if (severity === 'off') continue;
    const suppression = suppressionOf(fault);
    if (suppression)
      ignored.push({ rule: fault.rule.name, reason: suppression.reason, ...locationOf(fault.at ?? suppression.at) });
    else faults.push({ ...fault, severity });
  }
  return { ...examination, faults, ignored };
}

/** What will newly break when the schedulers and the cluster move to a release. */
export function examineUpgrade(session: Session, draft: Draft, upgradeTo: string): Examination {
  const today = examine(session, { draft, fleet: new Fleet() });
  const ahead = today.scopes
    .flatMap(({ setups }) => setups)
    .find(({ release, releaseChoice }) => !releaseChoice.assumption && release.minor > minorOf(upgradeTo));
  if (ahead)
    throw new SchedkitError(
      'usage',
      `--upgrade-to ${upgradeTo} is older than the ${ahead.release.name} of ${ahead.launch.name}`,
    );

  // A fault that holds only on an assumed release may be one that the upgrade brings.
  const present = today.faults.filter((fault) => !assuming(fault, 'release', 'cluster-release').length);
  const keyOf = (fault: RaisedFault) => `${fault.severity} ${keyOfFault(fault)}`;
  const known = new Set(present.map(keyOf));
  const errors = present.filter(isCertainError).length;
  const gap = {
    code: 'other-errors',
    what: `${errors} of today's errors`,
    why: 'they are not new; run check without --upgrade-to',
  };
  const after = examine(session, { draft, upgradeTo, fleet: new Fleet() });
  const isNew = (fault: RaisedFault) => {
    const { strikesAtUpgrade, endsWithUpgrade } = fault.rule.traits ?? {};
    return strikesAtUpgrade ? fault.severity !== 'info' : !endsWithUpgrade && !known.has(keyOf(fault));
  };
  return {
    ...after,
    faults: after.faults.filter(isNew),
    gaps: errors ? [...after.gaps, gap] : after.gaps,
  };
}

/** The causes of what a log shows. `fixed` are the faults whose fixes led to the draft. */
export function examineLog(
  session: Session,
  log: LogSummary,
  draft = new Draft(),
  fixed: readonly RaisedFault[] = [],
): Examination {
  const users = distinct(log.events.flatMap((event) => (event.kind === 'denial' ? event.user : [])));
  // With nothing else to go by, the built-in roles are those of the release that the log names.
  const clusterRelease = session.clusterRelease ?? (session.input.sources.length ? undefined : log.facts.release);
  const checked = examine({ ...session, clusterRelease }, { draft, users });
  const { predicted, fromLog } = diagnose(log, checked.scopes, checked.faults);

  // The log stays as it is when the input is fixed, so what it still shows of a fixed fault is no news.
  const settled = new Set(fixed.flatMap(({ evidence = [] }) => evidence));
  const isStale = ({ evidence = [], fix }: RaisedFault) => !fix && evidence.every((event) => settled.has(event));
  const others = checked.faults.filter((fault) => isCertainError(fault) && !predicted.has(fault)).length;
  const gap = {
    code: 'other-errors',
    what: `${others} more ${others > 1 ? 'errors' : 'error'} in the input`,
    why: 'the log does not show them; run schedkit check',
  };
  return {
    ...checked,
    faults: [...predicted.values(), ...fromLog.filter((fault) => !isStale(fault))],
    gaps: others ? [...checked.gaps, gap] : checked.gaps,
  };
}
