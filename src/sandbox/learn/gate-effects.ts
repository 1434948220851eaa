// What each gate changes in the default plugins, their args and the informers.
import { difference, union } from 'es-toolkit/array';
import { mapValues, pickBy } from 'es-toolkit/object';
import { isEqual } from 'es-toolkit/predicate';
import { distinct } from '../../core/documents/objects.js';
import { SchedkitError } from '../../core/errors.js';
import type {
  DefaultPlugin,
  GateEffect,
  Gates,
  PluginArgs,
  ReleaseData,
  Unobserved,
} from '../../core/releases/data-format.js';
import { gateFlags, withPrerequisites, type GateSettings } from '../../core/releases/features.js';
import { failureOf } from './asker.js';
import { emulating, freeGates, type GateFacts } from './gates.js';
import type { PluginDefaults } from './plugins.js';

/** One side of a scheduler that gates may change. */
interface Aspect<State> {
  readonly observe: (flags: readonly string[]) => Promise<State>;
  readonly change: (before: State, after: State) => GateEffect;
}

const withoutEmpty = <T extends object>(values: T) =>
  pickBy(values as Record<string, object>, (value) => Object.keys(value).length > 0) as T;

function changedArgs(before: PluginArgs, after: PluginArgs): PluginArgs {
  const changes = mapValues(after, (now, plugin) => {
    const earlier = before[plugin] ?? {};
    const changed = union(Object.keys(earlier), Object.keys(now)).filter((key) => !isEqual(earlier[key], now[key]));
    return Object.fromEntries(changed.map((key) => [key, now[key] ?? null]));
  });
  return withoutEmpty(changes);
}

function changedDefaults(before: PluginDefaults, after: PluginDefaults): GateEffect {
  const [earlier = [], now = []] = [before, after].map(({ multiPoint }) => multiPoint.map(({ name }) => name));
  return {
    addsPlugins: difference(now, earlier),
    dropsPlugins: difference(earlier, now),
    args: changedArgs(before.args, after.args),
  };
}

const changedInformers = (before: readonly string[], after: readonly string[]): GateEffect => ({
  addsInformers: difference(after, before),
  dropsInformers: difference(before, after),
});

/** Turns the gates of a release, or of one that it emulates. */
class Turner {
  /** The gates with which the scheduler does not start. */
  readonly notObserved: Unobserved[] = [];
  private readonly gates: Gates;

  constructor(
    private readonly facts: GateFacts,
    private readonly emulated?: string,
  ) {
    this.gates = { ...facts.gates, ...facts.emulatedGates[emulated ?? ''] };
  }

  settings(names: readonly string[]): GateSettings {
    const turned = new Map(names.map((name) => [name, !this.gates[name]?.default]));
    return withPrerequisites(turned, { ...this.facts, gates: this.gates });
  }

  flags(settings: GateSettings): string[] {
    return [...emulating(this.emulated), ...gateFlags(settings)];
  }

  /** Few gates change anything, so they are turned in groups, and a group that changes nothing is not split. */
  async effects<State>(names: readonly string[], { observe, change }: Aspect<State>): Promise<[string, GateEffect][]> {
    const usual = await observe(this.flags(new Map()));
    const narrow = async (group: readonly string[]): Promise<[string, GateEffect][]> => {
      const [name] = group;
      if (name === undefined) return [];
      const settings = this.settings(group);
      const state = await observe(this.flags(settings)).catch(failureOf);
      if (isEqual(state, usual)) return [];
      const half = group.length >> 1;
      if (half) return (await Promise.all([group.slice(0, half), group.slice(half)].map(narrow))).flat();
      if (state instanceof SchedkitError) {
        this.notObserved.push({ what: `what the gate ${name} changes`, why: state.message });
        return [];
      }
      // What the gates that go with it change is their own effect.
      const others = new Map([...settings].filter(([other]) => other !== name));
      const without = others.size ? await observe(this.flags(others)) : usual;
      // An emulated release starts from the other side of the gate.
      return [[name, withoutEmpty(this.emulated ? change(state, without) : change(without, state))]];
    };
    const sides = [true, false].map((on) => names.filter((name) => this.gates[name]?.default === on));
    return (await Promise.all(sides.map(narrow))).flat();
  }
}

export async function readGateEffects(
  facts: GateFacts,
  defaultsUnder: Aspect<PluginDefaults>['observe'],
  informersUnder: Aspect<readonly string[]>['observe'],
): Promise<Pick<ReleaseData, 'gateEffects' | 'multiPoint' | 'notObserved'>> {
  const { gates, emulatedGates } = facts;
  const own = new Turner(facts);
  const groups = [{ turner: own, names: freeGates(gates) }];
  // A gate that is locked can still be on its other side in an emulated release.
  for (const [release, older] of Object.entries(emulatedGates).reverse()) {
    const unlocked = freeGates(older).filter((name) => older[name]?.default !== gates[name]?.default);
    const covered = groups.flatMap(({ names }) => names);
    groups.push({ turner: new Turner(facts, release), names: difference(unlocked, covered) });
  }
  const gateEffects: Record<string, GateEffect> = {};
  for (const { turner, names } of groups.filter((group) => group.names.length)) {
    const effects = [
      ...(await turner.effects(names, { observe: defaultsUnder, change: changedDefaults })),
      ...(await turner.effects(names, { observe: informersUnder, change: changedInformers })),
    ];
    for (const [name, effect] of effects) gateEffects[name] = { ...gateEffects[name], ...effect };
  }

  const adding = freeGates(gates).filter((name) => gateEffects[name]?.addsPlugins);
  const usual = (await defaultsUnder([])).multiPoint.map(({ name }) => name);
  const { multiPoint } = await defaultsUnder(own.flags(own.settings(adding)));
  return {
    notObserved: distinct(
      groups.flatMap(({ turner }) => turner.notObserved),
      ({ what }) => what,
    ),
    gateEffects: withoutEmpty(gateEffects),
    multiPoint: multiPoint.map((plugin): DefaultPlugin =>
      usual.includes(plugin.name) ? plugin : { ...plugin, gated: true },
    ),
  };
}
