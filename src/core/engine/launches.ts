import posix from 'path-browserify';
import { bareLaunch, configsIn } from '../distributions/bare-config.js';
import { readImage } from '../distributions/catalog.js';
import type { Survey } from '../distributions/distribution.js';
import { DISTRIBUTIONS } from '../distributions/index.js';
import { fileOf, keyOfPlace } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import { gateFlags } from '../releases/features.js';
import type { NodeFiles } from '../setup/files.js';
import type { Launch } from '../setup/launch.js';
import { configSourceOf } from '../setup/setup.js';
import { isGap, type Assumption, type Gap } from '../statement.js';
import { paired, type Launches } from './pairs.js';
import type { Session } from './session.js';

/** What tells one config from another: the text in a field is a new source each time that it is read. */
export const originOf = (source: Source | undefined): Source | string | undefined =>
  source?.host ? keyOfPlace(source.host.field) : source;

/** The launches of the configs that no scheduler reads. */
function bareLaunches(
  survey: Survey,
  launches: readonly Launch[],
  { image, input, featureGates = {} }: Session,
): (Launch | Gap)[] {
  const configs = launches.map(configSourceOf);
  const read = new Set(configs.map(originOf));
  // With --image, a file that is given alone and holds no object is a config, however wrong its header.
  const alone =
    image !== undefined &&
    !launches.length &&
    survey.sources.length === 1 &&
    !survey.inventory.objects.some(({ name }) => name);
  const isMeant = ({ path, origin }: Source) => alone && (origin === 'stdin' || input.named.has(path));
  return configsIn(survey, isMeant).flatMap((config): (Launch | Gap)[] => {
    if (isGap(config)) return [config];
    if ('file' in config && read.has(originOf(config.file))) return [];
    // What lies unused on a node, beside a scheduler that has its config, is someone's old copy.
    if ('file' in config && survey.node.pathOf(config.file) && configs.length && configs.every(Boolean))
      return [{ code: 'leftover', what: config.file.name, why: 'no scheduler on the node reads it' }];
    const launch = bareLaunch(config, survey, image === undefined ? undefined : readImage(image));
    const args = gateFlags(new Map(Object.entries(featureGates))).map((text) => ({ text, at: launch.at }));
    return [{ ...launch, args }];
  });
}

/** Every scheduler that the files of one cluster start or configure. */
export function launchesIn(survey: Survey, session: Session): Launches & { gaps: Gap[] } {
  const isLaunch = (result: Launch | Gap): result is Launch => !isGap(result);
  const recognised = DISTRIBUTIONS.flatMap(({ recognise }) => recognise(survey));
  const results = [...recognised, ...bareLaunches(survey, recognised.filter(isLaunch), session)];
  const launches = results.filter(isLaunch);
  const gaps = [...results.filter(isGap), ...launches.flatMap((launch) => launch.gaps ?? [])];
  return { ...paired(launches, survey.node), gaps };
}

/** The release that a cluster's own scheduler shows it to have. */
export function releaseShownBy(
  launches: readonly Launch[],
  node: NodeFiles,
): { release: string; assumes: Assumption[] } | undefined {
  // A hosted control plane says nothing of the cluster that it runs in.
  const own = launches.filter(({ primary, release, account }) => primary && release && !account);
  const [first] = own;
  if (!first?.release) return undefined;
  const folders = new Set(launches.map(({ at }) => posix.dirname(fileOf(at).path ?? '')));
  const isEvident =
    own.every(({ release }) => release === first.release) &&
    (node.pathOf(fileOf(first.at)) !== undefined || folders.size === 1);
  const guess: Assumption = {
    kind: 'cluster-release',
    assumed: `the cluster is the one of ${fileOf(first.at).name}, at Kubernetes ${first.release}`,
    settle: 'give --cluster-version',
  };
  return { release: first.release, assumes: isEvident ? [] : [guess] };
}
