// The files that k0sctl puts on a host.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { embeddedSource, outermost, type Source } from '../../documents/source.js';
import { isWithin, normalPath, type Lookup } from '../../setup/files.js';

export interface Upload {
  /** The item of `files`. */
  readonly at: Field;
  readonly lookup: Lookup;
}

const GLOB = /[*?[\]{}]/;

/** The paths, beside the k0sctl file, from which an item may fill a path of the host. */
function originsOf(src: string, inFolder: string | undefined): string[] {
  if (inFolder === undefined) return [src];
  if (!GLOB.test(src)) return [posix.basename(src) === inFolder ? src : posix.join(src, inFolder)];
  const pieces = src.split(GLOB);
  return inFolder.endsWith(pieces.at(-1) ?? '') ? [posix.join(posix.dirname(`${pieces[0] ?? ''}*`), inFolder)] : [];
}

function uploadBy(at: Field, nodePath: string, sources: readonly Source[]): Upload | undefined {
  const [src, data, dst, folder] = ['src', 'data', 'dst', 'dstDir'].map((key) => at.get(key).nonEmpty);
  // dst is the whole path, whatever dstDir says.
  const file = dst ?? (data && folder ? posix.join(folder, at.get('name').text ?? '') : undefined);
  const target = file ?? folder;
  if (!target?.startsWith('/')) return undefined;
  if (file ? normalPath(file) !== nodePath : !isWithin(normalPath(target), nodePath)) return undefined;
  const trail = [{ at, text: `k0sctl uploads it to ${nodePath}` }];
  if (data) return { at, lookup: { state: 'found', source: embeddedSource(at.get('data')), nodePath, trail } };

  const inFolder = file ? undefined : posix.relative(target, nodePath);
  const base = posix.dirname(outermost(at.document.source).path ?? '/');
  const paths = originsOf(src ?? '', inFolder).map((origin) => posix.resolve('/', base, origin));
  const source = sources.find(({ path }) => path !== undefined && paths.includes(normalPath(path)));
  if (source) return { at, lookup: { state: 'found', source, nodePath, trail } };
  const why = 'k0sctl uploads it from a file that is not in the input';
  return file || posix.basename(src ?? '') === inFolder
    ? { at, lookup: { state: 'unknown', why, nodePath } }
    : undefined;
}

export const uploadTo = (host: Field, nodePath: string, sources: readonly Source[]): Upload | undefined =>
  host
    .get('files')
    .items.flatMap((item) => uploadBy(item, nodePath, sources) ?? [])
    .at(-1);
