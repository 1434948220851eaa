import { Field, formatPath, isMapping, type Key } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import type { ShapeFault } from '../documents/shape.js';
import type { Source } from '../documents/source.js';
import { parseComponentFile, repeatedKeys } from '../documents/strict.js';
import { REMOVED_FIELDS } from '../releases/history.js';
import { laterRelease } from '../releases/release.js';
import type { Args, Assumption } from '../statement.js';
import { applyExtenders } from './extenders.js';
import { refuser, repeats, requireRange, type ConfigFault } from './fault.js';
import { validateCommonQueueSort, validateFramework } from './framework.js';
import { validateElection, type ElectionFlags, type LeaderElection } from './leader-election.js';
import { readProfile, type Profile, type Reading } from './profile.js';
import { undescribed, type Binary } from './registry.js';
import { configShapeOf, hasField } from './release-shape.js';
import { CONFIG_HEADER, configShape, type DecodedConfig } from './schema.js';
import { configVersionOf, judgeHeader } from './version.js';

/** A config with the release's defaults and the election flags applied. */
export interface EffectiveConfig extends Omit<DecodedConfig, 'profiles' | 'leaderElection'> {
  readonly leaderElection: LeaderElection;
  readonly profiles: readonly Profile[];
}

export interface LoadedConfig {
  readonly root: Field;
  /** Absent when the file is no config at all. With faults, it holds what could be read. */
  readonly effective?: EffectiveConfig;
  readonly faults: readonly ConfigFault[];
  /** The version is one whose other fields are not described, so only the connection and the election were read. */
  readonly partial?: boolean;
}

const V1BETA2_DEFAULTS: Assumption = {
  kind: 'release-facts',
  assumed: 'v1beta2 enables the same default plugins as v1',
  settle: 'pass the program with --scheduler-binary',
};
const CONTENT_TYPES = /^application\/(json|yaml|cbor|vnd\.kubernetes\.protobuf)\b/;

/** A fault of the file as a whole. */
function fileFault(code: string, at: Place, message: string, remedy: string, args: Args = {}): ConfigFault {
  return { topic: 'content', code, args, severity: 'error', at, message, remedy };
}

/** A paste that lost its indentation has an empty section, followed by that section's fields. */
function flattenedSection(root: Field): Field | undefined {
  const { entries } = root;
  return entries.find(([key, { value }], index) => {
    const [section, next] = [configShape.child?.(key), entries[index + 1]?.[0]];
    // A list has a child for any key, even the empty one.
    const isStruct = section?.child?.('') === undefined;
    return value === null && isStruct && next !== undefined && section?.child?.(next) && !configShape.child?.(next);
  })?.[1];
}

/** Reads a config file as the binary does. */
export function loadConfigFile(source: Source, binary: Binary, flags?: ElectionFlags): LoadedConfig {
  const parsed = parseComponentFile(source);
  if ('cause' in parsed) {
    const { at, cause, remedy } = parsed;
    const root = Field.root({ source, value: undefined, start: 0, end: 0 });
    return { root, faults: [fileFault('unreadable', at, `The scheduler cannot read its config: ${cause}.`, remedy)] };
  }
  const root = Field.root(parsed);
  const flattened = /^[ \t]/m.test(source.text) ? undefined : flattenedSection(root);
  if (flattened) {
    const message = `This config has lost its indentation: the fields of ${String(flattened.key)} stand beside it, and the scheduler refuses them there.`;
    return { root, faults: [fileFault('lost-indentation', flattened, message, 'Copy it again from its raw source.')] };
  }
  const loaded = loadConfig(root, binary, flags);
  const repeated = repeatedKeys(root).map(({ key, at, merged }) =>
    fileFault(
      'repeated-key',
      at,
      `The key ${JSON.stringify(key)} is set twice${merged ? ', once by a << merge' : ''}. kubectl would take the last value, but the scheduler refuses the file.`,
      merged ? 'Write the mapping out, or take the key out of the anchor.' : 'Keep one.',
      { key },
    ),
  );
  return { ...loaded, faults: [...repeated, ...loaded.faults] };
}

/** Reads a config that is already a value, such as one inside another document. */
export function loadConfig(root: Field, binary: Binary, flags?: ElectionFlags): LoadedConfig {
  if (!isMapping(root.value)) {
    const message = `The scheduler's config file is ${root.exists ? 'not a mapping' : 'empty'}.`;
    const remedy = `Start it with apiVersion: ${CONFIG_HEADER.apiVersion} and kind: ${CONFIG_HEADER.kind}.`;
    return { root, faults: [{ ...fileFault('not-a-mapping', root, message, remedy), values: [root.text] }] };
  }
  const header = judgeHeader(root, binary);
  if (root.get('kind').text !== CONFIG_HEADER.kind && !configVersionOf(root)) return { root, faults: header };
  const { effective, faults } = readBody(root, binary, flags);
  const partial =
    /^v1(alpha\d|beta1)$/.test(configVersionOf(root) ?? '') && !header.some(({ severity }) => severity === 'error');
  return { root, effective, partial, faults: partial ? header : [...header, ...faults] };
}

