import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { fileOf } from '../../documents/locate.js';
import { describeObject, type KubeObject } from '../../documents/objects.js';
import { embeddedSource } from '../../documents/source.js';
import { editsToward } from '../../documents/toward.js';
import { quoted } from '../../setup/argv.js';
import { isWithin, normalPath, type FileView } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { keysOf } from '../../setup/volumes.js';
import type { Assumption } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { yamlFile, type Plan, type RenderedFile, type Site } from '../plan.js';
import { USUAL_PATCHES, type PatchFolder } from './patches/files.js';
import { patchesLeftOut } from './pod-problems.js';
import { imagePatch } from './render.js';
import { problemAt } from './section-problems.js';
import { launchByRelease } from './section.js';
import { configWiring, freeConfigPath, IMAGE_PATCH, imageEdits, useOwnKubeconfig } from './sites.js';

const KINDS = ['KubeadmControlPlane', 'KubeadmControlPlaneTemplate'];

const specOf = ({ kind, field }: KubeObject): Field =>
  kind.endsWith('Template') ? field.get('spec', 'template', 'spec') : field.get('spec');

const pathsIn = (config: Field): string[] =>
  config.get('files').items.map((file) => normalPath(file.get('path').text ?? ''));

/** The first machine is made by init, and every later one by join. */
const directoriesOf = (config: Field): Field[] =>
  ['initConfiguration', 'joinConfiguration'].map((key) => config.get(key, 'patches', 'directory'));

const directoryOf = (config: Field) => directoriesOf(config).find(({ nonEmpty }) => nonEmpty)?.nonEmpty;

function machineView(object: KubeObject, { inventory, node, namespace }: Survey): FileView {
  const config = specOf(object).get('kubeadmConfigSpec');
  return (path, kind) => {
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
}

function patchesOf(config: Field, machine: FileView): PatchFolder | undefined {
  const directory = directoryOf(config);
  if (!directory) return undefined;
  const written = [...new Set(pathsIn(config))].filter((path) => isWithin(normalPath(directory), path));
  const meant = written.filter((path) => /scheduler/i.test(posix.basename(path)));
  const files = meant.flatMap((path) => {
    const lookup = machine(path, 'other');
    return lookup.state === 'found' ? { path: posix.relative(normalPath(directory), path), source: lookup.source } : [];
  });
  const isKnown = written.length > 0 && files.length === meant.length;
  return isKnown ? { files } : { files: [], unknown: 'kubeadmConfigSpec.files does not show them' };
}

function repeatedNames(extraArgs: Field): Problem[] {
  return extraArgs.items.flatMap((item) => {
    const name = item.get('name').text;
    if (name === undefined || extraArgs.named(name)?.key === item.key) return [];
    const message = `Cluster API refuses extraArgs that has ${name} more than once.`;
    return problemAt(item.get('name'), 'name-repeated', message, 'Keep one of them.', { args: { flag: name } });
  });
}

function launchFrom(object: KubeObject, survey: Survey): Launch {
  const config = specOf(object).get('kubeadmConfigSpec');
  const scheduler = config.get('clusterConfiguration', 'scheduler');
  const node = machineView(object, survey);
  const patches = patchesOf(config, node);
  const version = object.apiVersion.split('/')[1] ?? '';
  const takesMap = version === 'v1beta1' || version.startsWith('v1alpha');
  return launchByRelease(() => ({
    name: describeObject(object),
    distribution: 'cluster-api',
    scheduler,
    version: specOf(object).get('version').text,
    form: [takesMap ? 'map' : 'list', `Cluster API's ${version}`],
    node,
    patched: false,
    patches,
    survey,
    generation: {
      when: 'the next rollout of the control plane',
      rewrite: 'Apply the KubeadmControlPlane, and Cluster API replaces the machines.',
    },
    problems: [...patchesLeftOut(directoriesOf(config), patches), ...repeatedNames(scheduler.get('extraArgs'))],
  }));
}

function siteOf(object: KubeObject, survey: Survey): Site {
  const config = specOf(object).get('kubeadmConfigSpec');
  const launch = launchFrom(object, survey);
  const written = ({ path, content }: RenderedFile): Edit => ({
    op: 'append',
    at: config.get('files'),
    value: { path, owner: 'root:root', permissions: '0644', content },
  });
  const newPatch = (plan: Plan): Edit[] => {
    const directory = directoryOf(config) ?? USUAL_PATCHES;
    return [
      written(yamlFile(posix.join(directory, IMAGE_PATCH), imagePatch(plan))),
      ...directoriesOf(config).flatMap((at) => (at.nonEmpty ? [] : editsToward(at, directory))),
    ];
  };
  const apply = `kubectl apply -f ${quoted(fileOf(object.field).name)}`;
  const step = object.kind.endsWith('Template')
    ? `A template is not changed in place: give it a new name, refer to that in the ClusterClass, and in the management cluster run ${apply}`
    : `In the management cluster, which then replaces the control plane's machines: ${apply}`;
  return {
    launch,
    wire(plan, hasConfig) {
      useOwnKubeconfig(plan, launch);
      const path = freeConfigPath((each) => pathsIn(config).includes(each));
      const { edits, nodePath } = configWiring(launch, path);
      const ofImage = plan.options.image === undefined ? [] : (imageEdits(launch, plan) ?? newPatch(plan));
      return {
        edits: [...(hasConfig ? [] : [...edits, written(plan.configFile(nodePath))]), ...ofImage],
        steps: [step],
      };
    },
  };
}

const objectsIn = ({ inventory }: Survey) => KINDS.flatMap((kind) => inventory.ofKind(kind));

export const clusterApiSites = (survey: Survey): Site[] => objectsIn(survey).map((object) => siteOf(object, survey));

export const clusterApi: Distribution = {
  kinds: KINDS.map((kind) => ({ group: 'controlplane.cluster.x-k8s.io', kind })),
  recognise: (survey) => objectsIn(survey).map((object) => launchFrom(object, survey)),
};
