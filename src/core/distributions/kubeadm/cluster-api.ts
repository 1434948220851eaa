import { describeObject, type KubeObject } from '../../documents/objects.js';
import { embeddedSource } from '../../documents/source.js';
import { normalPath, type FileView } from '../../setup/files.js';
import { keysOf } from '../../setup/volumes.js';
import type { Assumption } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { launchOf, type Section } from './section.js';

function clusterApiSection(object: KubeObject, { inventory, node, namespace }: Survey): Section {
  const spec = object.kind.endsWith('Template')
    ? object.field.get('spec', 'template', 'spec')
    : object.field.get('spec');
  const config = spec.get('kubeadmConfigSpec');
  const machine: FileView = (path, kind) => {
    const file = config.get('files').items.findLast((each) => normalPath(each.get('path').text ?? '') === path);
    if (!file) {
      const lookup = node.read(path, kind, object.field.document.source);
      const remedy = 'Add it to kubeadmConfigSpec.files.';
      const why = `kubeadmConfigSpec.files does not write ${path}`;
      const assumes: Assumption[] = [
        {
          kind: 'node',
          assumed: 'neither the machine image nor a command makes that file',
          settle: 'give --host-root',
        },
      ];
      return lookup.state === 'found' ? lookup : { state: 'absent', why, remedy, assumes };
    }
    const encoding = file.get('encoding').nonEmpty;
    const from = file.get('contentFrom', 'secret');
    const secret = inventory.find('Secret', object.namespace ?? namespace, from.get('name').text ?? '');
    const held = from.exists
      ? secret && keysOf(secret.field).get(from.get('key').text ?? '')
      : { field: file.get('content'), base64: encoding === 'base64' };
    if (!held || encoding?.includes('gzip'))
      return { state: 'unknown', why: held ? 'its content is compressed' : 'its Secret is not in the input' };
    return { state: 'found', source: embeddedSource(held.field, held.base64), nodePath: path };
  };
  const version = object.apiVersion.split('/')[1] ?? '';
  return {
    name: describeObject(object),
    distribution: 'cluster-api',
    scheduler: config.get('clusterConfiguration', 'scheduler'),
    version: spec.get('version').text,
    form: [version === 'v1beta1' || version.startsWith('v1alpha') ? 'map' : 'list', `Cluster API's ${version}`],
    node: machine,
    patched: config.get('initConfiguration', 'patches').exists,
  };
}

const KINDS = ['KubeadmControlPlane', 'KubeadmControlPlaneTemplate'];

export const clusterApi: Distribution = {
  kinds: KINDS.map((kind) => ({ group: 'controlplane.cluster.x-k8s.io', kind })),
  recognise: (survey) =>
    KINDS.flatMap((kind) => survey.inventory.ofKind(kind)).map((object) => launchOf(clusterApiSection(object, survey))),
};
