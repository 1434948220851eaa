import { mapValues } from 'es-toolkit/object';
import type { DefaultPlugin, GateEffect, Gates, PluginArgs, ReleaseData } from './data-format.js';
import { own, type Release } from './release.js';

/** The gates that a command line sets. */
export type GateSettings = ReadonlyMap<string, boolean>;

/** A release as it behaves under some feature gates. */
export interface Features {
  readonly release: Release;
  /** The gates, as they are in the release that is emulated. */
  readonly gates: Gates;
  /** Nothing, for a gate that the release does not have. */
  readonly isOn: (gate: string) => boolean | undefined;
  /** The gates that are away from their default and change something, with what they change. */
  readonly turned: readonly (readonly [string, GateEffect])[];
  readonly multiPoint: readonly DefaultPlugin[];
  readonly args: PluginArgs;
}

export const setsAStage = (gate: string): boolean => gate === 'AllAlpha' || gate === 'AllBeta';

/** Some settings with those that they call for: a gate that is on needs others on, and one that is off has others off. */
export function withPrerequisites(
  settings: GateSettings,
  { gates, gateNeeds }: Pick<ReleaseData, 'gates' | 'gateNeeds'>,
): GateSettings {
  const all = new Map(settings);
  for (const [name, on] of all) {
    const others = on
      ? (own(gateNeeds, name) ?? [])
      : Object.keys(gateNeeds).filter((other) => gateNeeds[other]?.includes(name));
    for (const other of others) if (!all.has(other) && own(gates, other)?.default !== on) all.set(other, on);
  }
  return all;
}

/** `emulated` is the release that `--emulated-version` names. */
export function featuresOf(release: Release, settings: GateSettings = new Map(), emulated = ''): Features {
  const { data } = release;
  const older = own(data.emulatedGates, emulated);
  const gates = older ? { ...data.gates, ...older } : data.gates;
  const isOn = (name: string) => {
    const gate = own(gates, name);
    if (!gate || gate.locked) return gate?.default;
    const byStage = { ALPHA: settings.get('AllAlpha'), BETA: settings.get('AllBeta') }[gate.stage];
    return settings.get(name) ?? byStage ?? gate.default;
  };
  const turned = Object.entries(data.gateEffects).filter(([name]) => isOn(name) !== own(data.gates, name)?.default);
  const effects = turned.map(([, effect]) => effect);
  const multiPoint = data.multiPoint.filter(({ name, gated }) =>
    gated
      ? effects.some(({ addsPlugins }) => addsPlugins?.includes(name))
      : !effects.some(({ dropsPlugins }) => dropsPlugins?.includes(name)),
  );
  const args = mapValues(data.args, (defaults, plugin) =>
    effects.reduce((all, effect) => ({ ...all, ...own(effect.args ?? {}, plugin) }), defaults),
  );
  return { release, gates, isOn, turned, multiPoint, args };
}

/** The gates that have a scheduler use an API which is off by default. It works only if its server has them on too. */
export function serverGates({ release: { data }, turned, isOn }: Features): string[] {
  const listing = turned.flatMap(([name, { addsInformers }]) => (addsInformers ? name : []));
  const writing = data.requests.flatMap(({ gate }) =>
    gate && isOn(gate) && !own(data.gates, gate)?.default ? gate : [],
  );
  return [...new Set([...listing, ...writing])];
}

/** One flag for all gates, since an old release checks each flag by itself. */
export const gateFlags = (settings: GateSettings): string[] =>
  settings.size ? [`--feature-gates=${[...settings].map((setting) => setting.join('=')).join()}`] : [];
