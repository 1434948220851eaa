import { readersOf } from '../config/version.js';
import type { Field } from '../documents/field.js';
import { POSSIBLE_RELEASES, REMOVED_PLUGINS, type ReleaseRange } from '../releases/history.js';
import { defaultRelease, knownReleases, own, type Learnt } from '../releases/release.js';
import { minorOf } from '../releases/version.js';
import type { Assumption } from '../statement.js';
import type { Launch } from './launch.js';

/** Which release a scheduler is, as far as that is known. */
export interface ReleaseChoice {
  /** The one that it is read as. */
  readonly name: string;
  readonly from: 'option' | 'input' | 'default';
  /** Every release that could be meant, oldest first. */
  readonly possible: readonly string[];
  /** Present unless the release is stated. */
  readonly assumption?: Assumption;
}

export interface ReleaseOptions {
  /** Overrides the release that the input states. */
  readonly release?: string;
  /** The release of the cluster around it, which a stock scheduler that states none has too. */
  readonly clusterRelease?: string;
  /** A release that something else in the input has. */
  readonly likelyRelease?: string;
  readonly learnt?: Learnt;
}

function enablesOwnPlugin(config: Field): boolean {
  const inTree = (name: string) =>
    REMOVED_PLUGINS.has(name) || knownReleases().some(({ data }) => own(data.plugins, name));
  const sets = config.get('profiles').items.flatMap((profile) => profile.get('plugins').entries);
  return sets.some(([, set]) => set.get('enabled').items.some((plugin) => !inTree(plugin.get('name').text ?? '')));
}

/** A range narrows the candidates only if it leaves some: where it leaves none, the setup fails on all of them. */
function narrowed(minors: readonly number[], range: ReleaseRange | undefined): readonly number[] {
  const left = minors.filter((minor) => !range || (minor >= range.since && minor < (range.goneBy ?? Infinity)));
  return left.length ? left : minors;
}

/** `config` is the root of the scheduler's config, if it has one. */
export function chooseRelease(launch: Launch, config: Field | undefined, options: ReleaseOptions): ReleaseChoice {
  if (options.release) return { name: options.release, from: 'option', possible: [options.release] };
  // A custom image or plugin may be built from any release, whatever the cluster runs.
  const isCustom = () =>
    launch.bare && !launch.image ? config && enablesOwnPlugin(config) : launch.build === 'unknown';
  const stated = launch.release ?? (options.clusterRelease && !isCustom() ? options.clusterRelease : undefined);
  if (stated) return { name: stated, from: 'input', possible: [stated] };

  const readers = config && readersOf(config);
  // A config that is older than all the usual releases shows that an older one is meant.
  const isOlder = (readers?.goneBy ?? Infinity) <= POSSIBLE_RELEASES.since;
  const { since, goneBy = since } = readers && isOlder && !launch.releases ? readers : POSSIBLE_RELEASES;
  const usual = defaultRelease(options.learnt);
  const end = isOlder && !launch.releases ? goneBy : Math.max(goneBy, minorOf(usual) + 1);
  const all = Array.from({ length: end - since }, (_, index) => since + index);
  const minors = [launch.releases, readers, launch.installedReleases].reduce(narrowed, all);
  const possible = minors.map((minor) => `1.${minor}`);
  const likely = [launch.likelyRelease, options.clusterRelease, options.likelyRelease, usual];
  const name = likely.find((each) => each && possible.includes(each)) ?? possible.at(-1) ?? usual;
  const assumption: Assumption = {
    kind: 'release',
    assumed: `the scheduler is of Kubernetes ${name}, though the input states no release`,
    settle: 'give --kubernetes-version',
  };
  return { name, from: 'default', possible, assumption };
}
