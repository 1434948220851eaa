// The file that `--save` writes: a List whose first item states the format, the release and the schedulers.
import { toYaml } from '../documents/emit.js';
import type { Field } from '../documents/field.js';
import { toJson } from '../documents/json-values.js';
import { describePlace } from '../documents/locate.js';
import type { KubeObject } from '../documents/objects.js';
import { SchedkitError } from '../errors.js';

export const SNAPSHOT_KIND = 'SchedkitSnapshot';
const SCHEMA_VERSION = 1;

/** A scheduler, as far as it bears on placement. */
export interface GivenScheduler {
  readonly name: string;
  /** Absent if it has none. */
  readonly config?: Field;
  readonly gates: Readonly<Record<string, boolean>>;
  /** The flags that only a custom build has. */
  readonly args: readonly string[];
  /** It was read from a cluster or a snapshot, and so gives way to one in the user's files. */
  readonly isOfCluster: boolean;
}

export interface SnapshotHeader {
  readonly kubernetesVersion?: string;
  readonly schedulers: readonly GivenScheduler[];
}

export function readHeader({ field }: KubeObject): SnapshotHeader {
  const version = field.get('schemaVersion');
  if (version.value !== SCHEMA_VERSION)
    throw new SchedkitError(
      'unreadable',
      `${describePlace(version)}: this snapshot is of version ${version.exists ? toJson(version.value) : 'none'}, and this schedkit reads version ${SCHEMA_VERSION}`,
    );
  const schedulers = field.get('schedulers').items.map((each) => ({
    name: each.get('name').text ?? '',
    config: each.get('config').exists ? each.get('config') : undefined,
    gates: Object.fromEntries(each.get('featureGates').entries.map(([name, { value }]) => [name, value === true])),
    args: [],
    isOfCluster: true,
  }));
  return { kubernetesVersion: field.get('kubernetesVersion').text, schedulers };
}

export function snapshotText(
  { kubernetesVersion, schedulers }: SnapshotHeader,
  objects: readonly KubeObject[],
  asJson: boolean,
): string {
  const header = {
    kind: SNAPSHOT_KIND,
    schemaVersion: SCHEMA_VERSION,
    kubernetesVersion,
    schedulers: schedulers.map(({ name, config, gates }) => ({ name, featureGates: gates, config: config?.value })),
  };
  const items = [header, ...objects.map(({ field }) => field.value)];
  if (!asJson) return toYaml({ apiVersion: 'v1', kind: 'List', items });
  return `{"apiVersion":"v1","kind":"List","items":[\n${items.map((item) => toJson(item)).join(',\n')}\n]}\n`;
}
