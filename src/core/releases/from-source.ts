// Kubernetes 1.37, as its source and changelog differ from 1.36. No binary has confirmed it.
import { unionBy } from 'es-toolkit/array';
import { omit, toMerged } from 'es-toolkit/object';
import { withRules } from './built-in-roles.js';
import type { ApiResource, DefaultPlugin, ReleaseData } from './data-format.js';
import changes from './data/changes-1.37.json' with { type: 'json' };

export const READ_FROM_SOURCE = '1.37';

const COMPATIBLE = ['1.34', '1.35', '1.36', '1.37'];
const LIST = [{ name: 'string', weight: 'int32' }];
const ADDED_POINTS = {
  DefaultPreemption: ['podGroupPostFilter'],
  DeferredPodScheduling: ['filter', 'permit', 'preFilter'],
  DynamicResources: ['podGroupPostFilter'],
  NodeName: ['preFilter'],
  NodeUnschedulable: ['preFilter'],
  TaintToleration: ['preFilter'],
};
const TAINT_RULES = ['devicetaintrules.resource.k8s.io'];
const COMPOSITE_GROUPS = { apiGroups: ['scheduling.k8s.io'] };

function reordered(plugin: DefaultPlugin): DefaultPlugin[] {
  if (plugin.name === 'NodeName') return [];
  if (plugin.name === 'NodeUnschedulable') return [{ name: 'NodeName', weight: 0 }, plugin];
  return plugin.name === 'NodeResourcesFit'
    ? [{ name: 'DeferredPodScheduling', weight: 0, gated: true }, plugin]
    : [plugin];
}

export function withChangesFromSource(before: ReleaseData): ReleaseData {
  const { plugins, gateEffects } = before;
  const points = Object.entries(ADDED_POINTS).map(
    ([name, added]) => [name, [...(plugins[name] ?? []), ...added]] as const,
  );
  return {
    ...before,
    version: `${READ_FROM_SOURCE}.0`,
    flagValues: { ...before.flagValues, 'emulated-version': COMPATIBLE, 'min-compatibility-version': COMPATIBLE },
    gates: { ...omit(before.gates, changes.removedGates), ...changes.gates },
    emulatedGates: {},
    gateNeeds: { ...omit(before.gateNeeds, changes.removedGates), ...changes.gateNeeds },
    gateEffects: {
      ...omit(gateEffects, changes.removedGates),
      CompositePodGroup: { addsInformers: ['compositepodgroups.scheduling.k8s.io'] },
      DRADeviceTaintRules: { dropsInformers: TAINT_RULES },
      GenericWorkload: { ...gateEffects.GenericWorkload, addsPlugins: ['GangScheduling'] },
      InPlacePodVerticalScalingSchedulerPreemption: { addsPlugins: ['DeferredPodScheduling'] },
      StorageCapacityScoring: { args: { VolumeBinding: { shape: null } } },
    },
    fields: toMerged(before.fields, {
      profiles: [{ plugins: { podGroupPostFilter: { disabled: LIST, enabled: LIST } } }],
    }),
    plugins: { ...plugins, ...Object.fromEntries(points) },
    multiPoint: before.multiPoint.flatMap(reordered),
    args: toMerged(before.args, gateEffects.StorageCapacityScoring?.args ?? {}),
    informers: [...before.informers, ...TAINT_RULES],
    resources: unionBy<ApiResource, string>(
      changes.resources,
      before.resources,
      ({ group, name }) => `${name}.${group}`,
    ),
    rbac: [...withRules(before.rbac, changes.addedRules), ...changes.rbac],
    gatedRules: [
      ...before.gatedRules,
      { ...COMPOSITE_GROUPS, resources: ['compositepodgroups'], verbs: ['get', 'list', 'watch'] },
      { ...COMPOSITE_GROUPS, resources: ['compositepodgroups/status'], verbs: ['patch', 'update'] },
    ],
  };
}
