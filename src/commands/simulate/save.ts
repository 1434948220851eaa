import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { changed } from '../../core/documents/edit.js';
import type { Field } from '../../core/documents/field.js';
import { SchedkitError } from '../../core/errors.js';
import { own, releaseNamed } from '../../core/releases/release.js';
import { NEWEST_RELEASE } from '../../core/releases/version.js';
import { placementKinds, readAnnotations } from '../../core/simulation/kinds.js';
import { placementObjects } from '../../core/simulation/objects.js';
import { SNAPSHOT_KIND, snapshotText } from '../../core/simulation/saved.js';
import { writeAtomically } from '../../node/files/atomic-write.js';
import { readNamedFile } from '../../node/input/file-store.js';
import { sanitizedConfig } from '../../sandbox/sanitized-launch.js';
import type { SimulationInput } from './input.js';
import type { SimulateOptions } from './options.js';

/** A config without its paths, its extenders' addresses, and the args of plugins whose fields are not known to be harmless. */
function harmless(config: Field): Field {
  const { plugins } = releaseNamed(NEWEST_RELEASE).data;
  const unknown = config
    .get('profiles')
    .items.flatMap((profile) => profile.get('pluginConfig').items)
    .filter((entry) => !own(plugins, entry.get('name').text ?? ''));
  const without = unknown.reduce(
    (value, entry) => changed(value, config.pathTo(entry.get('args')), { op: 'remove' }),
    config.value,
  );
  const extenders = config
    .get('extenders')
    .items.map((each) => ({ managedResources: each.get('managedResources').value }));
  return config.with({
    ...config.with(sanitizedConfig(without).value).mapping,
    extenders: extenders.length ? extenders : undefined,
  });
}

export function saveSnapshot(
  { inventory, schedulers, release }: SimulationInput,
  name: string,
  options: SimulateOptions,
): void {
  const path = resolve(options.cwd ?? '.', name);
  const isOther =
    existsSync(path) &&
    statSync(path).size > 0 &&
    !readNamedFile(name, options.cwd).text.slice(0, 200).includes(SNAPSHOT_KIND);
  if (isOther && !options.force)
    throw new SchedkitError('unwritable', `${name} exists and is no snapshot; --force replaces it`);
  const { objects } = placementObjects(
    inventory.objects,
    placementKinds(),
    readAnnotations,
    options.namespace ?? 'default',
  );
  const saved = schedulers.map((each) => ({ ...each, config: each.config && harmless(each.config) }));
  const content = snapshotText({ kubernetesVersion: release, schedulers: saved }, objects, /\.json$/i.test(name));
  writeAtomically([{ path, content, mode: 0o600 }]);
}
