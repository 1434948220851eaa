import { isEqual } from 'es-toolkit/predicate';
import type { GateEffect, PluginDefaults } from './data-format.js';
import { own, type Release } from './release.js';

/** A release as it behaves under some feature gates. */
export interface Features extends PluginDefaults {
  readonly release: Release;
  /** The gates that are away from their default and change something, with what they change. */
  readonly turned: readonly (readonly [string, GateEffect])[];
}

export function isGateOn({ data }: Release, gates: ReadonlyMap<string, boolean>, name: string): boolean | undefined {
  const gate = own(data.gates, name);
  if (!gate || gate.locked) return gate?.default;
  const byStage = { ALPHA: gates.get('AllAlpha'), BETA: gates.get('AllBeta') }[gate.stage];
  return gates.get(name) ?? byStage ?? gate.default;
}

export function featuresOf(release: Release, gates: ReadonlyMap<string, boolean> = new Map()): Features {
  const { data } = release;
  const turned = Object.entries(data.gateEffects).filter(
    ([name]) => isGateOn(release, gates, name) !== data.gates[name]?.default,
  );
  let { multiPoint } = data;
  const plugins = new Map(Object.entries(data.plugins));
  const args = { ...data.args };
  const has = (list: typeof multiPoint, name: string) => list.some((plugin) => plugin.name === name);
  // Each effect was observed alone, so its difference from the defaults is what carries over.
  for (const [, effect] of turned) {
    for (const [name, value] of Object.entries(effect.args ?? {}))
      if (!isEqual(value, data.args[name])) args[name] = value;
    for (const [name, points] of Object.entries(effect.plugins ?? {})) plugins.set(name, points);
    const after = effect.multiPoint ?? data.multiPoint;
    multiPoint = multiPoint.filter(({ name }) => has(after, name) || !has(data.multiPoint, name));
    for (const [index, plugin] of after.entries()) {
      if (has(data.multiPoint, plugin.name)) continue;
      const next = multiPoint.findIndex(({ name }) => name === after[index + 1]?.name);
      multiPoint = multiPoint.toSpliced(next < 0 ? multiPoint.length : next, 0, plugin);
    }
  }
  return { release, turned, multiPoint, args, plugins: Object.fromEntries(plugins) };
}
