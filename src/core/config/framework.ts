import { isEqual } from 'es-toolkit/predicate';
import { formatPath } from '../documents/field.js';
import { assuming } from '../statement.js';
import { refuser, repeats, type Refuse } from './fault.js';
import { pluginSetAt, type PluginEntry, type Profile, type Reading } from './profile.js';
import { pluginIn, pluginVersion, type Binary } from './registry.js';

/** The plugins that run at an extension point, as far as their points are known. */
export function pluginsAt(point: string, profile: Profile, binary: Binary): PluginEntry[] {
  const { enabled, disabled } = pluginSetAt(profile, point);
  const skipped = new Set([...disabled, ...enabled.map(({ name }) => name)]);
  const expanded = pluginSetAt(profile, 'multiPoint').enabled.filter(
    ({ name }) => !skipped.has('*') && !skipped.has(name) && pluginIn(binary, name)?.points?.includes(point),
  );
  return [...enabled, ...expanded];
}

/** What the scheduler finds only when it builds a profile's plugins. */
export function validateFramework(profile: Profile, { binary, faults }: Reading): void {
  const { sets, at } = profile;
  const refuse = refuser(faults);
  const doubled = new Set<string>();
  for (const [point, { enabled }] of [...sets].filter(([name]) => name !== 'multiPoint')) {
    for (const { name, at: place = at } of enabled) {
      const { points, isObserved = false } = pluginIn(binary, name) ?? {};
      if (!points || points.includes(point)) continue;
      refuser(faults, { assumes: isObserved ? assuming(binary, 'release-facts') : [pluginVersion(name)] })(
        'wrong-extension-point',
        place,
        `enables ${name}, which does not implement ${point}`,
        `Enable it at ${points.join(', ')}, or under multiPoint.`,
      );
    }
    const running = pluginsAt(point, profile, binary);
    for (const index of repeats(running, ({ name }) => name)) {
      const { name = '', at: place = at } = running[index] ?? {};
      if (!doubled.has(formatPath(place.path)))
        refuse('enabled-twice', place, `enables ${name} a second time`, 'Remove one.');
      doubled.add(formatPath(place.path));
    }
  }

  // A plugin of unknown points may be the one that sorts or binds.
  const open = pluginSetAt(profile, 'multiPoint').enabled.some(({ name }) => !pluginIn(binary, name)?.points);
  const lacks = (point: 'queueSort' | 'bind') =>
    !pluginsAt(point, profile, binary).length && (!open || pluginSetAt(profile, point).disabled.includes('*'));
  const namesAt = (point: string) => [...new Set(pluginsAt(point, profile, binary).map(({ name }) => name))];
  const [sorters, generators] = [namesAt('queueSort'), namesAt('placementGenerate')];
  if (generators.length > 1) {
    refuse(
      'several-generators',
      at.get('plugins', 'placementGenerate'),
      `may have at most one plugin, but has ${generators.join(' and ')}`,
      'Enable one there, and add disabled: [{name: "*"}].',
    );
  }
  if (sorters.length > 1) {
    refuse(
      'several-sorters',
      at.get('plugins', 'queueSort'),
      `must have exactly one plugin, but has ${sorters.join(' and ')}`,
      'Enable one there, and add disabled: [{name: "*"}].',
    );
  }
  if (lacks('queueSort'))
    refuse(
      'no-sorter',
      at.get('plugins', 'queueSort'),
      'has no plugin, and a profile needs exactly one',
      'Enable PrioritySort.',
    );
  if (lacks('bind'))
    refuse(
      'no-binder',
      at.get('plugins', 'bind'),
      'has no plugin, and a profile needs at least one',
      'Enable DefaultBinder.',
    );
  for (const point of ['score', 'placementScore']) validateWeights(point, profile, binary, refuse);
}

/** Upstream's overflow test itself overflows once the sum of the weights is negative. */
function validateWeights(point: string, profile: Profile, binary: Binary, refuse: Refuse): void {
  const scorers = [point, 'multiPoint']
    .flatMap((set) => pluginSetAt(profile, set).enabled)
    .filter(({ name }) => pluginIn(binary, name)?.points?.includes(point));
  const repeated = repeats(scorers, ({ name }) => name);
  let total = 0n;
  for (const { weight } of scorers.filter((_, index) => !repeated.includes(index))) {
    const score = BigInt(weight || 1) * 100n;
    if (score > BigInt.asIntN(64, 2n ** 63n - 1n - total)) {
      const negative = scorers.find((entry) => entry.weight < 0)?.at ?? profile.at;
      refuse(
        'negative-weight',
        negative.get('weight'),
        'is negative, which the scheduler refuses as an overflow of the total score',
        'Use a positive weight.',
      );
      break;
    }
    total += score;
  }
}

/** All profiles share one queue. */
export function validateCommonQueueSort([first, ...others]: readonly Profile[], { binary, faults }: Reading): void {
  if (!first) return;
  const refuse = refuser(faults);
  const describe = (profile: Profile) => {
    const { enabled, disabled } = pluginSetAt(profile, 'queueSort');
    const sorter = pluginsAt('queueSort', profile, binary)[0]?.name;
    return {
      written: [enabled.map(({ name, weight }) => [name, weight]), disabled],
      sorter,
      args: profile.args.get(sorter ?? ''),
    };
  };
  const canon = describe(first);
  for (const profile of others) {
    const { written, sorter, args } = describe(profile);
    const same = isEqual(written, canon.written) && (!sorter || !canon.sorter || sorter === canon.sorter);
    if (!same)
      refuse(
        'sorters-differ',
        profile.at.get('plugins', 'queueSort'),
        'differs from that of the first profile',
        'Write the same queueSort in every profile.',
      );
    else if (sorter && !isEqual(args, canon.args)) {
      refuse(
        'sorter-args-differ',
        profile.at.get('pluginConfig'),
        `gives ${sorter} other args than the first profile does`,
        'Write the same args in every profile.',
      );
    }
  }
}
