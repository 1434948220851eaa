import posix from 'path-browserify';
import type { Place } from '../documents/locate.js';
import type { Source } from '../documents/source.js';

/** One link in the chain from a launcher to an identity. */
export interface Step {
  readonly at?: Place;
  readonly text: string;
}

/** What a path is wanted for. A file that is matched by its name alone must look the part. */
export type FileKind = 'config' | 'kubeconfig' | 'certificate' | 'other';

interface Route {
  /** The mounts that were followed. */
  readonly trail?: readonly Step[];
  /** Where the file is on the node, if it comes from there. */
  readonly nodePath?: string;
}

export interface Absent extends Route {
  readonly state: 'absent';
  /** A clause: "the ConfigMap has no key x". */
  readonly why: string;
  readonly remedy: string;
  readonly at?: Place;
  /** The file may still exist, in an image or on a part of the node that was not given. */
  readonly doubtful?: boolean;
  /** The kubelet would create something useless in its place. */
  readonly created?: boolean;
}

/** What a process finds at a path. */
export type Lookup =
  | (Route & { readonly state: 'found'; readonly source: Source; readonly bySuffix?: boolean })
  | (Route & { readonly state: 'unknown'; readonly why: string })
  | Absent;

/** The files that one process sees, by absolute path. */
export type FileView = (path: string, kind: FileKind) => Lookup;

/** The files of a node, as far as the input shows them. */
export interface NodeFiles {
  /** `near` is the source that names the path; of equal matches, the closest to it wins. */
  read(path: string, kind: FileKind, near: Source): Lookup;
  /** The path that a source has on the node, if it lies under the given root. */
  pathOf(source: Source): string | undefined;
}

export interface Mount {
  readonly path: string;
  readonly at?: Place;
  /** `relative` is empty for the mount point itself. */
  readonly read: (relative: string, kind: FileKind) => Lookup;
}

export const normalPath = (path: string): string => posix.resolve('/', path);

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

export function nodeView(node: NodeFiles, near: Source): FileView {
  return (path, kind) => node.read(normalPath(path), kind, near);
}

/** The innermost mount that covers a path answers for it. */
export function mountedView(mounts: readonly Mount[], unmounted: FileView): FileView {
  const innermostFirst = mounts
    .map((mount) => ({ ...mount, path: normalPath(mount.path) }))
    .reverse()
    .sort((a, b) => b.path.length - a.path.length);
  return (written, kind) => {
    const path = normalPath(written);
    const mount = innermostFirst.find((each) => isWithin(each.path, path));
    return mount ? mount.read(posix.relative(mount.path, path), kind) : unmounted(path, kind);
  };
}

/** A mount of a node's path, whose `type` is a hostPath type. */
export function hostMount(
  path: string,
  hostPath: string,
  type: string | undefined,
  at: Place | undefined,
  node: FileView,
): Mount {
  return {
    path,
    at,
    read(relative, kind) {
      const nodePath = normalPath(posix.join(hostPath, relative));
      if (relative && type?.startsWith('File')) {
        const remedy = 'Mount the file at its full path, or mount its folder.';
        return { state: 'absent', at, why: `${path} is mounted as a file, not as a folder`, remedy };
      }
      const lookup = node(nodePath, kind);
      const trail = at ? [{ at, text: `mounted from the node's ${nodePath}` }] : [];
      if (lookup.state !== 'absent') return { ...lookup, trail };
      const created = relative
        ? undefined
        : { FileOrCreate: 'an empty file', DirectoryOrCreate: 'a folder' }[type ?? ''];
      const why =
        typeof created === 'string' ? `${lookup.why}, and type ${type ?? ''} puts ${created} in its place` : lookup.why;
      return { ...lookup, trail, why, at: at ?? lookup.at, created: typeof created === 'string' };
    },
  };
}

/** What a container finds where nothing is mounted. */
export function imageView(stock: boolean, mounts: readonly Mount[], howToMount: string): FileView {
  return () => {
    const mounted = mounts.length ? `only ${mounts.map(({ path }) => path).join(', ')}` : 'nothing';
    const why = `no mount covers it (the container mounts ${mounted})`;
    return stock
      ? { state: 'absent', why, remedy: howToMount }
      : { state: 'absent', doubtful: true, why: `${why}, so it exists only if the image has it`, remedy: howToMount };
  };
}
