// Which gates a kube-scheduler has, which are locked, and which need which.
import { range } from 'es-toolkit/math';
import { mapValues, pickBy } from 'es-toolkit/object';
import { isEqual } from 'es-toolkit/predicate';
import { addTo, distinct } from '../../core/documents/objects.js';
import { SchedkitError } from '../../core/errors.js';
import { NOT_YET, type Gates, type ReleaseData } from '../../core/releases/data-format.js';
import { gateFlags, setsAStage } from '../../core/releases/features.js';
import type { Asker } from './asker.js';
import type { Watcher } from './watcher.js';

export type GateFacts = Pick<ReleaseData, 'gates' | 'emulatedGates' | 'gateNeeds'>;

export const emulating = (release: string | undefined): string[] => (release ? [`--emulated-version=${release}`] : []);

/** The gates that a command line may turn. */
export const freeGates = (gates: Gates): string[] =>
  Object.keys(pickBy(gates, ({ locked, stage }, name) => !locked && stage !== NOT_YET && !setsAStage(name)));

/** `--help` leaves out the stable gates, and the metrics do not. */
async function listGates(asker: Asker, watcher: Watcher, flags: readonly string[]): Promise<Gates> {
  const gates: Gates = {};
  const lines = (await watcher.metrics(flags)).matchAll(
    /^kubernetes_feature_enabled\{name="(\w+)",stage="(.*)"\} (\d)/gm,
  );
  for (const [, name = '', stage = '', on] of lines) gates[name] = { default: on === '1', stage: stage || 'GA' };
  if (!Object.keys(gates).length)
    throw new SchedkitError('process', `the metrics of ${asker.learnee.binary} list no feature gate`);
  // An old release names one locked gate at a time.
  for (;;) {
    const turned = new Map(freeGates(gates).map((name) => [name, !gates[name]?.default]));
    const said = await asker.refusal({}, [...flags, ...gateFlags(turned)]);
    const locked = said.match(/(?<=feature gate )\w+(?= to \w+, feature is locked)/g) ?? [];
    if (!locked.some((name) => turned.has(name))) return gates;
    for (const name of locked) if (gates[name]) gates[name] = { ...gates[name], locked: true };
  }
}

/** The binary names every gate that is on while one that it needs is off. Each pair is so in one of these few runs. */
async function listNeeds(asker: Asker, gates: Gates, flags: readonly string[]): Promise<[string, string][]> {
  const free = freeGates(gates);
  const runs = range(Math.ceil(Math.log2(free.length + 1))).flatMap((bit) =>
    [0, 1].map((set) => new Map(free.map((name, index) => [name, ((index >> bit) & 1) === set]))),
  );
  const said = await Promise.all(runs.map((settings) => asker.refusal({}, [...flags, ...gateFlags(settings)])));
  return [
    ...said.join().matchAll(/(\w+) is enabled, but depends on features that are disabled: \[([\w ]+)\]/g),
  ].flatMap(([, name = '', needed = '']) => needed.split(' ').map((other): [string, string] => [name, other]));
}

/** `older` are the releases that the binary can emulate. */
export async function readGates(asker: Asker, watcher: Watcher, older: readonly string[]): Promise<GateFacts> {
  const observe = async (release?: string) => {
    const gates = await listGates(asker, watcher, emulating(release));
    return { gates, needs: await listNeeds(asker, gates, emulating(release)) };
  };
  const [{ gates, needs }, ...emulated] = await Promise.all([observe(), ...older.map(observe)]);
  const gateNeeds = new Map<string, string[]>();
  for (const [name, needed] of distinct([needs, ...emulated.map((each) => each.needs)].flat()).sort())
    addTo(gateNeeds, name, needed);
  // The metrics leave out a gate that came after the emulated release.
  const later = mapValues(gates, () => ({ default: false, stage: NOT_YET }));
  const differing = emulated.map((each) =>
    Object.fromEntries(
      Object.entries({ ...later, ...each.gates }).filter(([name, gate]) => !isEqual(gate, gates[name])),
    ),
  );
  return {
    gates,
    emulatedGates: Object.fromEntries(older.map((release, index) => [release, differing[index] ?? {}])),
    gateNeeds: Object.fromEntries(gateNeeds),
  };
}
