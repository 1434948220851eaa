// How a running pod differs from the one that its generator will write.
import posix from 'path-browserify';
import { isEqual } from 'es-toolkit/predicate';
import { writtenConfig } from '../config/written.js';
import { Field, formatPath } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { shownArgument } from '../documents/secrets/text.js';
import { editsToward } from '../documents/toward.js';
import { own } from '../releases/release.js';
import { normalPath } from '../setup/files.js';
import { gateSettings, parseBoolean, REPLACED_BY_CONFIG } from '../setup/flags.js';
import type { Generation } from '../setup/launch.js';
import { configRootOf, DEFAULT_PORT, type SchedulerSetup } from '../setup/setup.js';
import { podChanges } from './pod-changes.js';
import type { Lineage } from './scope.js';

export interface Deviation {
  /** A flag, a mount's path or a field. It holds no value. */
  readonly name: string;
  /** The same in a sentence. */
  readonly text: string;
  readonly at: Place;
  /** How to have the generator write it, if its settings can. */
  readonly keep?: string;
  /** The texts that were compared. */
  readonly values?: readonly (string | undefined)[];
}

/** The defaults that people tend to write out. */
const DEFAULTS = { 'secure-port': String(DEFAULT_PORT), profiling: 'true', v: '0' };

/** What a flag comes to. Nothing, if it is absent or has no effect. */
function effectOf({ flags, launch }: SchedulerSetup, name: string, { ownGates }: Generation): unknown {
  if (name === 'feature-gates')
    return Object.fromEntries(
      gateSettings(flags).flatMap((gate) => (ownGates?.test(gate.name) ? [] : [[gate.name, gate.on]])),
    );
  if (REPLACED_BY_CONFIG.has(name) && (flags.get('config') ?? launch.givenConfig)) return undefined;
  const value = flags.get(name)?.value ?? own(DEFAULTS, name);
  return name === 'v' ? value : (parseBoolean(value) ?? value);
}

/** The flags of one side that the other lacks, or has with another value. */
function flagsBeyond(side: SchedulerSetup, other: SchedulerSetup, generation: Generation) {
  return distinct(side.flags.all.toReversed(), ({ name }) => name)
    .reverse()
    .filter(({ name, unresolved }) => {
      const effect = effectOf(side, name, generation);
      const isElectedAnyway = name === 'leader-elect' && effect === other.config.leaderElection.leaderElect;
      const isOpen = unresolved || other.flags.isOpen(name);
      return effect !== undefined && !isOpen && !isElectedAnyway && !isEqual(effect, effectOf(other, name, generation));
    });
}

function editedFlags({ running, generated }: Lineage, generation: Generation): Deviation[] {
  return flagsBeyond(running, generated, generation)
    .filter(({ name }) => generated.flags.get(name) ?? !generation.ownFlags?.test(name))
    .map(({ name, value = '', at }) => {
      const amendment = generated.launch.wiring?.flag(name, value);
      return {
        name: `--${name}`,
        text: shownArgument(`--${name}=${value}`),
        at,
        keep: amendment?.summary,
        values: [value, generated.flags.get(name)?.value],
      };
    });
}

/** The API server and its admission give every pod such mounts. */
const INJECTED = /^(\/var)?\/run\/secrets\//;

function editedMounts({ running, generated: { launch } }: Lineage, { ownMounts }: Generation): Deviation[] {
  const { mounts: written, wiring } = launch;
  const { pod } = running.launch;
  if (!written || !pod) return [];
  return pod.container.get('volumeMounts').items.flatMap((at) => {
    const path = normalPath(at.get('mountPath').text ?? '');
    if (INJECTED.test(path) || ownMounts?.test(path) || written.some((mount) => normalPath(mount.path) === path))
      return [];
    const volume = pod.workload.spec.get('volumes').named(at.get('name').text);
    const [hostPath, configMap] = [volume?.get('hostPath', 'path').text, volume?.get('configMap', 'name').text];
    const amendment = hostPath
      ? wiring?.mount?.(hostPath, path, volume?.get('hostPath', 'type').text)
      : configMap && wiring?.mountKey?.(configMap, at.get('subPath').text ?? '', path);
    const values = [path, ...written.map((mount) => mount.path)];
    return { name: path, text: `the mount of ${path}`, at, keep: amendment ? amendment.summary : undefined, values };
  });
}

/** A tag alone differs during an upgrade, and a registry alone wherever a mirror is used. */
function editedImage({ running, generated: { launch } }: Lineage): Deviation[] {
  const { image, imageAt: at } = running.launch;
  if (!image || !at || (!launch.image && launch.build !== 'stock')) return [];
  const isSame = launch.image
    ? posix.basename(image.repository) === posix.basename(launch.image.repository)
    : image.build === 'stock' || (image.isScheduler && image.version !== undefined);
  const isOtherBuild = (image.build === 'scheduler-plugins') !== (launch.build === 'scheduler-plugins');
  const values = [image.reference, launch.image?.reference];
  return isSame && !isOtherBuild ? [] : [{ name: 'image', text: `the image ${image.reference}`, at, values }];
}

/** Where the tool writes the config file too, the file is compared by what it comes to. */
function editedConfig({ running, generated }: Lineage): Deviation[] {
  const [root, given] = [configRootOf(running), generated.launch.givenConfig];
  if (!given || !root || running.launch.givenConfig || !generated.configKnown) return [];
  const keys = editsToward(Field.of(writtenConfig(generated.config), '', 'generated'), writtenConfig(running.config))
    .map(({ at }) => at.path.slice(0, at.path[0] === 'clientConnection' ? 2 : 1))
    .filter((path) => path[1] !== 'kubeconfig' && root.get(...path).exists);
  return distinct(keys).map((path) => ({
    name: formatPath(path),
    text: `${formatPath(path)} of its config`,
    at: root.get(...path),
    keep: `Set ${formatPath(path)} in the scheduler's config in ${generated.launch.title}'s own settings`,
    values: generated.loaded?.root.leaves.map(({ text }) => text),
  }));
}

function editedFields({ running: { launch } }: Lineage, { pod }: Generation): Deviation[] {
  const changes = pod && launch.pod ? podChanges(launch.pod.container, pod.get('spec')) : [];
  return changes.map(([name, at]) => ({ name, text: name, at }));
}

/** What the pod has, and will lose. */
export const handEdits = (lineage: Lineage, generation: Generation): Deviation[] => [
  ...editedFlags(lineage, generation),
  ...editedMounts(lineage, generation),
  ...editedImage(lineage),
  ...editedFields(lineage, generation),
  ...editedConfig(lineage),
];

/** The flags that the pod will get. Which defaults a tool passes depends on its version, so most do not count. */
export const flagsToCome = ({ running, generated }: Lineage, generation: Generation): Deviation[] =>
  flagsBeyond(generated, running, generation)
    .filter(({ name, byDistribution }) => !running.flags.get(name) && (!byDistribution || name === 'bind-address'))
    .map(({ name, value = '', at }) => ({
      name: `--${name}`,
      text: shownArgument(`--${name}=${value}`),
      at,
      values: [value],
    }));
