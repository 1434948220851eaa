import { Field, formatPath, isMapping, type Key } from '../documents/field.js';
import type { ShapeFault } from '../documents/shape.js';
import type { Source } from '../documents/source.js';
import { parseComponentFile, repeatedKeys } from '../documents/strict.js';
import { ADDED, REMOVED_FIELDS } from '../releases/history.js';
import { applyExtenders } from './extenders.js';
import { refuser, repeats, requireRange, type ConfigFault } from './fault.js';
import { validateCommonQueueSort, validateFramework } from './framework.js';
import { validateElection, type ElectionFlags, type LeaderElection } from './leader-election.js';
import { readProfile, type Profile, type Reading } from './profile.js';
import type { Binary } from './registry.js';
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

const CONTENT_TYPES = /^application\/(json|yaml|cbor|vnd\.kubernetes\.protobuf)\b/;

/** Reads a config file as the binary does. */
export function loadConfigFile(source: Source, binary: Binary, flags?: ElectionFlags): LoadedConfig {
  const parsed = parseComponentFile(source);
  if ('cause' in parsed) {
    const { at, cause, remedy } = parsed;
    const root = Field.root({ source, value: undefined, start: 0, end: 0 });
    return {
      root,
      faults: [
        { kind: 'invalid', at, fatal: true, message: `The scheduler cannot read its config: ${cause}.`, remedy },
      ],
    };
  }
  const root = Field.root(parsed);
  const loaded = loadConfig(root, binary, flags);
  const repeated = repeatedKeys(root).map(({ key, at, merged }): ConfigFault => ({
    kind: 'invalid',
    at,
    fatal: true,
    message: `The key ${JSON.stringify(key)} is set twice${merged ? ', once by a << merge' : ''}. kubectl would take the last value, but the scheduler refuses the file.`,
    remedy: merged ? 'Write the mapping out, or take the key out of the anchor.' : 'Keep one.',
  }));
  return { ...loaded, faults: [...repeated, ...loaded.faults] };
}

/** Reads a config that is already a value, such as one inside another document. */
export function loadConfig(root: Field, binary: Binary, flags?: ElectionFlags): LoadedConfig {
  if (!isMapping(root.value)) {
    const message = `The scheduler's config file is ${root.exists ? 'not a mapping' : 'empty'}.`;
    return {
      root,
      faults: [
        {
          kind: 'invalid',
          at: root,
          fatal: true,
          message,
          remedy: `Start it with apiVersion: ${CONFIG_HEADER.apiVersion} and kind: ${CONFIG_HEADER.kind}.`,
        },
      ],
    };
  }
  const header = judgeHeader(root, binary);
  if (root.get('kind').text !== CONFIG_HEADER.kind && !configVersionOf(root)) return { root, faults: header };
  const { effective, faults } = readBody(root, binary, flags);
  const partial = /^v1(alpha\d|beta1)$/.test(configVersionOf(root) ?? '') && !header.some(({ fatal }) => fatal);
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
  const given = configShape.decode(root, reading.shapeFaults) ?? {};
  const defaults = configShape.decode(Field.of(release.data.defaults, 'defaults', 'built-in'), []) ?? {};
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
  const election = validateElection(effective.leaderElection, root.get('leaderElection'), flags);
  // Locks other than leases went in steps before the oldest generated release.
  reading.faults.push(...election.filter(({ message }) => release.minor >= 28 || !message.includes('.resourceLock')));

  const decoding = reading.shapeFaults.flatMap((fault) => judgeShapeFault(fault, root, binary) ?? []);
  // A value of the wrong type is reported once, and not again for what it then lacks.
  const spoilt = reading.shapeFaults.filter(({ kind }) => kind === 'type').map(({ at }) => at.path);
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
      root.get('podMaxBackoffSeconds'),
      `is ${most}, below podInitialBackoffSeconds (${initial})`,
      `Set it to at least ${initial}.`,
    );
  if (!CONTENT_TYPES.test(clientConnection.contentType ?? '')) {
    refuser(reading.faults, 'doubtful', false)(
      root.get('clientConnection', 'contentType'),
      'names a format that the client cannot write, so its writes will fail',
      'Remove it, or use application/json.',
    );
  }
  for (const index of repeats(profiles, ({ schedulerName }) => schedulerName)) {
    const name = profiles[index]?.schedulerName;
    if (name)
      refuse(root.get('profiles', index, 'schedulerName'), `repeats ${name}`, 'Give each profile its own name.');
  }
  applyExtenders(config.extenders ?? [], profiles, root.get('extenders'), reading.binary.certificates, refuse);
  const built: ConfigFault[] = [];
  for (const profile of profiles) validateFramework(profile, { ...reading, faults: built });
  validateCommonQueueSort(profiles, { ...reading, faults: built });
  // v1beta2 lists its default plugins point by point, which is only approximated here.
  reading.faults.push(
    ...built.map((fault) => (configVersionOf(root) === 'v1beta2' ? { ...fault, fatal: false } : fault)),
  );
  for (const field of root.leaves.filter(({ number }) => !Number.isFinite(number ?? 0)))
    refuse(field, 'is not a finite number, which JSON cannot hold', 'Quote it, or write a number.');
}

function judgeShapeFault(
  fault: ShapeFault,
  root: Field,
  { features: { release }, releaseGuessed }: Binary,
): ConfigFault | undefined {
  const key = String(fault.at.key);
  const sure = { ...fault, kind: 'invalid' as const, fatal: true };
  if (fault.kind === 'type') return sure;
  if (configVersionOf(root) === 'v1beta2' && release.minor < 28 && key.endsWith('BindAddress')) return undefined;
  const since = ADDED.fields.get(key);
  if (since !== undefined)
    return release.minor >= since
      ? undefined
      : { ...sure, fatal: !releaseGuessed, remedy: `It comes with Kubernetes 1.${since}.` };
  const atHome =
    ['', 'leaderElection'].includes(formatPath(fault.at.path.slice(root.path.length, -1))) || key === 'unreserve';
  const instead = atHome ? REMOVED_FIELDS.get(key) : undefined;
  return instead ? { ...sure, remedy: instead } : { ...sure, fatal: release.described };
}
