import posix from 'path-browserify';
import type { ReleaseData } from '../releases/data-format.js';
import { releaseOfFacts, type Learnt } from '../releases/release.js';
import type { Launch } from './launch.js';

/**
 * The facts of the custom build that a scheduler runs. Facts that name images are for those only, in any registry and
 * with any tag of their release.
 */
export function ownBuildOf(
  { build, image, release }: Pick<Launch, 'build' | 'image' | 'release'>,
  learnt: Learnt = [],
): ReleaseData | undefined {
  if (build === 'stock') return undefined;
  const builds = learnt.filter((data) => data.custom && [undefined, releaseOfFacts(data)].includes(release));
  const isItsImage = (repository: string) => posix.basename(repository) === posix.basename(image?.repository ?? '');
  return (
    builds.findLast(({ custom }) => custom?.images.some(isItsImage)) ??
    builds.findLast(({ custom }) => !image || !custom?.images.length)
  );
}
