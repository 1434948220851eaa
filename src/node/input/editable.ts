// The files that `render --into` may change, as they are written: nothing is rendered.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { NODE_LOCATIONS } from '../../core/distributions/catalog.js';
import type { RenderedFile } from '../../core/distributions/plan.js';
import type { Source } from '../../core/documents/source.js';
import type { Draft } from '../../core/engine/draft.js';
import { isWorthReading } from '../../core/engine/parts.js';
import type { Entry, Input } from '../../core/engine/session.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { writesOf } from '../files/write-draft.js';
import { placeFiles } from '../files/write-rendering.js';
import { FileStore, slashed } from './file-store.js';
import { HostRoot } from './host-root.js';
import { standardFiles } from './input.js';
import { filesOnDisk } from './node-files.js';
import { filesUnder, targetOf } from './walk.js';

/** The folders in which only a node keeps files. */
const NODE_FOLDERS = NODE_LOCATIONS.map((path) => (dirname(path) === '/etc' ? path : dirname(path)));

/** The folder that stands for a node's `/`, if a path lies in a node's tree or is one. */
function nodeRootOf(path: string): string | undefined {
  const starts = NODE_FOLDERS.map((folder) => `${slashed(path)}/`.indexOf(`${folder}/`)).filter((at) => at >= 0);
  if (starts.length) return path.slice(0, Math.min(...starts) + 1);
  return NODE_FOLDERS.some((folder) => existsSync(join(path, folder))) ? path : undefined;
}

/** A file is read with what lies near it, where it may have its config, its drop-ins or its patches. */
export class EditableFiles {
  readonly input: Input;
  readonly path: string;
  private readonly folder: string;
  private readonly root?: HostRoot;
  private readonly store = new FileStore();

  constructor(
    private readonly into: string,
    hostRoot: string | undefined,
    private readonly cwd = '.',
  ) {
    this.path = resolve(cwd, into);
    const tree = hostRoot === undefined ? nodeRootOf(this.path) : resolve(cwd, hostRoot);
    this.root = tree === undefined ? undefined : new HostRoot(this.entryAt(tree).name, cwd);
    let named: Source[];
    try {
      named = statSync(this.path).isDirectory() ? [] : [this.read(this.entryAt(this.path))];
    } catch (error) {
      throw new SchedkitError('unreadable', `cannot read ${into}: ${causeOf(error)}`);
    }
    this.folder = named.length ? dirname(this.path) : this.path;
    const entries = this.entriesAround();
    const others = entries
      .filter((entry) => this.mayBelongTo(named[0], entry))
      .flatMap((entry) => this.tried(entry) ?? []);
    this.input = {
      sources: [...new Set([...others, ...named])],
      named: new Set([slashed(this.path)]),
      files: filesOnDisk(entries, this.root, this.store),
      failedRenders: [],
      gaps: [],
    };
  }

  /** Where a new file goes. A kubelet would read one that lay beside a static pod, so none goes into a node's folder. */
  placeOf({ path }: RenderedFile): Entry {
    if (path.startsWith('/')) return this.entryAt(this.root?.appearance(path) ?? join(this.folder, 'host', path));
    const isOnNode = (this.root?.nodePathOf(this.folder) ?? '/') !== '/';
    return this.entryAt(isOnNode ? resolve(this.cwd, path) : join(this.folder, path));
  }

  /** What lies in the place of a new file. */
  presentAt(file: RenderedFile): Source | undefined {
    return this.tried(this.placeOf(file));
  }

  /** Writes the edits and the new files together. */
  write(draft: Draft, files: readonly RenderedFile[], force: boolean): void {
    const placed = files.map((file) => ({ content: file.content, mode: file.mode, path: this.placeOf(file).path }));
    placeFiles(resolve(this.root?.appearance('/') ?? this.folder), placed, force, writesOf(draft, this.store));
  }

  private entryAt(path: string): Entry {
    return { path, name: this.into === this.path ? path : relative(resolve(this.cwd), path) || '.' };
  }

  private read({ path, name }: Entry): Source {
    return this.store.read(path, name, targetOf(path, this.root));
  }

  /** A file that was only met does not stop the command. */
  private tried(entry: Entry): Source | undefined {
    try {
      return this.read(entry);
    } catch {
      return undefined;
    }
  }

  /** A file may lie in a home folder, so of the folders beside it only those are parsed that it may use. */
  private mayBelongTo(file: Source | undefined, { path }: Entry): boolean {
    const [first = '', second] = relative(this.folder, path).split(sep);
    const isNear = second === undefined || /^(\.\.|host|patches)$|\.d$/.test(first) || file?.text.includes(`${first}/`);
    return (isNear ?? true) && isWorthReading(slashed(path));
  }

  private entriesAround(): Entry[] {
    const { root, folder, path } = this;
    const isFar = (other: string) => {
      const [first = '', ...below] = relative(folder, other).split(sep);
      return folder !== path && first !== 'host' && (below.length > 2 || first.startsWith('.'));
    };
    const walk = { root, isIgnored: () => false, onUnreadable: () => undefined };
    const isWholeDisk = dirname(folder) === folder;
    return [
      ...(root ? standardFiles(root, walk) : []),
      ...(isWholeDisk ? [] : filesUnder(this.entryAt(folder), { ...walk, isIgnored: isFar })),
    ];
  }
}
