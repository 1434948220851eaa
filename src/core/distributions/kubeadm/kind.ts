import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { embeddedSource } from '../../documents/source.js';
import { minorOf, releaseIn } from '../../releases/version.js';
import {
  mountedView,
  normalPath,
  withCreatedFiles,
  type FileView,
  type Lookup,
  type Mount,
} from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { kindTarget } from './render.js';
import { formOf, launchOf } from './section.js';

const KIND_CLUSTER = { group: 'kind.x-k8s.io', kind: 'Cluster' };
/** What the node image holds, and what kind adds to it. */
const NODE_IMAGE =
  /^\/(kind|usr\/(bin|lib|share|local\/bin)|etc\/(ssl|ca-certificates|containerd))\/|^\/etc\/(hosts|resolv\.conf)$/;

/** Beside its image, a kind node has only what `extraMounts` brings from the machine that runs kind. */
function kindNodeView(kindNode: Field, { sources, node }: Survey): FileView {
  const near = kindNode.document.source;
  const mounts = kindNode.get('extraMounts').items.map((at): Mount => {
    const hostPath = at.get('hostPath').text ?? '';
    const read: Mount['read'] = (relative, kind) => {
      const local = posix.join(hostPath.startsWith('/') ? '' : posix.dirname(near.path ?? '.'), hostPath, relative);
      const source = sources.find(({ path }) => path === local);
      const lookup: Lookup = source
        ? { state: 'found', source }
        : node.read(normalPath(`${hostPath}/${relative}`), kind, near);
      return lookup.state === 'absent'
        ? { state: 'unknown', why: `${hostPath} is on the machine that runs kind, and not in the input` }
        : lookup;
    };
    return { path: at.get('containerPath').text ?? '', at, read };
  });
  const remedy = "Add it to the control plane node's extraMounts.";
  const unmounted: FileView = (path) =>
    mounts.some((mount) => hasPlaceholder(mount.path))
      ? { state: 'unknown', why: 'a path in extraMounts is a placeholder' }
      : { state: 'absent', why: `no extraMounts entry brings ${path} into the kind node`, remedy };
  return mountedView(
    mounts,
    withCreatedFiles(unmounted, 'kind', (path) => NODE_IMAGE.test(path)),
  );
}

function launchesOf({ field }: KubeObject, survey: Survey): (Launch | Gap)[] {
  const planes = field
    .get('nodes')
    .items.filter((node) => (node.get('role').text ?? 'control-plane') === 'control-plane');
  return (planes.length ? planes : [field.get('nodes', 0)]).flatMap((node): Launch | Gap | [] => {
    const texts = [field, node]
      .flatMap((holder) => holder.get('kubeadmConfigPatches').items)
      .map((patch) => embeddedSource(patch));
    const what = `the scheduler of the kind cluster in ${field.document.source.name}`;
    const byJsonPatch = [field, node].some((holder) =>
      holder.get('kubeadmConfigPatchesJSON6902').leaves.some(({ text }) => text?.includes('/scheduler')),
    );
    if (byJsonPatch || texts.some((each) => each.text.includes('scheduler') && parse(each).problems.length))
      return { code: 'patches', what, why: 'a patch that changes it is a JSON patch, a template or no YAML' };
    const patches = texts.map(firstRoot);
    const own = patches.filter(
      (patch) => patch.get('kind').text === 'ClusterConfiguration' && patch.get('scheduler').exists,
    );
    const patch = own.at(-1);
    if (!patch) return [];
    if (own.length > 1) {
      return { code: 'patches', what, why: 'several patches change it, and they are not merged here' };
    }
    const version = /:(v[\d.]+)/.exec(node.get('image').text ?? '')?.[1];
    const older = minorOf(releaseIn(version) ?? '') < 36;
    const at = patch.get('apiVersion');
    const skipped = older && at.text?.endsWith('v1beta4') === true;
    const message =
      'kind generates v1beta3 for this release, so a patch for v1beta4 matches nothing and the scheduler keeps its defaults.';
    const problems: Problem[] = skipped
      ? [
          {
            code: 'patch-not-applied',
            args: { version: 'v1beta4' },
            severity: 'error',
            at,
            message,
            remedy: 'Remove apiVersion, and write extraArgs as a map.',
          },
        ]
      : [];
    const form = formOf(patch) ?? (older ? (['map', 'The v1beta3 that kind generates'] as const) : undefined);
    const patched = patches.some((each) => each.get('patches').exists);
    const name = `kind cluster ${field.get('name').text ?? 'kind'}`;
    return launchOf({
      name,
      distribution: 'kind',
      scheduler: patch.get('scheduler'),
      version,
      form,
      node: kindNodeView(node, survey),
      patched,
      problems,
    });
  });
}

export const kind: Distribution = {
  recognise: (survey) =>
    survey.inventory.ofKind(KIND_CLUSTER.kind, KIND_CLUSTER.group).flatMap((object) => launchesOf(object, survey)),
  kinds: [KIND_CLUSTER],
  targets: { kind: kindTarget },
};
