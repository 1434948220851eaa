import posix from 'path-browserify';
import type { Place } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import type { Assumption } from '../statement.js';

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
  /** What must be true for this to be what the process finds. */
  readonly assumes?: readonly Assumption[];
}

export interface Absent extends Route {
  readonly state: 'absent';
  /** A clause: "the ConfigMap has no key x". */
  readonly why: string;
  readonly remedy: string;
  readonly at?: Place;
  /** What stands in its place: a mount of a folder, or what the kubelet creates for a missing file. */
  readonly instead?: 'an empty file' | 'a folder';
  /** No mount of the container covers the path. */
  readonly isUnmounted?: boolean;
}

/** What a process finds at a path. */
export type Lookup =
  | (Route & { readonly state: 'found'; readonly source: Source })
  | (Route & {
      readonly state: 'unknown';
      readonly why: string;
      /** It is not in the input, but a distribution creates it. */
      readonly provided?: boolean;
    })
  | Absent;

/** Whether a file is missing under every reading of the input. */
export const isCertainlyAbsent = (lookup: Lookup | undefined): lookup is Absent =>
  lookup?.state === 'absent' && !lookup.assumes?.length;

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

/** A node's files, with those that a distribution creates there. */
export function withCreatedFiles(view: FileView, creator: string, isCreated: (path: string) => boolean): FileView {
  return (path, kind) => {
    const lookup = view(path, kind);
    const isGuess = lookup.state !== 'found' || lookup.assumes?.length;
    return isGuess && isCreated(normalPath(path))
      ? { state: 'unknown', why: `${creator} creates ${path}`, nodePath: normalPath(path), provided: true }
      : lookup;
  };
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

const CREATED_BY_TYPE = new Map<string | undefined, Absent['instead']>([
  ['FileOrCreate', 'an empty file'],
  ['DirectoryOrCreate', 'a folder'],
]);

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
      const instead = relative ? undefined : CREATED_BY_TYPE.get(type);
      const why = instead ? `${lookup.why}, and type ${type ?? ''} puts ${instead} in its place` : lookup.why;
      return { ...lookup, trail, why, at: at ?? lookup.at, instead };
    },
  };
}

/** What a container finds where nothing is mounted. */
export function imageView(stock: boolean, mounts: readonly Mount[], howToMount: string): FileView {
  return (path) => {
    const mounted = mounts.length ? `only ${mounts.map(({ path }) => path).join(', ')}` : 'nothing';
    const why = `no mount covers it (the container mounts ${mounted})`;
    const assumes: Assumption[] = stock
      ? []
      : [
          {
            kind: 'build',
            assumed: `the image does not hold ${path}`,
            settle: 'give the log of the scheduler to schedkit explain',
          },
        ];
    return { state: 'absent', why, remedy: howToMount, assumes, isUnmounted: true };
  };
}
