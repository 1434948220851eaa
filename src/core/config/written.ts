import { formatDuration, SECOND } from '../documents/duration.js';
import { isList, isMapping } from '../documents/field.js';
import { Decimal, narrowInteger } from '../documents/scalars.js';
import { toBase64 } from '../documents/text.js';
import type { EffectiveConfig } from './load.js';
import type { PluginSet, Profile } from './profile.js';
import { CONFIG_HEADER, type Extender } from './schema.js';

/** Go's `omitempty`. */
const withoutEmpty = (fields: object) =>
  Object.fromEntries(
    Object.entries(fields).filter(([, value]: [string, unknown]) => value && !(isList(value) && !value.length)),
  );

/** Sorted keys, no `undefined`, and plain numbers wherever they are exact. */
function tidy(value: unknown): unknown {
  if (typeof value === 'bigint') return narrowInteger(value);
  if (value instanceof Decimal) return value.value;
  if (isList(value)) return value.map(tidy);
  if (!isMapping(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, tidy(value[key])]));
}

/** The shortest decimal that reads back as the same 32-bit float, as Go prints it. */
function shortest(float: number): number {
  for (let digits = 1; ; digits++)
    if (Math.fround(Number(float.toPrecision(digits))) === float) return Number(float.toPrecision(digits));
}

function writtenProfile({ schedulerName, percentageOfNodesToScore, sets, plugins, args }: Profile) {
  const set = ({ enabled, disabled }: PluginSet) =>
    withoutEmpty({
      enabled: enabled.map((entry) => ({ name: entry.name, weight: entry.weight })),
      disabled: disabled.map((plugin) => ({ name: plugin, weight: 0 })),
    });
  const pluginConfig = [...plugins.keys()]
    .sort()
    .flatMap((name) => (args.get(name) === undefined ? [] : { name, args: args.get(name) }));
  return {
    schedulerName,
    percentageOfNodesToScore,
    plugins: Object.fromEntries([...sets].map(([name, each]) => [name, set(each)])),
    ...withoutEmpty({ pluginConfig }),
  };
}

function writtenExtender({ urlPrefix = '', httpTimeout = 0n, tlsConfig, managedResources = [], ...rest }: Extender) {
  const data = (name: 'certData' | 'keyData' | 'caData') => ({
    [name]: tlsConfig?.[name] && toBase64(tlsConfig[name]),
  });
  return {
    urlPrefix,
    httpTimeout: formatDuration(httpTimeout || 5n * SECOND),
    tlsConfig: tlsConfig && withoutEmpty({ ...tlsConfig, ...data('certData'), ...data('keyData'), ...data('caData') }),
    ...withoutEmpty({ ...rest, managedResources: managedResources.map(withoutEmpty) }),
  };
}

/** The config as `kube-scheduler --write-config-to` writes it. */
export function writtenConfig(config: EffectiveConfig): unknown {
  const { leaderElection, clientConnection, profiles, extenders = [], delayCacheUntilActive, ...rest } = config;
  const durations = (['leaseDuration', 'renewDeadline', 'retryPeriod'] as const).map(
    (name) => [name, formatDuration(leaderElection[name])] as const,
  );
  return tidy({
    ...CONFIG_HEADER,
    ...rest,
    leaderElection: { ...leaderElection, ...Object.fromEntries(durations) },
    clientConnection: { ...clientConnection, qps: shortest(clientConnection?.qps ?? 0) },
    profiles: profiles.map(writtenProfile),
    ...withoutEmpty({ extenders: extenders.map(writtenExtender), delayCacheUntilActive }),
  });
}
