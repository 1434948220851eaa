// The objects that kOps is given for one cluster.
import posix from 'path-browserify';
import { CONFIG_GROUP, CONFIG_KIND } from '../../config/schema.js';
import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { parse } from '../../documents/parse.js';
import { DEFAULT_SCHEDULER, schedulerNameIn } from '../../setup/setup.js';
import type { Survey } from '../distribution.js';

/** kOps still reads the group's earlier name. */
export const GROUPS = ['kops.k8s.io', 'kops'];

const ofKind = ({ inventory }: Survey, kind: string) =>
  inventory.ofKind(kind).filter(({ group }) => GROUPS.includes(group));

export const clustersIn = (survey: Survey): KubeObject[] => ofKind(survey, 'Cluster');

/** kOps refuses a config that names a kubeconfig, and one without the default profile is a second scheduler's. */
function suitsKops(config: Field): boolean {
  const profiles = config.get('profiles').items;
  return (
    parse(config.document.source).documents.length === 1 &&
    !config.get('clientConnection', 'kubeconfig').exists &&
    !config.get('leaderElection', 'resourceName').exists &&
    (!profiles.length || profiles.some((profile) => schedulerNameIn(profile) === DEFAULT_SCHEDULER))
  );
}

/** The configs in a Cluster's file, or else the only file beside it that could be given to kOps with it. */
export function configsOf({ field }: KubeObject, { inventory }: Survey): Field[] {
  const { source } = field.document;
  const all = inventory.ofKind(CONFIG_KIND).flatMap((each) => (each.group === CONFIG_GROUP ? each.field : []));
  const own = all.filter(({ document }) => document.source === source);
  if (own.length || source.path === undefined) return own;
  const folder = posix.dirname(source.path);
  const beside = all.filter((each) => posix.dirname(each.document.source.path ?? '') === folder && suitsKops(each));
  return beside.length === 1 ? beside : [];
}

export const additionalConfigs = (survey: Survey): Field[] =>
  clustersIn(survey).flatMap((cluster) => configsOf(cluster, survey));

const isControlPlane = (role: Field) => /^(master|control-?plane)$/i.test(role.text ?? '');

/** The files that a control plane node gets. Of two with one path kOps writes the first. */
export function fileAssetsOf(cluster: KubeObject, survey: Survey): Field[] {
  const groups = ofKind(survey, 'InstanceGroup').filter(
    ({ field }) =>
      field.get('metadata', 'labels', 'kops.k8s.io/cluster').text === cluster.name &&
      isControlPlane(field.get('spec', 'role')),
  );
  return [...groups, cluster]
    .flatMap(({ field }) => field.get('spec', 'fileAssets').items)
    .filter((asset) => !asset.get('roles').items.length || asset.get('roles').items.some(isControlPlane));
}
