import type { Field } from '../../documents/field.js';
import { freeName } from '../../documents/names.js';
import { distinct, type KubeObject } from '../../documents/objects.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { describeSelector } from '../../documents/selector.js';
import { releaseIn } from '../../releases/version.js';
import { isWithin, normalPath } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import type { Assumption } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { CONTROL_PLANE_KINDS, controlPlaneServersIn } from './cluster-api.js';
import { AUTHORIZED, machineView, selectorFilesOf, unauthorized } from './machine-files.js';
import { CONTROL_PLANE_ROLE, isSelected, machineGroupsOf, type MachineGroup } from './machines.js';
import { plannedSettings, userSettings } from './planner.js';
import { otherProduct, productOf, TITLES, type Product } from './product.js';
import { runsScheduler, serverLaunch, type Server } from './server.js';
import { EXTRA_MOUNT, SCHEDULER_ARG } from './settings.js';
import { addedTo } from './wiring.js';

const CLUSTER = { group: 'provisioning.cattle.io', kind: 'Cluster' };
const CONTROL_PLANE = { group: 'rke.cattle.io', kind: 'RKEControlPlane' };

/** Some control plane machines of a cluster. */
interface MachineReading {
  readonly group: MachineGroup;
  /** The selector that they are only assumed to match. */
  readonly guessed?: string;
}

const rkeConfigOf = ({ kind, field }: KubeObject) =>
  kind === CLUSTER.kind ? field.get('spec', 'rkeConfig') : field.get('spec');
const selectorOf = (entry: Field) => describeSelector(entry.get('machineLabelSelector'));
const concernsScheduler = (entry: Field) =>
  entry
    .get('config')
    .entries.some(([key, { leaves }]) => /^kube-scheduler-|^disable-scheduler$/.test(key) && leaves.length);

/** A new ConfigMap, and the entry that writes it on the control plane machines. */
function deliver(
  cluster: KubeObject,
  path: string,
  text: string,
  { inventory }: Survey,
): ReturnType<Server['deliver']> {
  const key = 'config.yaml';
  const name = freeName(`${cluster.name}-scheduler`, (each) => inventory.named('ConfigMap', each).length);
  const metadata = { name, namespace: cluster.namespace, annotations: { [AUTHORIZED]: cluster.name } };
  const value = {
    machineLabelSelector: { matchLabels: { [CONTROL_PLANE_ROLE]: 'true' } },
    fileSources: [{ configMap: { name, items: [{ key, path }] } }],
  };
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [key]: text } };
  return {
    edits: [
      { op: 'append', at: rkeConfigOf(cluster).get('machineSelectorFiles'), value },
      { op: 'add-objects', at: cluster.field, objects: [configMap] },
    ],
  };
}

function serverOf(cluster: KubeObject, reading: MachineReading, product: Product, survey: Survey): Server {
  const { group, guessed } = reading;
  const rkeConfig = rkeConfigOf(cluster);
  const selected = rkeConfig
    .get('machineSelectorConfig')
    .items.filter((entry) => isSelected(group, entry) ?? selectorOf(entry) === guessed);
  const settings = plannedSettings(rkeConfig, selected, product);
  const list = rkeConfig.get('machineSelectorFiles');
  const files = list.items
    .filter((entry) => isSelected(group, entry) !== false)
    .flatMap((entry) => selectorFilesOf(entry, cluster, survey));
  const used = [
    ...settings.list(SCHEDULER_ARG).flatMap(({ text }) => /=(\/.*)/s.exec(text)?.[1] ?? []),
    ...settings.list(EXTRA_MOUNT).map(({ text }) => text.replace(/:.*/s, '')),
  ].map(normalPath);
  const own = files.filter(({ path }) => used.some((each) => isWithin(each, normalPath(path))));
  const why = 'Rancher refuses a file with another hash, so it must be renewed after each change to the file';
  return {
    product,
    settings,
    described: {
      name: `Rancher cluster ${cluster.name}${guessed ? `, machines with ${guessed}` : group.pool ? `, pool ${group.pool}` : ''}`,
      distribution: 'rancher',
      at: cluster.field.get('kind'),
      release: releaseIn(cluster.field.get('spec', 'kubernetesVersion').text),
      problems: [...new Set(own.flatMap(({ holder }) => holder ?? []))].flatMap((each) =>
        unauthorized(each, cluster.name),
      ),
      gaps: own.flatMap(({ path, hash }) =>
        hash?.nonEmpty ? { code: 'file-hash', what: `the hash of ${path}`, why } : [],
      ),
    },
    node: machineView(files, list, group.pool !== undefined, survey),
    hasEtcd: true,
    isPartial: guessed !== undefined,
    add: (name, item) => addedTo(settings.fieldOf(name) ?? rkeConfig.get('machineGlobalConfig', name), item),
    deliver: (path, text) => deliver(cluster, path, text, survey),
    configPath: `/etc/rancher/${product}/kube-scheduler.yaml`,
    restart: "Apply the changed objects in Rancher's own cluster. Rancher then restarts the control plane machines.",
  };
}

