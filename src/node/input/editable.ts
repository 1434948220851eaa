// Reads the files that `render --into` may change, as they are written: nothing is rendered.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { NODE_LOCATIONS } from '../../core/distributions/catalog.js';
import { isWorthReading } from '../../core/engine/parts.js';
import type { Input } from '../../core/engine/session.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { FileStore, slashed } from './file-store.js';
import { HostRoot } from './host-root.js';
import { standardFiles } from './input.js';
import { filesOnDisk } from './node-files.js';
import { filesUnder, targetOf } from './walk.js';

export interface EditableInput extends Input {
  /** Where a new file goes: one of the node at its path under `node`, and any other into `folder`. */
  readonly places: { readonly node: string; readonly folder: string; readonly isNodeTree: boolean };
}

/** The folders in which only a node keeps files. */
const NODE_FOLDERS = NODE_LOCATIONS.map((path) => (dirname(path) === '/etc' ? path : dirname(path)));

/** The folder that stands for a node's `/`, if a path lies in a node's tree or is one. */
function nodeRootOf(path: string): string | undefined {
  const starts = NODE_FOLDERS.map((folder) => `${slashed(path)}/`.indexOf(`${folder}/`)).filter((at) => at >= 0);
  if (starts.length) return path.slice(0, Math.min(...starts) + 1);
  return NODE_FOLDERS.some((folder) => existsSync(join(path, folder))) ? path : undefined;
}

/** A file is read with what lies near it, where it may have its config, its drop-ins or its patches. */
export function readEditable(into: string, hostRoot: string | undefined, cwd = '.'): EditableInput {
  const path = resolve(cwd, into);
  const shown = (absolute: string) => (into === path ? absolute : relative(resolve(cwd), absolute) || '.');
  const store = new FileStore();
  try {
    const isFolder = statSync(path).isDirectory();
    const tree = hostRoot === undefined ? nodeRootOf(path) : resolve(cwd, hostRoot);
    const root = tree === undefined ? undefined : new HostRoot(shown(tree), cwd);
    const folder = isFolder ? path : dirname(path);
    const isIgnored = (other: string) => {
      const parts = relative(folder, other).split(sep);
      return (
        !isFolder && other !== path && parts[0] !== 'host' && (parts.length > 3 || parts[0]?.startsWith('.') === true)
      );
    };
    const walk = { root, isIgnored, onUnreadable: () => undefined };
    const entries = [
      ...(isFolder ? [] : [{ path, name: shown(path) }]),
      ...(root ? standardFiles(root, { ...walk, isIgnored: () => false }) : []),
      ...(root?.nodePathOf(folder) === '/' && isFolder ? [] : filesUnder({ path: folder, name: shown(folder) }, walk)),
    ];
    const sources = entries.flatMap((entry) => {
      if (entry.path === path) return store.read(path, entry.name, targetOf(path, root));
      try {
        return isWorthReading(slashed(entry.path))
          ? store.read(entry.path, entry.name, targetOf(entry.path, root))
          : [];
      } catch {
        return [];
      }
    });
    const isInTree = root?.nodePathOf(folder) !== undefined;
    return {
      sources: [...new Set(sources)],
      named: new Set([slashed(path)]),
      files: filesOnDisk(entries, root, store),
      failedRenders: [],
      gaps: [],
      places: {
        node: shown(resolve(tree ?? join(folder, 'host'))),
        folder: isInTree ? '.' : shown(folder),
        isNodeTree: root !== undefined,
      },
    };
  } catch (error) {
    throw error instanceof SchedkitError
      ? error
      : new SchedkitError('unreadable', `cannot read ${into}: ${causeOf(error)}`);
  }
}
