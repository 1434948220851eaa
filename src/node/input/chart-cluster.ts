// What a chart is told of the cluster: its version, and the APIs that it serves.
import type { ApiResource } from '../../core/releases/data-format.js';
import { releaseNamed, releaseOfFacts, type Learnt, type Release } from '../../core/releases/release.js';
import { minorOf, NEWEST_RELEASE, patchIn, releaseIn } from '../../core/releases/version.js';

export const releaseOfVersion = (version: string, learnt: Learnt): Release =>
  releaseNamed(releaseIn(version) ?? NEWEST_RELEASE, learnt);

/** The stated patch release, or else the one that the facts are of: no cluster runs 1.N.0 for long. */
export function fullVersionOf(version: string, learnt: Learnt): string {
  const { name, data } = releaseOfVersion(version, learnt);
  return patchIn(version) ?? (releaseOfFacts(data) === name ? patchIn(data.version) : undefined) ?? `${name}.0`;
}

const groupVersionsOf = ({ group, versions }: ApiResource) =>
  versions.map((version) => (group ? `${group}/${version}` : version));

/** As helm takes them from a cluster's discovery: each `group/version`, alone and with each of its kinds. */
export const apiVersionsOf = ({ data }: Release): string[] => [
  ...new Set(data.resources.flatMap((each) => groupVersionsOf(each).flatMap((api) => [api, `${api}/${each.kind}`]))),
];

export const apiVersionOfKind = ({ data }: Release, kind: string): string | undefined =>
  data.resources.filter((resource) => resource.kind === kind).flatMap(groupVersionsOf)[0];

/**
 * `helm template` claims every version that client-go has types for, also those that are removed or off by default, and
 * no flag takes one away. A template that asks for such a version by name is made to ask for one that nothing has.
 */
export function withoutUnserved(template: string, release: Release, served: ReadonlySet<string>): string {
  if (release.minor < minorOf(releaseOfFacts(release.data))) return template;
  const isBuiltIn = (group: string) => group === 'extensions' || release.data.resources.some((r) => r.group === group);
  return template.replace(/(?<=\.APIVersions\.Has\s{1,9}")([\w.]+)\/v\w+(?=")/g, (api, group: string) =>
    served.has(api) || !isBuiltIn(group) ? api : `${api}/NotServed`,
  );
}

/** The versions at the bounds of a `kubeVersion` range, of which helm can say whether they fit. The newest exact one is first. */
export function versionsNear(range: string, learnt: Learnt): string[] {
  const versions = [...range.matchAll(/(?<![\d.])1\.(\d{1,2})(?:\.(\d+))?/g)].flatMap(([, minor, patch = '0']) => [
    ...[1, 0, -1].map((step) => fullVersionOf(`1.${Math.max(0, Number(minor) + step)}`, learnt)),
    ...[0, 1].map((step) => `1.${Number(minor)}.${Number(patch) + step}`),
  ]);
  const rank = (version: string) => minorOf(version) + (releaseOfVersion(version, learnt).exact ? 100 : 0);
  return [...new Set(versions)].sort((a, b) => rank(b) - rank(a));
}
