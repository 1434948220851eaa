// The faults of a SecondaryScheduler, and of the ConfigMap that it names.
import type { Field } from '../../documents/field.js';
import type { Inventory, KubeObject } from '../../documents/objects.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { embeddedSource } from '../../documents/source.js';
import type { Problem } from '../../setup/launch.js';
import { keysOf } from '../../setup/volumes.js';
import { isSchedulerConfig } from '../bare-config.js';
import { CONFIG_KEY, GROUP, METADATA, RESOURCE } from './operator.js';

export const VERBOSITY = new Map([
  ['Normal', 2],
  ['Debug', 4],
  ['Trace', 6],
  ['TraceAll', 8],
]);

const CHOICES = {
  logLevel: [...VERBOSITY.keys()],
  operatorLogLevel: [...VERBOSITY.keys()],
  managementState: ['Managed', 'Unmanaged', 'Force', 'Removed'],
};

const REQUIRED = {
  schedulerConfig: `the name of a ConfigMap that has the key ${CONFIG_KEY}`,
  schedulerImage: 'an image that has /bin/kube-scheduler',
};

export const resourcesIn = (inventory: Inventory): readonly KubeObject[] => inventory.ofKind(RESOURCE.kind, GROUP);

/** One that names no namespace is taken to be applied in the operator's, unless another was given. */
export const placeOfResource = ({ name, namespace }: KubeObject, { givenNamespace }: Inventory): typeof METADATA => ({
  name,
  namespace: namespace ?? givenNamespace ?? METADATA.namespace,
});

function misplaced(resource: KubeObject, inventory: Inventory): Problem[] {
  const place = placeOfResource(resource, inventory);
  const isAlone = resourcesIn(inventory).length === 1;
  return (['name', 'namespace'] as const).flatMap((key): Problem[] => {
    if (place[key] === METADATA[key]) return [];
    const at = resource.field.get('metadata', key);
    const remedy = `Set metadata.${key}: ${METADATA[key]}.`;
    return [
      {
        code: 'resource-ignored',
        args: { field: key },
        values: [place[key]],
        severity: 'error',
        at,
        message: `The operator reads only the SecondaryScheduler ${METADATA.name} in ${METADATA.namespace}, so it starts no scheduler for one with another ${key}.`,
        remedy: isAlone ? remedy : `${remedy} There can be only one, so give its config a profile for each use.`,
        edits: isAlone ? [{ op: 'set', at, value: METADATA[key] }] : undefined,
      },
    ];
  });
}

function faultsOfSpec(spec: Field): Problem[] {
  const problems: Problem[] = [];
  for (const [key, meaning] of Object.entries(REQUIRED)) {
    const at = spec.get(key);
    if (at.nonEmpty) continue;
    const message = `spec.${key} ${at.exists && at.text === undefined ? 'is no string' : 'is not set, and has no default'}, so the operator starts no scheduler.`;
    const remedy = `Set it to ${meaning}.`;
    problems.push({ code: 'field-missing', args: { field: key }, severity: 'error', at, message, remedy });
  }
  for (const [key, choices] of Object.entries(CHOICES)) {
    const at = spec.get(key);
    if (!at.exists || choices.includes(at.text ?? '') || (at.text === '' && key !== 'managementState')) continue;
    problems.push({
      code: 'field-refused',
      args: { field: key },
      values: [at.text],
      severity: 'error',
      at,
      message: `The API server refuses the SecondaryScheduler, since spec.${key} has a value that it does not know.`,
      remedy: `Write one of ${choices.join(', ')}.`,
    });
  }
  const state = spec.get('managementState');
  if (state.text === 'Unmanaged' || state.text === 'Removed')
    problems.push({
      code: 'state-ignored',
      args: { state: state.text },
      severity: 'warning',
      at: state,
      message: `The operator does not read managementState, so despite ${state.text} it runs the scheduler, and undoes any edit of its Deployment.`,
      remedy: 'Write Managed. To stop the scheduler, delete the SecondaryScheduler.',
    });
  return problems;
}

export const faultsOfResource = (resource: KubeObject, inventory: Inventory): Problem[] => [
  ...misplaced(resource, inventory),
  ...faultsOfSpec(resource.field.get('spec')),
];

/** The one key of a ConfigMap that holds the config, if the operator's key is not there. */
export function misnamedKey(configMap: KubeObject | undefined): { key: string; problem: Problem } | undefined {
  const keys = configMap ? [...keysOf(configMap.field)] : [];
  if (keys.some(([key]) => key === CONFIG_KEY || hasPlaceholder(key))) return undefined;
  const [found, other] = keys.filter(([, { field, base64 }]) => isSchedulerConfig(embeddedSource(field, base64)));
  if (!found || other) return undefined;
  const [key, { field: at }] = found;
  const problem: Problem = {
    code: 'config-key',
    args: { key },
    severity: 'error',
    at,
    message: `The operator starts the scheduler with the key ${CONFIG_KEY} of this ConfigMap, which it lacks, so the scheduler exits at start.`,
    remedy: `Rename the key ${key} to ${CONFIG_KEY}.`,
    edits: [{ op: 'rename', at, to: CONFIG_KEY }],
    signal: 'file-missing',
  };
  return { key, problem };
}
