// What `volumes` and `files` bring into a k3d node, which has nothing else beside its image.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { embeddedSource, type Source } from '../../documents/source.js';
import { own } from '../../releases/release.js';
import {
  imageView,
  isWithin,
  mountedView,
  normalPath,
  withCreatedFiles,
  type FileKind,
  type FileView,
  type Lookup,
  type Mount,
} from '../../setup/files.js';
import type { Survey } from '../distribution.js';

const SHORTCUTS = {
  'k3s-storage': '/var/lib/rancher/k3s/storage',
  'k3s-manifests': '/var/lib/rancher/k3s/server/manifests',
  'k3s-manifests-custom': '/var/lib/rancher/k3s/server/manifests/custom',
  'k3s-containerd': '/var/lib/rancher/k3s/agent/etc/containerd/config.toml',
  'k3s-containerd-tmpl': '/var/lib/rancher/k3s/agent/etc/containerd/config.toml.tmpl',
  'k3s-registry-config': '/etc/rancher/k3s/registries.yaml',
};
/** What the image holds, and the kubeconfig that k3d has k3s write. */
const NODE_IMAGE = /^\/(bin|etc\/ssl)\/|^\/output\/kubeconfig\.yaml$/;
/** A path up to its last variable, which k3d takes from its environment. */
const VARIABLE_START = /^.*\$(\{[^}]*\}|\([^)]*\)|\w+)[^/]*\/?/;

const expanded = (destination: string) => destination.replace(/^[^/]+/, (first) => own(SHORTCUTS, first) ?? first);

/** A mount, with the folder or file of the input that it most likely shows. */
interface K3dMount extends Mount {
  readonly local?: string;
}

function fromHost(path: string, hostPath: string, at: Field, { sources, node }: Survey): K3dMount {
  const near = at.document.source;
  const known = hostPath.replace(VARIABLE_START, '');
  const local = posix.resolve('/', posix.dirname(near.path ?? '/'), known);
  const find = (relative: string, kind: FileKind): Lookup => {
    const wanted = posix.join(local, relative);
    const source = sources.find((each) => each.path === wanted);
    if (source) return { state: 'found', source };
    // k3d may be run from another folder, or on another machine.
    const lookups = [node.read(wanted, 'other', near), node.read(normalPath(`${known}/${relative}`), kind, near)];
    const why = `${posix.join(hostPath, relative)} is on the machine that runs k3d, and not in the input`;
    return lookups.find(({ state }) => state === 'found') ?? { state: 'unknown', why };
  };
  const trail = [{ at, text: `brought into the node from ${hostPath}` }];
  return { path, at, local, read: (relative, kind) => ({ ...find(relative, kind), nodePath: undefined, trail }) };
}

/** `[SOURCE:]DESTINATION[:OPTIONS]`. A source without a slash is the name of a volume. */
function volumeMount(entry: Field, survey: Survey): K3dMount {
  const at = entry.get('volume');
  const [source = '', destination = source] = at.text?.match(/(?:^[A-Za-z]:(?=[\\/]))?(?:\$\{[^}]*\}|[^:])+/g) ?? [];
  const path = expanded(destination);
  if (/[\\/]|^\.+$/.test(source) || hasPlaceholder(source))
    return fromHost(path, source.replaceAll('\\', '/'), at, survey);
  const why = `${source} has no slash, so it names a Docker volume, which is mounted there as a folder`;
  const remedy = `Give the path of the file, as in \${PWD}/${source}.`;
  const read = (relative: string): Lookup =>
    relative
      ? { state: 'unknown', why: `it is in the Docker volume ${source}` }
      : { state: 'absent', at, why, remedy, instead: 'a folder' };
  return { path, at, read };
}

/** A source of several lines is the content. Any other is a path from the folder of the config. */
function fileMount(entry: Field, survey: Survey): K3dMount {
  const at = entry.get('source');
  const path = expanded(entry.get('destination').text ?? '');
  if (!at.text?.includes('\n')) return fromHost(path, (at.text ?? '').replace(/^\/+/, ''), at, survey);
  const source = embeddedSource(at);
  const why = `${path} is written as a file, and not as a folder`;
  return {
    path,
    at,
    read: (relative) =>
      relative
        ? { state: 'absent', at, why, remedy: 'Give the full path of the file as its destination.' }
        : { state: 'found', source },
  };
}

/** The files of one node. */
export class K3dFiles {
  readonly view: FileView;
  private readonly mounts: readonly K3dMount[];

  constructor(
    volumes: readonly Field[],
    files: readonly Field[],
    isStock: boolean,
    private readonly survey: Survey,
  ) {
    this.mounts = [...volumes.map((at) => volumeMount(at, survey)), ...files.map((at) => fileMount(at, survey))];
    const remedy = `Add it to files or to volumes, with the node filter server:*.`;
    const unmounted: FileView = (path, kind) =>
      this.mounts.some((mount) => hasPlaceholder(mount.path))
        ? { state: 'unknown', why: 'a destination in volumes or files is a placeholder' }
        : {
            state: 'absent',
            why: `neither volumes nor files brings ${path} into the k3d server`,
            remedy,
            assumes: imageView(isStock, [], remedy)(path, kind).assumes,
          };
    const inImage = withCreatedFiles(unmounted, 'k3d', (path) => NODE_IMAGE.test(path));
    this.view = mountedView(
      this.mounts.filter(({ path }) => path.startsWith('/')),
      inImage,
    );
  }

  /** The paths in the node of the files that are known to be brought into a folder. */
  pathsIn(folder: string): string[] {
    const below = (local: string, { path = '' }: Source) => (isWithin(local, path) ? posix.relative(local, path) : []);
    const paths = this.mounts
      .filter(({ path }) => isWithin(folder, normalPath(path)) || isWithin(normalPath(path), folder))
      .flatMap(({ path, local }) =>
        ['', ...(local ? this.survey.sources.flatMap((source) => below(local, source)) : [])].map((relative) =>
          normalPath(posix.join(path, relative)),
        ),
      );
    return [...new Set(paths)].filter((path) => posix.dirname(path) === folder).sort();
  }
}
