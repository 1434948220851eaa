import type { ReleaseData } from './data-format.js';
import v29 from './data/1.29.json' with { type: 'json' };
import v30 from './data/1.30.json' with { type: 'json' };
import v31 from './data/1.31.json' with { type: 'json' };
import v32 from './data/1.32.json' with { type: 'json' };
import v33 from './data/1.33.json' with { type: 'json' };
import v34 from './data/1.34.json' with { type: 'json' };
import { FIRST_DESCRIBED, LAST_DESCRIBED } from './history.js';
import { minorOf, NEWEST_RELEASE, OLDEST_RELEASE, type KNOWN_RELEASES } from './version.js';

const DATA = { '1.29': v29, '1.30': v30, '1.31': v31, '1.32': v32, '1.33': v33, '1.34': v34 } as Record<
  (typeof KNOWN_RELEASES)[number],
  ReleaseData
>;

export interface Release {
  /** Such as `1.34`. */
  readonly name: string;
  readonly minor: number;
  /** The facts of this release, or of the nearest one that was generated. */
  readonly data: ReleaseData;
  /** `data` was generated from this very release. */
  readonly exact: boolean;
  /** Exact, or close enough that its config fields and requests are known from `history.ts`. */
  readonly described: boolean;
}

export function releaseNamed(name: string): Release {
  const minor = minorOf(name);
  const own = Object.entries(DATA).find(([known]) => known === name)?.[1];
  const data = own ?? DATA[minor < minorOf(OLDEST_RELEASE) ? OLDEST_RELEASE : NEWEST_RELEASE];
  return {
    name,
    minor,
    data,
    exact: own !== undefined,
    described: minor >= FIRST_DESCRIBED && minor <= LAST_DESCRIBED,
  };
}

export function knownReleases(): Release[] {
  return Object.keys(DATA).map(releaseNamed);
}

/** A property of generated data by a name that a user wrote, which may be `constructor`. */
export function own<T>(record: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}
