import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import { embeddedSource } from '../../documents/source.js';
import { minorOf, releaseIn } from '../../releases/version.js';
import { mountedView, normalPath, type FileView, type Lookup, type Mount } from '../../setup/files.js';
import type { Problem } from '../../setup/launch.js';
import type { Distribution, Survey } from '../distribution.js';
import { kindTarget } from './render.js';
import { formOf, launchOf, type Section } from './section.js';

/** A kind node starts empty: it has only what `extraMounts` brings from the machine that runs kind. */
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
  return mountedView(mounts, (path) => ({
    state: 'absent',
    why: `no extraMounts entry brings ${path} into the kind node`,
    remedy,
  }));
}

function kindSections({ field }: KubeObject, survey: Survey): Section[] {
  const planes = field
    .get('nodes')
    .items.filter((node) => (node.get('role').text ?? 'control-plane') === 'control-plane');
  return (planes.length ? planes : [field.get('nodes', 0)]).flatMap((node) => {
    const patches = [field, node]
      .flatMap((holder) => holder.get('kubeadmConfigPatches').items)
      .map((patch) => firstRoot(embeddedSource(patch)));
    const own = patches.filter(
      (patch) => patch.get('kind').text === 'ClusterConfiguration' && patch.get('scheduler').exists,
    );
    const patch = own.at(-1);
    if (!patch) return [];
    if (own.length > 1) {
      survey.skip({
        what: `the scheduler of the kind cluster in ${field.document.source.name}`,
        why: 'several patches change it, and they are not merged here',
      });
      return [];
    }
    const version = /:(v[\d.]+)/.exec(node.get('image').text ?? '')?.[1];
    const older = minorOf(releaseIn(version) ?? '') < 36;
    const at = patch.get('apiVersion');
    const skipped = older && at.text?.endsWith('v1beta4') === true;
    const message =
      'kind generates v1beta3 for this release, so a patch for v1beta4 matches nothing and the scheduler keeps its defaults.';
    const problems: Problem[] = skipped
      ? [{ severity: 'error', at, message, remedy: 'Remove apiVersion, and write extraArgs as a map.' }]
      : [];
    const form = formOf(patch) ?? (older ? (['map', 'The v1beta3 that kind generates'] as const) : undefined);
    const patched = patches.some((each) => each.get('patches').exists);
    const name = `kind cluster ${field.get('name').text ?? 'kind'}`;
    return {
      name,
      distribution: 'kind',
      scheduler: patch.get('scheduler'),
      version,
      form,
      node: kindNodeView(node, survey),
      patched,
      problems,
    };
  });
}

export const kind: Distribution = {
  recognise: (survey) =>
    survey.inventory.ofKind('Cluster', 'kind.x-k8s.io').flatMap((object) => kindSections(object, survey).map(launchOf)),
  targets: { kind: kindTarget },
};