/** Each set of control plane machines whose scheduler may differ. */
function readingsOf(rkeConfig: Field, groups: readonly MachineGroup[]): MachineReading[] {
  const entries = rkeConfig.get('machineSelectorConfig').items;
  const deciding = [...entries.filter(concernsScheduler), ...rkeConfig.get('machineSelectorFiles').items];
  const different = distinct(groups, (group) => deciding.map((entry) => isSelected(group, entry)).join());
  return different.flatMap((group) => {
    const open = entries.filter((entry) => concernsScheduler(entry) && isSelected(group, entry) === undefined);
    const named = different.length > 1 || !group.pool ? group : { ...group, pool: '' };
    const guesses = [...new Set(open.map(selectorOf))].map((guessed) => ({ group: named, guessed }));
    // The machines that match no open selector count only if they have arguments that the others lose.
    const keepsArguments = ({ guessed }: MachineReading) =>
      !open.some((entry) => selectorOf(entry) === guessed && entry.get('config', SCHEDULER_ARG).exists);
    return guesses.some(keepsArguments) ? guesses : [{ group: named }, ...guesses];
  });
}

const selectsNoServer = (entry: Field): Problem => ({
  code: 'no-server',
  args: {},
  severity: 'warning',
  at: entry.get('machineLabelSelector'),
  message: "This selects no control plane machine, so no scheduler gets the entry's settings.",
  remedy: `Select ${CONTROL_PLANE_ROLE}: "true", or move the scheduler's settings to machineGlobalConfig.`,
});

/** A server, with those that it would be if a guess were wrong. */
interface PlannedServer extends Server {
  readonly otherwise: readonly { readonly unless: Assumption; readonly server: Server }[];
}

function serversOf(cluster: KubeObject, survey: Survey): PlannedServer[] {
  const rkeConfig = rkeConfigOf(cluster);
  const groups = machineGroupsOf(cluster, rkeConfig.get('machinePools'));
  const readings = readingsOf(rkeConfig, groups);
  const version = cluster.field.get('spec', 'kubernetesVersion').text ?? '';
  const isOpen = !/k3s|rke2/i.test(version) && hasPlaceholder(version);
  const hinted = isOpen ? productOf(userSettings(rkeConfig, [])) : undefined;
  const product = hinted ?? (/k3s/i.test(version) ? 'k3s' : 'rke2');
  const unselected = rkeConfig
    .get('machineSelectorConfig')
    .items.filter((entry) => concernsScheduler(entry) && groups.every((group) => isSelected(group, entry) === false));

  return readings.map((reading) => {
    const server = serverOf(cluster, reading, product, survey);
    const otherwise: PlannedServer['otherwise'][number][] = [];
    if (reading.guessed) {
      const assumed = `a control plane machine matches ${reading.guessed}`;
      const unless: Assumption = { kind: 'node', assumed, settle: `select the machines by ${CONTROL_PLANE_ROLE}` };
      otherwise.push({ unless, server: serverOf(cluster, { group: reading.group }, product, survey) });
    }
    if (isOpen && !hinted) {
      const assumed = `the cluster ${cluster.name} runs ${TITLES[product]}`;
      const unless: Assumption = { kind: 'distribution', assumed, settle: 'fill in its kubernetesVersion' };
      otherwise.push({ unless, server: serverOf(cluster, reading, otherProduct(product), survey) });
    }
    const problems = [...(server.described.problems ?? []), ...unselected.map(selectsNoServer)];
    return { ...server, described: { ...server.described, problems }, otherwise };
  });
}

/** A Cluster without rkeConfig is imported or hosted. Rancher makes an RKEControlPlane from each other one. */
export function rancherServersIn(survey: Survey): PlannedServer[] {
  const clusters = survey.inventory.ofKind(CLUSTER.kind, CLUSTER.group).filter((each) => rkeConfigOf(each).exists);
  const planes = survey.inventory
    .ofKind(CONTROL_PLANE.kind, CONTROL_PLANE.group)
    .filter((plane) => !clusters.some(({ name, namespace }) => name === plane.name && namespace === plane.namespace));
  return [...clusters, ...planes].flatMap((cluster) => serversOf(cluster, survey));
}

const launchOf = (planned: PlannedServer): Launch => ({
  ...serverLaunch(planned),
  alternatives: planned.otherwise.map(({ unless, server }) => ({
    unless,
    launch: { ...serverLaunch(server), name: planned.described.name },
  })),
});

/** The k3s and RKE2 clusters that Rancher or Cluster API provisions. */
export const provisioning: Distribution = {
  kinds: [CLUSTER, CONTROL_PLANE, ...CONTROL_PLANE_KINDS],
  recognise: (survey) => [
    ...rancherServersIn(survey).filter(runsScheduler).map(launchOf),
    ...controlPlaneServersIn(survey).filter(runsScheduler).map(serverLaunch),
  ],
};
