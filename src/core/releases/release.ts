import { maxBy } from 'es-toolkit/array';
import { once } from 'es-toolkit/function';
import { omit } from 'es-toolkit/object';
import type { ReleaseData } from './data-format.js';
import v29 from './data/1.29.json' with { type: 'json' };
import v30 from './data/1.30.json' with { type: 'json' };
import v31 from './data/1.31.json' with { type: 'json' };
import v32 from './data/1.32.json' with { type: 'json' };
import v33 from './data/1.33.json' with { type: 'json' };
import v34 from './data/1.34.json' with { type: 'json' };
import v35 from './data/1.35.json' with { type: 'json' };
import v36 from './data/1.36.json' with { type: 'json' };
import { READ_FROM_SOURCE, withChangesFromSource } from './from-source.js';
import { FIRST_DESCRIBED } from './history.js';
import { KNOWN_RELEASES, minorOf, NEWEST_RELEASE, OLDEST_RELEASE, releaseIn } from './version.js';

const OBSERVED = {
  '1.29': v29,
  '1.30': v30,
  '1.31': v31,
  '1.32': v32,
  '1.33': v33,
  '1.34': v34,
  '1.35': v35,
  '1.36': v36,
} as Record<(typeof KNOWN_RELEASES)[number], ReleaseData>;
const fromSource = once(() => withChangesFromSource(OBSERVED[NEWEST_RELEASE]));

/** The facts files that the user gave. */
export type Learnt = readonly ReleaseData[];

export interface Release {
  /** Such as `1.34`. */
  readonly name: string;
  readonly minor: number;
  readonly data: ReleaseData;
  /** `data` was observed on the binaries of this very release. */
  readonly exact: boolean;
  /** `data` is that of the nearest release, since this one has none. */
  readonly borrowed: boolean;
  /** Its config fields and its requests are known, from its own facts or from `history.ts`. */
  readonly described: boolean;
}

export const releaseOfFacts = ({ version }: ReleaseData): string => releaseIn(version) ?? version;

export function exactRelease(data: ReleaseData, name = releaseOfFacts(data)): Release {
  return { name, minor: minorOf(name), data, exact: true, borrowed: false, described: true };
}

/** A release as Kubernetes publishes it. A custom build's facts stand for it only where there are no others. */
export function releaseNamed(name: string, learnt: Learnt = []): Release {
  const given = learnt.filter((data) => releaseOfFacts(data) === name);
  const observed = given.findLast(({ custom }) => !custom) ?? own<ReleaseData>(OBSERVED, name);
  if (observed) return exactRelease(observed, name);
  const [build] = given;
  if (build) {
    const plugins = omit(build.plugins, Object.keys(build.custom?.plugins ?? {}));
    return exactRelease({ ...build, plugins, custom: undefined });
  }
  const minor = minorOf(name);
  return {
    name,
    minor,
    get data() {
      return minor < minorOf(OLDEST_RELEASE) ? OBSERVED[OLDEST_RELEASE] : fromSource();
    },
    exact: false,
    borrowed: name !== READ_FROM_SOURCE,
    described: minor >= FIRST_DESCRIBED && minor <= minorOf(READ_FROM_SOURCE),
  };
}

/** The releases that schedkit ships facts of, oldest first. */
export const knownReleases = (): Release[] => [...KNOWN_RELEASES, READ_FROM_SOURCE].map((name) => releaseNamed(name));

/** The release to assume: the newest that the user gave facts of, or else the newest exact one. */
export const defaultRelease = (learnt: Learnt = []): string =>
  maxBy(learnt.map(releaseOfFacts), minorOf) ?? NEWEST_RELEASE;

/** Why a release is not exact, if it is not. */
export function whyNotExact({ name, exact, borrowed, data }: Release): string | undefined {
  if (exact) return undefined;
  const basis = borrowed
    ? `the facts of ${releaseOfFacts(data)} were used, with the changes that are known`
    : 'its facts were read from its source, and no binary has confirmed them';
  return `schedkit is not exact on ${name}: ${basis}; schedkit learn makes it exact`;
}

/** The first release after one that passes a test. */
export const laterRelease = ({ minor }: Release, has: (data: ReleaseData) => unknown): string | undefined =>
  knownReleases().find((other) => other.minor > minor && has(other.data))?.name;

/** A property of generated data by a name that a user wrote, which may be `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}
