import { SchedkitError } from '../errors.js';

/** The releases whose facts were generated from their binaries. */
export const KNOWN_RELEASES = ['1.29', '1.30', '1.31', '1.32', '1.33', '1.34', '1.35', '1.36'] as const;
export const OLDEST_RELEASE = KNOWN_RELEASES[0];
export const NEWEST_RELEASE = KNOWN_RELEASES.reduce((_, last) => last);

/** `1.34` from `1.34`, `v1.34.3` or `v1.34.1+k3s1`. */
export function releaseIn(version: string | undefined): string | undefined {
  return /^v?(1\.(?:0|[1-9]\d?))(?:$|[.+_-])/.exec(version ?? '')?.[1];
}

/** `1.34.1` from `v1.34.1+k3s1`. Nothing, if it names no patch release. */
export function patchIn(version: string | undefined): string | undefined {
  return /^v?(1\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?)/.exec(version ?? '')?.[1];
}

export function parseRelease(version: string): string {
  const release = releaseIn(version);
  if (release) return release;
  throw new SchedkitError('usage', `"${version}" is not a Kubernetes version; write it like ${NEWEST_RELEASE}`);
}

export function minorOf(release: string): number {
  return Number(release.split('.')[1]);
}
