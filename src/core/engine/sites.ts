// Finds the one scheduler that `render --into` is to change.
import { isWellKnownKubeconfig } from '../distributions/catalog.js';
import type { Site, Target } from '../distributions/plan.js';
import { describePlace, fileOf, keyOfPlace } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { outermost } from '../documents/source.js';
import { SchedkitError } from '../errors.js';
import { isWithin } from '../setup/files.js';
import type { Launch } from '../setup/launch.js';
import { configSourceOf, resolveSetup, type SchedulerSetup } from '../setup/setup.js';
import type { Session } from './session.js';
import { survey, type SurveyedScope } from './survey.js';

export interface ChosenSite {
  readonly site: Site;
  /** The scheduler as it is before the change. */
  readonly setup: SchedulerSetup;
  /** The pod that was written from it, if the input has one. */
  readonly running?: SchedulerSetup;
  readonly scope: SurveyedScope;
}

export interface SiteQuery {
  readonly target: Target;
  readonly targetName: string;
  /** The file or folder that the user named: absolute, and as they wrote it. */
  readonly path: string;
  readonly shown: string;
  /** Picks one of several schedulers. */
  readonly name?: string;
}

function liesIn(path: string, launch: Launch): boolean {
  const config = configSourceOf(launch);
  const files = [launch.at, ...(launch.readFrom ?? []), ...launch.args.map(({ at }) => at)].map(fileOf);
  return [...files, config && outermost(config)].some((file) => isWithin(path, file?.path ?? ''));
}

export function chooseSite(session: Session, { target, targetName, path, shown, name }: SiteQuery): ChosenSite {
  const { scopes } = survey(session);
  const broken = scopes.flatMap((scope) => scope.broken).find(({ at }) => isWithin(path, at.source.path ?? ''));
  if (broken) throw new SchedkitError('unreadable', `${describePlace(broken.at)}: ${broken.cause}. ${broken.remedy}`);
  const all = distinct(
    scopes
      .flatMap((scope) => (target.sites?.(scope.reader.survey) ?? []).map((site) => ({ site, scope })))
      .filter(({ site }) => liesIn(path, site.launch)),
    ({ site }) => keyOfPlace(site.launch.at),
  );
  const named = all.filter(({ site }) => site.launch.name.split(/[ /]/).at(-1) === name);
  const [found, other] = named.length ? named : all;
  if (!found) {
    const others = scopes.flatMap(({ setups }) => setups).filter(({ launch }) => liesIn(path, launch));
    const has = distinct(others.map(({ launch }) => launch.distribution)).join(', ');
    throw new SchedkitError(
      'nothing-recognised',
      `${shown} has nothing that the target ${targetName} can change${has ? `; it describes a scheduler of ${has}` : ''}. A template must be changed by hand, and --out writes new files.`,
    );
  }
  if (other) {
    const lines = all.map(({ site: { launch } }) => `\n  ${describePlace(launch.at)}: ${launch.name}`);
    throw new SchedkitError(
      'usage',
      `${shown} describes several schedulers; name one file, or give --name:${lines.join('')}`,
    );
  }
  const { release, now, certificates, learnt, project } = session;
  const options = { release, now, certificates, learnt, plugins: project.plugins, isWellKnownKubeconfig };
  const { site, scope } = found;
  const lineage = scope.lineages.find(
    ({ generated }) => keyOfPlace(generated.launch.at) === keyOfPlace(site.launch.at),
  );
  return { site, scope, setup: resolveSetup(site.launch, options), running: lineage?.running };
}
