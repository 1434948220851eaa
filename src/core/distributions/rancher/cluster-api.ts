// The control planes of Cluster API's providers for RKE2 and k3s, which write a config.yaml from their fields.
import type { Field } from '../../documents/field.js';
import { describeObject, type KubeObject } from '../../documents/objects.js';
import { embeddedSource } from '../../documents/source.js';
import { releaseIn } from '../../releases/version.js';
import type { Survey } from '../distribution.js';
import { fileFromObject, machineView, type MachineFile } from './machine-files.js';
import type { Product } from './product.js';
import type { Server } from './server.js';
import { EXTRA_MOUNT, mainPathOf, SCHEDULER_ARG, ServerSettings } from './settings.js';
import { addedTo } from './wiring.js';

const GROUP = 'controlplane.cluster.x-k8s.io';
const PROVIDERS = [
  { product: 'rke2', kind: 'RKE2ControlPlane' },
  { product: 'rke2', kind: 'RKE2ControlPlaneTemplate' },
  { product: 'k3s', kind: 'KThreesControlPlane' },
  { product: 'k3s', kind: 'KThreesControlPlaneTemplate' },
] as const;

export const CONTROL_PLANE_KINDS = PROVIDERS.map(({ kind }) => ({ group: GROUP, kind }));

function fileOf(entry: Field, owner: KubeObject, survey: Survey): MachineFile {
  const path = entry.get('path').text ?? '';
  const encoding = entry.get('encoding').text;
  const [, reference] = entry.get('contentFrom').entries.find(([, { exists }]) => exists) ?? [];
  if (encoding?.includes('gzip') || (encoding && reference))
    return { path, read: () => ({ state: 'unknown', why: `its content is encoded as ${encoding}` }) };
  if (reference) return fileFromObject(path, reference, reference.get('key'), owner, survey);
  return {
    path,
    read: () => ({ state: 'found', source: embeddedSource(entry.get('content'), encoding === 'base64') }),
  };
}

function serverOf(object: KubeObject, product: Product, survey: Survey): Server {
  const spec = object.field.get('spec', ...(object.kind.endsWith('Template') ? ['template', 'spec'] : []));
  const base = product === 'k3s' ? spec.get('kthreesConfigSpec') : spec;
  const config = base.get('serverConfig');
  const args = product === 'k3s' ? config.get('kubeSchedulerArgs') : config.get('kubeScheduler', 'extraArgs');
  const mounts = config.get('kubeScheduler', 'extraMounts');
  const files = base.get('files').items.map((entry) => fileOf(entry, object, survey));

  const settings = new ServerSettings(object.field.document.source);
  settings.add(SCHEDULER_ARG, args);
  settings.add('kube-scheduler-image', config.get('kubeScheduler', 'overrideImage'));
  settings.add('cluster-domain', config.get('clusterDomain'));
  settings.add('data-dir', base.get('agentConfig', 'dataDir'));
  for (const [host, at] of mounts.entries) settings.append(EXTRA_MOUNT, { text: `${host}:${at.text ?? ''}`, at });
  if (config.get('disableComponents', 'kubernetesComponents').texts.includes('scheduler'))
    settings.append('disable-scheduler', { text: 'true', at: config });
  const main = `/etc/rancher/${product}/config.yaml`;
  const dropIns = files.filter(({ path }) => path !== main && mainPathOf(path) === main);
  for (const lookup of dropIns.sort((a, b) => (a.path < b.path ? -1 : 1)).map(({ read }) => read()))
    if (lookup.state === 'found') settings.addFile(lookup.source);

  return {
    product,
    settings,
    described: {
      name: describeObject(object),
      distribution: 'cluster-api',
      at: object.field.get('kind'),
      release: releaseIn(spec.get('version').nonEmpty ?? base.get('agentConfig', 'version').text),
    },
    node: machineView(files, base.get('files'), true, survey),
    hasEtcd: true,
    // The patches of a ClusterClass change a template.
    isPartial: object.kind.endsWith('Template'),
    add(name, item) {
      const at = settings.fieldOf(name);
      if (at) return addedTo(at, item);
      const [host = '', value] = item.split(/:(.*)/s);
      return {
        summary: `Add ${host}: ${value ?? ''} to serverConfig.kubeScheduler.extraMounts`,
        edits: [{ op: 'set', at: mounts.get(host), value }],
      };
    },
    deliver: (path, content) => ({ edits: [{ op: 'append', at: base.get('files'), value: { path, content } }] }),
    configPath: `/etc/rancher/${product}/kube-scheduler.yaml`,
    restart: `Apply the ${object.kind} in the management cluster. Cluster API replaces the control plane machines when their spec changes.`,
  };
}

export const controlPlaneServersIn = (survey: Survey): Server[] =>
  PROVIDERS.flatMap(({ product, kind }) =>
    survey.inventory.ofKind(kind, GROUP).map((object) => serverOf(object, product, survey)),
  );
