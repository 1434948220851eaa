import { intersection, union } from 'es-toolkit/array';
import { Field } from '../documents/field.js';
import {
  annotated,
  anything,
  boolean,
  bytes,
  duration,
  float32,
  int32,
  int64,
  list,
  string,
  struct,
  type Decoded,
  type Shape,
} from '../documents/shape.js';
import type { FieldTree } from '../releases/data-format.js';

export const CONFIG_GROUP = 'kubescheduler.config.k8s.io';
export const CONFIG_KIND = 'KubeSchedulerConfiguration';
export const CONFIG_HEADER = { apiVersion: `${CONFIG_GROUP}/v1`, kind: CONFIG_KIND } as const;

/** Those of every release that schedkit ships. `extensionPointsIn` gives those of one. */
export const EXTENSION_POINTS = [
  'preEnqueue',
  'queueSort',
  'preFilter',
  'filter',
  'postFilter',
  'preScore',
  'score',
  'reserve',
  'permit',
  'preBind',
  'bind',
  'postBind',
  'placementGenerate',
  'placementScore',
  'podGroupPostFilter',
] as const;
const PLUGIN_SETS = [...EXTENSION_POINTS, 'multiPoint'] as const;
export type PluginSetName = (typeof PLUGIN_SETS)[number];

export function extensionPointsIn(fields: FieldTree): string[] {
  const names = Field.of(fields, 'fields', 'built-in')
    .get('profiles', 0, 'plugins')
    .entries.map(([name]) => name);
  return union(intersection<string>(EXTENSION_POINTS, names), names).filter((name) => name !== 'multiPoint');
}

const described = <T>(shape: Shape<T>, description: string) => annotated(shape, { description });
const percentage = annotated(int32, {
  minimum: 0,
  maximum: 100,
  description: 'The search for nodes stops once this share of them fits. 0 adapts to the size of the cluster.',
});

const plugin = struct({ name: string, weight: described(int32, 'Multiplies the score of a score plugin.') });
const pluginSet = struct({
  enabled: described(list(plugin), 'Run in addition to the default plugins.'),
  disabled: described(list(plugin), 'Default plugins to leave out; "*" for all.'),
});

const profile = struct({
  schedulerName: described(string, 'Pods choose this profile with spec.schedulerName.'),
  percentageOfNodesToScore: percentage,
  plugins: struct(
    Object.fromEntries(PLUGIN_SETS.map((name) => [name, pluginSet])) as Record<PluginSetName, typeof pluginSet>,
  ),
  pluginConfig: list(struct({ name: string, args: anything })),
});

const extender = struct({
  urlPrefix: string,
  filterVerb: string,
  preemptVerb: string,
  prioritizeVerb: string,
  weight: described(int64, 'Must be positive when prioritizeVerb is set.'),
  bindVerb: described(string, 'At most one extender may bind.'),
  enableHTTPS: boolean,
  tlsConfig: struct({
    insecure: boolean,
    serverName: string,
    certFile: string,
    keyFile: string,
    caFile: string,
    certData: bytes,
    keyData: bytes,
    caData: bytes,
  }),
  httpTimeout: duration,
  nodeCacheCapable: boolean,
  managedResources: list(struct({ name: string, ignoredByScheduler: boolean })),
  ignorable: described(boolean, 'Scheduling goes on when this extender fails.'),
});

/** KubeSchedulerConfiguration v1, as the Go types of all releases have it. `release-shape.ts` fits it to one. */
export const configShape = struct({
  apiVersion: annotated(string, { const: CONFIG_HEADER.apiVersion }),
  kind: annotated(string, { const: CONFIG_KIND }),
  parallelism: annotated(int32, { minimum: 1, description: 'Workers that filter and score nodes.' }),
  leaderElection: struct({
    leaderElect: described(boolean, 'Only the holder of the lease schedules.'),
    leaseDuration: described(duration, 'Must be longer than renewDeadline.'),
    renewDeadline: described(duration, 'Must be longer than 1.2 times retryPeriod.'),
    retryPeriod: duration,
    resourceLock: described(string, 'Only "leases" is accepted.'),
    resourceName: described(string, 'A second scheduler needs a name of its own.'),
    resourceNamespace: string,
  }),
  clientConnection: struct({
    kubeconfig: described(
      string,
      'An absolute path. With --config the --kubeconfig flag is ignored; without this field the in-cluster account is used.',
    ),
    acceptContentTypes: string,
    contentType: string,
    qps: float32,
    burst: annotated(int32, { minimum: 0 }),
  }),
  enableProfiling: boolean,
  enableContentionProfiling: boolean,
  percentageOfNodesToScore: percentage,
  podInitialBackoffSeconds: annotated(int64, { minimum: 1 }),
  podMaxBackoffSeconds: annotated(int64, { minimum: 1, description: 'At least podInitialBackoffSeconds.' }),
  profiles: list(profile),
  extenders: list(extender),
  delayCacheUntilActive: described(boolean, 'A standby replica starts no informers.'),
});

export type DecodedConfig = Decoded<typeof configShape>;
export type DecodedProfile = Decoded<typeof profile>;
export type Extender = Decoded<typeof extender>;
