// Finds the folder that a Flux or Argo CD object names. The object gives a URL, and a checkout has no reliable one: it may
// be a mirror, a fork or an export. The repository of the input is therefore the one whose paths are most often there.
import { statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { cached, groupBy, objectsOfFile, type KubeObject } from '../../core/documents/objects.js';
import { hasPlaceholder } from '../../core/documents/placeholders.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { nameOfRepository, type Unfollowed, type Delivery, type Lookups } from '../../core/gitops/delivery.js';
import { leadsOf } from '../../core/gitops/installers.js';
import { slashed } from './file-store.js';
import { KUSTOMIZATION_NAMES } from './kustomization-reader.js';
import { repositoryOf } from './repository.js';
import type { Units } from './units.js';
import { entryBelow, filesUnder, folderOfEntry } from './walk.js';

export interface LocalTarget {
  /** The top of its repository. */
  readonly top: Entry;
  readonly folder: Entry;
}

const nameIn = (url: string | undefined) => (url && !hasPlaceholder(url) ? nameOfRepository(url) : undefined);

/** No `..` leads above the top. */
const withinTop = (path: string) => relative('/', join('/', path));

export const fromTop = (top: Entry, path: string): Entry => entryBelow(top, withinTop(path));

function statusOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export class RepositoryPaths {
  private readonly tops = new Map<string, Entry[]>();
  private readonly files = new Map<string, Entry[]>();
  /** For each top, how many paths of each repository are there. */
  private readonly hits = new Map<string, Map<string, number>>();
  private isCounted = false;

  /** `written` are the files that may name a repository. */
  constructor(
    private readonly units: Units,
    written: readonly Source[],
  ) {
    const objects = written.flatMap(objectsOfFile);
    const byName = groupBy(objects, ({ kind, name }) => `${kind}/${name}`);
    const find: Lookups['find'] = (kind, _, name) => byName.get(`${kind}/${name}`)?.[0];
    for (const object of objects) this.count(object, find);
    this.isCounted = true;
  }

  private count(object: KubeObject, find: Lookups['find']): void {
    const { path, name } = object.field.document.source;
    if (path === undefined) return;
    const from = folderOfEntry({ path, name });
    for (const lead of leadsOf(object, { find, ...this.globsFrom(from) })) {
      if (!('path' in lead)) continue;
      const [target, repository] = [this.locate(lead, from), nameIn(lead.repository)];
      if (!('top' in target) || !repository) continue;
      const hits = cached(this.hits, target.top.path, () => new Map<string, number>());
      hits.set(repository, (hits.get(repository) ?? 0) + 1);
    }
  }

  private isForeign(top: Entry, url: string | undefined): boolean {
    const [hits, repository] = [this.hits.get(top.path), nameIn(url)];
    if (!this.isCounted || !hits || !repository) return false;
    return (hits.get(repository) ?? 0) < Math.max(...hits.values());
  }

  /** Where the repository of a folder may start, from the outermost. A repository may be kept inside another. */
  private topsOf(folder: Entry): Entry[] {
    return cached(this.tops, folder.path, () => {
      if (!this.units.context.isInside(folder.path)) return [];
      const isOutermost = dirname(folder.path) === folder.path || repositoryOf(folder.path) === folder.path;
      return [...(isOutermost ? [] : this.topsOf(entryBelow(folder, '..'))), folder];
    });
  }

  has(entry: Entry, kind: 'isFile' | 'isDirectory'): boolean {
    return statusOf(entry.path)?.[kind]() === true && this.units.context.isInside(entry.path);
  }

  /** `from` is the folder in which the object lies. */
  locate({ path, repository, isOwn }: Delivery, from: Entry): LocalTarget | Unfollowed {
    const tops = this.topsOf(from);
    // Every repository has a top, so that path alone shows nothing.
    const isTop = !withinTop(path);
    const isShown = (top: Entry) =>
      isOwn === true ||
      [...KUSTOMIZATION_NAMES, 'Chart.yaml'].some((name) => this.has(entryBelow(top, name), 'isFile'));
    const top = isTop
      ? tops.slice(0, 1).find(isShown)
      : tops.find((each) => this.has(fromTop(each, path), 'isDirectory'));
    if (top && (isOwn === true || !this.isForeign(top, repository))) return { top, folder: fromTop(top, path) };
    if (hasPlaceholder(path)) return { why: 'its path has a part that only the cluster or a script fills in' };
    const isElsewhere = top !== undefined || isTop || tops.some((each) => this.isForeign(each, repository));
    return {
      why: isElsewhere ? 'what it installs is in another repository' : 'the path that it installs is not in the input',
    };
  }

  /** The files below a folder, with their paths from it. */
  filesIn(folder: Entry, entersCharts = false): [string, Entry][] {
    const walk = { ...this.units.walk, entersCharts, onUnreadable: () => undefined };
    const files = cached(this.files, `${entersCharts} ${folder.path}`, () => filesUnder(folder, walk));
    return files.map((entry) => [slashed(relative(folder.path, entry.path)), entry]);
  }

  /** The generators of an ApplicationSet that lies in a folder. */
  globsFrom(from: Entry): Omit<Lookups, 'find'> {
    const below = (repository: string | undefined, glob: string) => {
      const base = withinTop(picomatch.scan(glob).base);
      const top = this.topsOf(from).find((each) => statusOf(fromTop(each, base).path));
      if (!top || this.isForeign(top, repository) || !this.units.context.isInside(fromTop(top, base).path)) return [];
      return this.filesIn(fromTop(top, base), true).map(([path, entry]) => [slashed(join(base, path)), entry] as const);
    };
    const matcher = (glob: string, bash: boolean) =>
      picomatch(slashed(withinTop(glob)) || '/', { bash, nonegate: true });
    return {
      foldersLike: (repository, glob) => {
        const foldersOf = (path: string): string[] => (path === '.' ? [] : [...foldersOf(dirname(path)), path]);
        const matches = matcher(glob, false);
        return [...new Set(below(repository, glob).flatMap(([path]) => foldersOf(dirname(path))))].filter((path) =>
          matches(path),
        );
      },
      // In the glob of a file, a star also matches a slash.
      filesLike: (repository, glob) => {
        const matches = matcher(glob, true);
        return below(repository, glob).flatMap(([path, entry]) => {
          const source = matches(path) && /\.(json|ya?ml)$/.test(path) ? this.read(entry) : undefined;
          return source ? [[path, source] as const] : [];
        });
      },
    };
  }

  read(entry: Entry): Source | undefined {
    const { units } = this;
    return this.has(entry, 'isFile')
      ? units.attempt(entry, () => units.context.store.read(entry.path, entry.name))
      : undefined;
  }
}