/** Reads everything but the header, which a distribution may supply itself. */
export function readBody(
  root: Field,
  binary: Binary,
  flags?: ElectionFlags,
): { effective: EffectiveConfig; faults: ConfigFault[] } {
  const { release } = binary.features;
  const reading: Reading = {
    binary,
    apiVersion: root.get('apiVersion').text ?? CONFIG_HEADER.apiVersion,
    faults: [],
    shapeFaults: [],
  };
  const shape = configShapeOf(release.data);
  const given = shape.decode(root, reading.shapeFaults) ?? {};
  const defaults = shape.decode(Field.of(release.data.defaults, 'defaults', 'built-in'), []) ?? {};
  const profiles = (given.profiles?.length ? given.profiles : [{}]).map((profile, index, all) =>
    readProfile(profile, root.get('profiles', index), all.length === 1, reading),
  );
  // These two structs hold plain values in Go, so a zero means "not set". Only `leaderElect` can be false.
  const set = <T extends object>(values: T | undefined) =>
    Object.fromEntries(
      Object.entries(values ?? {}).filter(([, value]) => Boolean(value) || value === false),
    ) as Partial<T>;
  const effective: EffectiveConfig = {
    ...defaults,
    enableContentionProfiling: given.enableProfiling ?? true,
    ...given,
    clientConnection: { ...defaults.clientConnection, ...set(given.clientConnection) },
    leaderElection: { ...defaults.leaderElection, ...set(given.leaderElection), ...flags?.values } as LeaderElection,
    profiles,
  };
  validate(effective, root, reading);
  reading.faults.push(...validateElection(effective.leaderElection, root.get('leaderElection'), flags, release.minor));

  const decoding = reading.shapeFaults.flatMap((fault) => judgeShapeFault(fault, root, binary) ?? []);
  // A value of the wrong type is reported once, and not again for what it then lacks.
  const spoilt = reading.shapeFaults.filter(({ code }) => code === 'wrong-type').map(({ at }) => at.path);
  const within = (path: readonly Key[]) => spoilt.some((prefix) => prefix.every((key, index) => path[index] === key));
  return {
    effective,
    faults: [...decoding, ...reading.faults.filter(({ at }) => !(at instanceof Field && within(at.path)))],
  };
}

function validate(config: EffectiveConfig, root: Field, reading: Reading): void {
  const refuse = refuser(reading.faults);
  const {
    clientConnection = {},
    podInitialBackoffSeconds: initial = 0n,
    podMaxBackoffSeconds: most = 0n,
    profiles,
  } = config;
  requireRange(clientConnection.burst, 0, Infinity, root.get('clientConnection', 'burst'), refuse);
  requireRange(config.parallelism, 1, Infinity, root.get('parallelism'), refuse);
  requireRange(config.percentageOfNodesToScore, 0, 100, root.get('percentageOfNodesToScore'), refuse);
  requireRange(initial, 1, Infinity, root.get('podInitialBackoffSeconds'), refuse);
  if (most < initial)
    refuse(
      'backoff-order',
      root.get('podMaxBackoffSeconds'),
      `is ${most}, below podInitialBackoffSeconds (${initial})`,
      `Set it to at least ${initial}.`,
    );
  if (!CONTENT_TYPES.test(clientConnection.contentType ?? '')) {
    refuser(reading.faults, { severity: 'warning' })(
      'content-type',
      root.get('clientConnection', 'contentType'),
      'names a format that the client cannot write, so its writes will fail',
      'Remove it, or use application/json.',
    );
  }
  for (const index of repeats(profiles, ({ schedulerName }) => schedulerName)) {
    const name = profiles[index]?.schedulerName;
    if (name)
      refuse(
        'repeated',
        root.get('profiles', index, 'schedulerName'),
        `repeats ${name}`,
        'Give each profile its own name.',
      );
  }
  applyExtenders(config.extenders ?? [], profiles, root.get('extenders'), reading.binary.certificates, refuse);
  const built: ConfigFault[] = [];
  for (const profile of profiles) validateFramework(profile, { ...reading, faults: built });
  validateCommonQueueSort(profiles, { ...reading, faults: built });
  // v1beta2 lists its default plugins point by point, which is only approximated here.
  reading.faults.push(
    ...built.map((fault) =>
      configVersionOf(root) === 'v1beta2' ? { ...fault, assumes: [...(fault.assumes ?? []), V1BETA2_DEFAULTS] } : fault,
    ),
  );
  for (const field of root.leaves.filter(({ number }) => !Number.isFinite(number ?? 0)))
    refuse('not-finite', field, 'is not a finite number, which JSON cannot hold', 'Quote it, or write a number.');
}

function judgeShapeFault(shapeFault: ShapeFault, root: Field, binary: Binary): ConfigFault | undefined {
  const { release } = binary.features;
  const key = String(shapeFault.at.key);
  const fault = { ...shapeFault, topic: 'content' as const };
  if (fault.code === 'wrong-type') return fault;
  if (configVersionOf(root) === 'v1beta2' && release.minor < 28 && key.endsWith('BindAddress')) return undefined;
  const since = laterRelease(release, (data) => hasField(data, root, fault.at));
  if (since) return { ...fault, remedy: `It comes with Kubernetes ${since}.` };
  const atHome = ['', 'leaderElection'].includes(formatPath(root.pathTo(fault.at).slice(0, -1))) || key === 'unreserve';
  const instead = atHome ? REMOVED_FIELDS.get(key) : undefined;
  return instead ? { ...fault, remedy: instead } : { ...fault, assumes: undescribed(binary) };
}
