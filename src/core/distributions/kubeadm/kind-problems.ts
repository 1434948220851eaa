// The patches for the scheduler that kind refuses, or passes over without a word.
import posix from 'path-browserify';
import { isMapping, type Field } from '../../documents/field.js';
import type { Place } from '../../documents/locate.js';
import { parse } from '../../documents/parse.js';
import type { Source } from '../../documents/source.js';
import type { Problem } from '../../setup/launch.js';
import { matches, type KindPatch } from './kind-patches.js';
import { problemAt } from './section-problems.js';

const CLUSTER = 'ClusterConfiguration';
const KEEPS = 'so this patch matches nothing, and the scheduler does not get its settings';

function wrongKind({ kind, body }: KindPatch): Problem {
  const remedy =
    kind.text === 'KubeSchedulerConfiguration'
      ? 'Put this config into a file, mount it and pass it as config: schedkit render kind --into does that.'
      : `Write kind: ${CLUSTER}.`;
  const message = `Only kubeadm's ${CLUSTER} has the scheduler's settings, ${KEEPS}.`;
  return problemAt(kind.exists ? kind : body, 'patch-not-applied', message, remedy, { args: { kind: kind.text } });
}

function wrongVersion({ apiVersion, apiVersionAt, isJson }: KindPatch, generated: string, when: string): Problem {
  const [version, own] = [posix.basename(apiVersion), posix.basename(generated)];
  const message = `kind generates ${version === own ? generated : own} ${when}, ${KEEPS}.`;
  const remedy = isJson
    ? `Write it for ${generated}, or use kubeadmConfigPatches without an apiVersion.`
    : 'Remove apiVersion, and write extraArgs as a map: kind applies that to every release.';
  const edits = isJson ? undefined : ([{ op: 'remove', at: apiVersionAt }] as const);
  const isMap = !apiVersionAt.parent?.leaves.some(
    (leaf) => typeof leaf.path[2] === 'number' && leaf.path[1] === 'extraArgs',
  );
  const onlyScheduler = apiVersionAt.parent?.entries.length === 3;
  return problemAt(apiVersionAt, 'patch-not-applied', message, remedy, {
    args: { version },
    edits: isMap && onlyScheduler ? edits : undefined,
  });
}

/** `patches` are those for the scheduler. One for another version is right beside one for this version. */
export function judgePatches(patches: readonly KindPatch[], generated: string, when = 'for this release'): Problem[] {
  const hasOwn = patches.some((patch) => patch.apiVersion === generated && patch.kind.text === CLUSTER);
  return patches.flatMap((patch) => {
    if (patch.kind.text !== CLUSTER) return wrongKind(patch);
    if (!matches(patch, CLUSTER, generated)) return hasOwn ? [] : wrongVersion(patch, generated, when);
    const at = patch.body.get('scheduler', 'extraArgs');
    if (!patch.apiVersion.endsWith('v1beta4') || !isMapping(at.value)) return [];
    const message = 'In a patch for v1beta4, kind drops extraArgs that is a map.';
    const value = at.entries.map(([name, entry]) => ({ name, value: entry.scalar ?? '' }));
    const edits = [{ op: 'set', at, value }] as const;
    return problemAt(at, 'map-for-list', message, 'Write each flag as an item with name and value.', { edits });
  });
}

/** A node that joins takes the ClusterConfiguration from the cluster. */
export const onJoiningNodes = (patches: readonly KindPatch[]): Problem[] =>
  patches.map(({ schedulerAt, body }) =>
    problemAt(
      schedulerAt ?? body,
      'patch-on-joining-node',
      `Only the first control plane node reads a ${CLUSTER}, so this patch has no effect on another node.`,
      "Move it to the cluster's kubeadmConfigPatches.",
      { severity: 'warning' },
    ),
  );

/** Patches that fit some node image, where the config names none. */
export function forOlderNodes(patches: readonly KindPatch[], newest: string): Problem[] {
  const [first] = judgePatches(patches, newest, 'for its default node image from v0.32 on');
  return first ? [{ ...first, code: 'patch-for-older-nodes', severity: 'warning' }] : [];
}

export function kindRefusal(at: Place, cause: string, remedy: string): Problem {
  const message = `kind refuses this patch, and creates no cluster: ${cause}.`;
  return { code: 'patch-refused', args: {}, severity: 'error', at, message, remedy };
}

/** The patches for the scheduler that are no text, and the faults of one whose text is no YAML. */
export function refusedTexts(cluster: Field, unread: Source | undefined): Problem[] {
  const mappings = [cluster, ...cluster.get('nodes').items]
    .flatMap((holder) => holder.get('kubeadmConfigPatches').items)
    .filter((item) => item.get('scheduler').exists);
  return [
    ...mappings.map((at) => kindRefusal(at, 'it is a mapping, and not a text', 'Start it with "- |".')),
    ...(unread ? parse(unread).problems : []).map(({ at, cause, remedy }) => kindRefusal(at, cause, remedy)),
  ];
}
