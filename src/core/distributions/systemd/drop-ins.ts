// Which files make up a unit, as systemd.unit(5) has it.
import { maxBy } from 'es-toolkit/array';
import posix from 'path-browserify';
import { distinct, groupBy } from '../../documents/objects.js';
import type { Source } from '../../documents/source.js';

/** A file in an earlier one hides that of the same name in a later one. */
export const UNIT_FOLDERS = [
  '/etc/systemd/system',
  '/run/systemd/system',
  '/usr/local/lib/systemd/system',
  '/usr/lib/systemd/system',
  '/lib/systemd/system',
];

export interface UnitFiles {
  readonly name: string;
  /** Absent if the input has only drop-ins. */
  readonly main?: Source;
  /** In the order in which they apply. */
  readonly dropIns: readonly Source[];
  /** The drop-ins lie in another tree than the unit, so it is a guess that they are for it. */
  readonly isPaired: boolean;
}

interface FiledSource {
  readonly source: Source;
  /** The name of the unit, or of the folder of drop-ins without its `.d`. */
  readonly name: string;
  readonly isDropIn: boolean;
  /** The tree of one node: what stands before one of systemd's folders, or else the folder itself. */
  readonly root: string;
  readonly rank: number;
}

function filed(source: Source): FiledSource {
  const path = source.path ?? source.name;
  const isDropIn = /\.conf$/i.test(path);
  const unit = isDropIn ? posix.dirname(path).slice(0, -'.d'.length) : path;
  const folder = posix.dirname(unit);
  const rank = UNIT_FOLDERS.findIndex((each) => folder.endsWith(each));
  const root = folder.slice(0, folder.length - (UNIT_FOLDERS[rank]?.length ?? 0));
  return { source, name: posix.basename(unit), isDropIn, root, rank };
}

/** The names whose drop-ins a unit gets, the closest first: `a-b@c.service`, `a-b@.service`, `a-.service`, `service`. */
function namesFor(name: string): string[] {
  const [prefix = ''] = name.split(/@|\.service$/);
  const shorter = [...prefix.matchAll(/-/g)].map(({ index }) => `${prefix.slice(0, index + 1)}.service`).reverse();
  return [name, ...(name.includes('@') ? [`${prefix}@.service`] : []), ...shorter, 'service'];
}

/** Of drop-ins with one file name only one counts, and they apply in the order of those names. */
function dropInsOf(name: string, files: readonly FiledSource[]): Source[] {
  const names = namesFor(name);
  const isForAll = (file: FiledSource) => Number(file.name === 'service');
  const fileName = (source: Source) => posix.basename(source.path ?? source.name);
  const closestFirst = files
    .filter((file) => file.isDropIn && names.includes(file.name) && !fileName(file.source).startsWith('.'))
    .sort((a, b) => isForAll(a) - isForAll(b) || a.rank - b.rank || names.indexOf(a.name) - names.indexOf(b.name))
    .map(({ source }) => source);
  return distinct(closestFirst, fileName).sort((a, b) => (fileName(a) < fileName(b) ? -1 : 1));
}

const distance = (from: string, to: string) => posix.relative(from, to).split('/').length;

export function unitFilesIn(sources: readonly Source[]): UnitFiles[] {
  const files = sources.map(filed).sort((a, b) => a.rank - b.rank);
  const trees = groupBy(files, ({ root }) => root);
  const named = files.filter(({ name, isDropIn }) => !isDropIn || !/^service$|-\.service$/.test(name));
  return [...groupBy(named, ({ name }) => name)].flatMap(([name, own]) => {
    const templates = named.filter((file) => file.name !== name && file.name === name.replace(/@.*/, '@.service'));
    const mains = [...own, ...templates].filter(({ isDropIn }) => !isDropIn);
    const units = distinct(own, ({ root }) => root).map(({ root }) => {
      const main =
        mains.find((each) => each.root === root) ?? maxBy(mains, (each) => -distance(`/${root}`, `/${each.root}`));
      const near = distinct([root, main?.root ?? root]).flatMap((each) => trees.get(each) ?? []);
      return { name, main: main?.source, dropIns: dropInsOf(name, near), isPaired: (main?.root ?? root) !== root };
    });
    return units.filter((unit) => unit.isPaired || !units.some(({ main, isPaired }) => isPaired && main === unit.main));
  });
}
