// The files of a kind node.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import {
  isWithin,
  mountedView,
  normalPath,
  withCreatedFiles,
  type FileView,
  type Lookup,
  type Mount,
} from '../../setup/files.js';
import type { Survey } from '../distribution.js';
import { filesBelow, patchFolderOf, type PatchFolder } from './patches/files.js';

/** kind resolves a relative path against its working directory, which is taken to be the folder of its config. */
function localPath(mount: Field, relative: string): string {
  const hostPath = mount.get('hostPath').text ?? '';
  const folder = hostPath.startsWith('/') ? '' : posix.dirname(mount.document.source.path ?? '.');
  return posix.resolve('/', folder, hostPath, relative);
}

/** What the node image holds, and what kind adds to it. */
const NODE_IMAGE =
  /^\/(kind|usr\/(bin|lib|share|local\/bin)|etc\/(ssl|ca-certificates|containerd))\/|^\/etc\/(hosts|resolv\.conf)$/;

/** Beside its image, a kind node has only what `extraMounts` brings from the machine that runs kind. */
export function kindNodeView(kindNode: Field, { sources, node }: Survey): FileView {
  const near = kindNode.document.source;
  const mounts = kindNode.get('extraMounts').items.map((at): Mount => {
    const hostPath = at.get('hostPath').text ?? '';
    const read: Mount['read'] = (relative, kind) => {
      const local = localPath(at, relative);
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

/** The patches in a folder of the node. Nothing, if no mount makes that folder. */
export function kindNodePatches(kindNode: Field, directory: string, survey: Survey): PatchFolder | undefined {
  const folder = normalPath(directory);
  const view = kindNodeView(kindNode, survey);
  const found = kindNode.get('extraMounts').items.flatMap((mount): PatchFolder | [] => {
    const path = normalPath(mount.get('containerPath').text ?? '');
    if (isWithin(path, folder)) {
      const relative = posix.relative(path, folder);
      const files = filesBelow(localPath(mount, relative), survey);
      const hostPath = mount.get('hostPath');
      return files.length
        ? { files }
        : (patchFolderOf(hostPath.with(posix.join(hostPath.text ?? '', relative)), survey) ?? []);
    }
    if (!isWithin(folder, path)) return [];
    if (!/scheduler/i.test(posix.basename(path))) return { files: [] };
    const lookup = view(path, 'other');
    return lookup.state === 'found'
      ? { files: [{ path: posix.relative(folder, path), source: lookup.source }] }
      : { files: [], unknown: lookup.why };
  });
  if (view(folder, 'other').state === 'absent' && !found.length) return undefined;
  return found.reduce((all, each) => ({ ...all, ...each, files: [...all.files, ...each.files] }), {
    files: [],
    unknown: found.length ? undefined : 'no mount is known to bring them',
  });
}
