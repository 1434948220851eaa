// What `render --into` adds to a kubeadm config.
import posix from 'path-browserify';
import type { Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { fileOf } from '../../documents/locate.js';
import { freeName } from '../../documents/names.js';
import { editsToward } from '../../documents/toward.js';
import { quoted } from '../../setup/argv.js';
import type { Launch } from '../../setup/launch.js';
import type { Survey } from '../distribution.js';
import { COPY_TO_NODES, yamlFile, type Plan, type RenderedFile, type Site } from '../plan.js';
import { USUAL_PATCHES, type PatchFolder } from './patches/files.js';
import { imagePatch, KUBEADM_CONFIG, KUBEADM_KUBECONFIG, schedulerSection } from './render.js';
import { formOf } from './section.js';

export interface KubeadmConfig {
  /** The ClusterConfiguration, or if that is implied, the InitConfiguration. */
  readonly root: Field;
  readonly isImplied: boolean;
  /** It is the copy in the ConfigMap kubeadm-config. */
  readonly isStored: boolean;
  /** Where each command that writes the pod is told its patches, or would be. */
  readonly directories: readonly Field[];
  readonly patches?: PatchFolder;
}

export const IMAGE_PATCH = 'kube-scheduler-image+strategic.yaml';

/** The usual path of the config, or a numbered one if something else is there. */
export function freeConfigPath(isTaken: (path: string) => boolean): string {
  return freeName(KUBEADM_CONFIG.replace('.yaml', ''), isTaken, '.yaml');
}

/** The edits that pass and mount a new config, and the path on the node from which it is then read. */
export function configWiring({ wiring, files }: Launch, path: string): { edits: Edit[]; nodePath: string } {
  const lookup = files(path, 'config');
  const mount = lookup.state === 'absent' && lookup.isUnmounted ? wiring?.mount?.(path, path, 'File') : undefined;
  const edits = [...(wiring?.flag('config', path).edits ?? []), ...(mount?.edits ?? [])];
  return { edits, nodePath: lookup.nodePath ?? path };
}

/** For a site that writes the whole section anew, with the flags that the plan needs. */
export const withoutOwnEdits = (launch: Launch): Launch => ({
  ...launch,
  onRelease: undefined,
  wiring: { flag: () => ({ summary: 'Add a scheduler section', edits: [] }) },
});

/** Changes the patch that sets the image. Nothing, if there is none yet. */
export function imageEdits({ imageAt }: Launch, plan: Plan): Edit[] | undefined {
  if (!imageAt) return undefined;
  const container = imageAt.key === 'image' ? imageAt.parent : undefined;
  const { image, env = [], securityContext } = imagePatch(plan).spec.containers[0];
  const user = container?.get('securityContext', 'runAsUser');
  if (!container && (env.length || securityContext))
    plan.notes.push('The image may also need runAsUser: 0 and a PATH; render kubeadm --out shows that patch.');
  return [
    ...editsToward(imageAt, image),
    ...env.flatMap((value): Edit[] =>
      container && !container.get('env').named(value.name) ? [{ op: 'append', at: container.get('env'), value }] : [],
    ),
    ...(securityContext && user && !user.exists ? editsToward(user, 0) : []),
  ];
}

function imageWiring(config: KubeadmConfig, launch: Launch, plan: Plan, { node }: Survey) {
  const { root, directories, patches, isStored } = config;
  const inPlace = plan.options.image === undefined ? [] : imageEdits(launch, plan);
  if (inPlace) return { edits: inPlace, files: [] };
  const directory = directories.find(({ nonEmpty }) => nonEmpty)?.nonEmpty ?? USUAL_PATCHES;
  const edits = directories.flatMap((at) => (at.nonEmpty ? [] : editsToward(at, directory)));
  if (!isStored && !directories.some((at) => at.parent?.parent?.get('kind').text === 'InitConfiguration')) {
    const init = { apiVersion: root.get('apiVersion').text, kind: 'InitConfiguration', patches: { directory } };
    edits.push({ op: 'add-objects', at: root, objects: [init] });
  }
  plan.notes.push(
    `kubeadm sets one component's image only by a patch: give every kubeadm join and kubeadm upgrade the patches in ${directory}.`,
  );
  // It goes where the user keeps the others.
  const other = patches?.files[0]?.source;
  const folder =
    other?.path && !node.pathOf(other) && !other.path.includes(`/host${directory}/`)
      ? posix.relative(posix.dirname(fileOf(root).path ?? ''), posix.dirname(other.path))
      : directory;
  return { edits, files: [yamlFile(posix.join(folder, IMAGE_PATCH), imagePatch(plan))] };
}

function stepsFor({ root, isStored }: KubeadmConfig): string[] {
  const file = quoted(fileOf(root).name);
  const restart =
    'After a change to the config alone, restart the scheduler: move its manifest out of /etc/kubernetes/manifests and back.';
  if (isStored) {
    const rewrite = 'On each control plane node, rewrite the pod from it: kubeadm upgrade node phase control-plane';
    return [`Store the settings in the cluster: kubectl apply -f ${file}`, rewrite, restart];
  }
  return [
    `For a new cluster: kubeadm init --config ${file}`,
    `In a running cluster, rewrite the pod on each control plane node: kubeadm init phase control-plane scheduler --config ${file}`,
    `So that it survives kubeadm upgrade, store the settings in the cluster: kubeadm init phase upload-config kubeadm --config ${file}`,
    restart,
  ];
}

export function kubeadmSite(config: KubeadmConfig, launch: Launch, survey: Survey): Site {
  const { root, isImplied } = config;
  const newSection = (plan: Plan): Edit => {
    const scheduler = schedulerSection(plan, formOf(root)?.[0] === 'list');
    const cluster = { apiVersion: root.get('apiVersion').text, kind: 'ClusterConfiguration', scheduler };
    return { op: 'add-objects', at: root, objects: [cluster] };
  };
  return {
    launch: isImplied ? withoutOwnEdits(launch) : launch,
    wire(plan, hasConfig) {
      useOwnKubeconfig(plan, launch);
      const image = imageWiring(config, launch, plan, survey);
      const { edits, nodePath } = configWiring(launch, KUBEADM_CONFIG);
      const files: RenderedFile[] = hasConfig ? image.files : [plan.configFile(nodePath), ...image.files];
      const copy = files.length ? COPY_TO_NODES : 'Copy the changed files to every control plane node.';
      return {
        edits: [...(hasConfig ? [] : isImplied ? [newSection(plan)] : edits), ...image.edits],
        files,
        steps: [copy, ...stepsFor(config)],
      };
    },
  };
}

/** A kubeconfig that the config or the user's flag names stays. */
export function useOwnKubeconfig(plan: Plan, { args }: Launch): void {
  const flag = args.findLast(({ text }) => text.startsWith('--kubeconfig='))?.text.replace('--kubeconfig=', '');
  if (!plan.config.get('clientConnection', 'kubeconfig').nonEmpty) plan.useKubeconfig(flag ?? KUBEADM_KUBECONFIG);
}
