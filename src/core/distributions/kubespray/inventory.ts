// Finds the files of variables in the input, and which of them make one inventory.
import posix from 'path-browserify';
import { isMapping, type Field } from '../../documents/field.js';
import { groupBy } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import type { Survey } from '../distribution.js';
import { AnsibleVariables, isFilled, OWN_VARIABLES } from './variables.js';

/** The groups that every control plane node is in, by precedence. Kubespray still takes their earlier names. */
const GROUPS = [/^all$/, /^k8s[_-]cluster$/, /^kube[_-](control_plane|master)$/];
const VARS_PATH = /^(.*)\/(group|host)_vars\/([^/]+?)(?:\.(?:ya?ml|json))?(?:\/.*)?$/;

/** The variables that one file gives to one group or host. */
interface VarsLayer {
  readonly variables: Field;
  /** The folder of its inventory, or the file itself if it is in none. */
  readonly inventory: string;
  readonly owner: string;
  /** The inventory's own file gives way to group_vars, and any group to a host. */
  readonly rank: number;
  /** It holds for every control plane node. */
  readonly isCommon: boolean;
}

export interface KubesprayNode {
  readonly name: string;
  readonly variables: AnsibleVariables;
  /** The same for each host, and each further group, that has scheduler settings of its own. */
  readonly special: readonly Omit<KubesprayNode, 'special' | 'isEvident'>[];
  /** Its variables show that it is Kubespray's. */
  readonly isEvident: boolean;
}

function layerOf(
  variables: Field,
  inventory: string,
  owner: string,
  isHost: boolean,
  inVarsFolder: boolean,
): VarsLayer {
  const index = isHost ? -1 : GROUPS.findIndex((group) => group.test(owner));
  const rank = (isHost ? 20 : index < 0 ? GROUPS.length : index) + (inVarsFolder ? 10 : 0);
  return { variables, inventory, owner, rank, isCommon: index >= 0 };
}

/** The variables in the groups of an inventory that is written as YAML. */
function layersInGroups(groups: Field, inventory: string): VarsLayer[] {
  return groups.entries.flatMap(([name, group]) => [
    layerOf(group.get('vars'), inventory, name, false, false),
    ...group.get('hosts').entries.map(([host, variables]) => layerOf(variables, inventory, host, true, false)),
    ...layersInGroups(group.get('children'), inventory),
  ]);
}

function layersIn(root: Field): VarsLayer[] {
  const { name, path = name } = root.document.source;
  const [, inventory, type, owner = ''] = VARS_PATH.exec(path) ?? [];
  if (inventory !== undefined) return [layerOf(root, inventory, owner, type === 'host', true)];
  if (root.entries.some(([group]) => GROUPS.some((known) => known.test(group))))
    return layersInGroups(root, posix.dirname(path));
  // A role's defaults name every variable, and Kubespray's own leave the scheduler as it is.
  const isSet = (variable: string) => isFilled(root.get(variable)) && root.get(variable).text === undefined;
  if (/\/(defaults|vars)\/main\b/.test(path) && !OWN_VARIABLES.some(isSet)) return [];
  return [layerOf(root, path, 'all', false, true)];
}

const setsScheduler = ({ variables }: VarsLayer) => OWN_VARIABLES.some((name) => variables.get(name).exists);

/** Other playbooks have a kube_version too, so one such sign is not enough. */
function showsKubespray(layers: readonly VarsLayer[]): boolean {
  const has = (name: RegExp) => layers.some(({ variables }) => variables.entries.some(([key]) => name.test(key)));
  const signs = [
    ...[/^kube_version$/, /^kube_network_plugin$/, /^kube_scheduler_/].map(has),
    layers.some(({ variables }) => /k8s[_-]cluster/.test(variables.document.source.path ?? '')),
  ];
  return (
    layers.some(setsScheduler) || has(/^(kube_feature_gates|kubeadm_patches)$/) || signs.filter(Boolean).length > 1
  );
}

/** New variables go beside the scheduler's others, or else into the file that has the cluster's settings. */
function homeAmong(layers: readonly VarsLayer[]): VarsLayer | undefined {
  const has = (name: string) => layers.findLast(({ variables }) => variables.get(name).exists);
  return layers.findLast(setsScheduler) ?? has('kube_network_plugin') ?? has('kube_version') ?? layers.at(-1);
}

function variablesOf(layers: readonly VarsLayer[]): AnsibleVariables | undefined {
  const home = homeAmong(layers)?.variables;
  const mappings = layers.map(({ variables }) => variables);
  return home && new AnsibleVariables(mappings, home);
}

function nodeOf(inventory: string, found: readonly VarsLayer[]): KubesprayNode[] {
  const pathOf = ({ variables }: VarsLayer) => variables.document.source.path ?? '';
  const layers = found.toSorted(
    (a, b) => a.rank - b.rank || (pathOf(a) < pathOf(b) ? -1 : Number(pathOf(a) > pathOf(b))),
  );
  const name = `Kubespray inventory ${posix.basename(inventory)}`;
  const owners = new Set(layers.flatMap((layer) => (!layer.isCommon && setsScheduler(layer) ? layer.owner : [])));
  const special = [...owners].flatMap((owner) => {
    const variables = variablesOf(layers.filter((layer) => layer.isCommon || layer.owner === owner));
    return variables ? { name: `${name}, ${owner}`, variables } : [];
  });
  const common = layers.filter(({ isCommon }) => isCommon);
  const variables = variablesOf(common);
  if (!variables) return special.map((each) => ({ ...each, special: [], isEvident: true }));
  return [{ name, variables, special, isEvident: showsKubespray(common) }];
}

/** A control plane node of each inventory. A file of variables outside any stands for one by itself. */
export function nodesIn({ sources }: Survey): KubesprayNode[] {
  const layers = sources
    .filter(({ renderer, origin }) => !renderer && origin !== 'cluster')
    .map(firstRoot)
    .filter((root) => isMapping(root.value) && !root.get('kind').exists && !root.get('apiVersion').exists)
    .flatMap(layersIn)
    .filter(({ variables }) => isMapping(variables.value));
  return [...groupBy(layers, ({ inventory }) => inventory)].flatMap(([inventory, own]) => nodeOf(inventory, own));
}
