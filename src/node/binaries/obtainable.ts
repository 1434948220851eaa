// Which release's binaries can be had.
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { uniq } from 'es-toolkit/array';
import { SchedkitError } from '../../core/errors.js';
import {
  KNOWN_RELEASES,
  minorOf,
  NEWEST_RELEASE,
  parseRelease,
  patchIn,
  releaseIn,
} from '../../core/releases/version.js';
import {
  binaryAtHand,
  findBinary,
  kubernetesFolder,
  tryInstalling,
  versionOfBinary,
  type BinaryOptions,
  type Program,
} from './binaries.js';

/** The newest release that conda-forge is known to have. */
export const PACKAGED_RELEASE = '1.34';
/** A release that could not be installed is not tried again for this long, while another can take its place. */
const RETRY_MS = 24 * 3600_000;

export interface Obtained {
  /** What to give `findBinary`: a minor release, or a full version. */
  readonly version: string;
  readonly release: string;
}

/** A release, and the older ones that may stand in for it, newest first. */
export function withStandIns(release: string): string[] {
  const minor = minorOf(release);
  if (minor < minorOf(KNOWN_RELEASES[0])) return [release, KNOWN_RELEASES[0]];
  const older = KNOWN_RELEASES.filter((each) => minorOf(each) < minor && minorOf(each) >= minorOf(PACKAGED_RELEASE));
  return [release, ...older.toReversed()];
}

/** What to take where no release is stated. */
export const ANY_EXACT = withStandIns(NEWEST_RELEASE);

async function canBeHad(program: Program, version: string, options: BinaryOptions): Promise<boolean> {
  if (await binaryAtHand(program, version, options)) return true;
  const folder = kubernetesFolder(version, options);
  // A mirror has its own stock, which says nothing of any other's.
  const marker = options.mirror === undefined ? join(folder, '.unavailable') : undefined;
  const failedAt = marker && (await stat(marker).catch(() => undefined))?.mtimeMs;
  if (failedAt && Date.now() - failedAt < RETRY_MS) return false;
  try {
    await tryInstalling(program, version, options);
    return true;
  } catch (error) {
    if (options.signal?.aborted || !(error instanceof SchedkitError)) throw error;
    if (marker && error.code === 'missing-tool') await writeFile(marker, '').catch(() => undefined);
    return false;
  }
}

/**
 * The first of some versions whose `program` is at hand or can be installed. If none but the last is, that one's failure
 * is thrown. With `binDir`, it is whatever that folder has.
 */
export async function obtain(program: Program, versions: readonly string[], options: BinaryOptions): Promise<Obtained> {
  const candidates = uniq(versions.flatMap((each) => [patchIn(each) ?? [], parseRelease(each)].flat()));
  let version = candidates.at(-1) ?? NEWEST_RELEASE;
  for (const candidate of options.binDir === undefined ? candidates.slice(0, -1) : []) {
    if (!(await canBeHad(program, candidate, options))) continue;
    version = candidate;
    break;
  }
  const found = await versionOfBinary(await findBinary(program, version, options));
  const [wanted = version] = candidates;
  if (options.binDir === undefined && version !== wanted)
    options.progress?.(`Kubernetes ${wanted} cannot be had here, so ${found ?? version} is used`);
  return { version, release: releaseIn(found) ?? parseRelease(options.binDir === undefined ? version : wanted) };
}
