import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Entry } from '../../core/engine/session.js';
import type { HostRoot } from './host-root.js';

export interface Walk {
  readonly root?: HostRoot;
  /** A chart's own files are listed too. */
  readonly entersCharts?: boolean;
  readonly isIgnored: (path: string) => boolean;
  readonly onUnreadable: (entry: Entry, error: unknown) => void;
}

export const NEVER_INPUT = new Set(['.git', '.hg', '.svn', 'node_modules']);

export const folderOfEntry = ({ path, name }: Entry): Entry => ({ path: dirname(path), name: dirname(name) });

export const entryBelow = ({ path, name }: Entry, below: string): Entry => ({
  path: join(path, below),
  name: join(name, below),
});

/** Where a path's bytes are. Under a host root, a link means what it means on the node. */
export function targetOf(path: string, root: HostRoot | undefined): string {
  const nodePath = root?.nodePathOf(path);
  return root && nodePath !== undefined ? root.resolve(nodePath) : path;
}

/** Every regular file at or below a path, in order of name. A chart's own files are left to helm. */
export function filesUnder(start: Entry, { root, entersCharts, isIgnored, onUnreadable }: Walk): Entry[] {
  const files: Entry[] = [];
  const visited = new Set<string>();
  const visit = (entry: Entry, ancestors: readonly string[]) => {
    try {
      const target = targetOf(entry.path, root);
      const status = statSync(target);
      if (status.isFile()) files.push(entry);
      if (!status.isDirectory()) return;
      const real = realpathSync.native(target);
      if (ancestors.includes(real)) throw new Error('a loop of symbolic links');
      if (visited.has(real)) return;
      visited.add(real);
      const children = readdirSync(target, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      const chart = children.filter(({ name }) => name === 'Chart.yaml');
      for (const child of chart.length && !entersCharts ? chart : children) {
        const next = entryBelow(entry, child.name);
        if (NEVER_INPUT.has(child.name) || isIgnored(next.path)) continue;
        if (child.isFile()) files.push(next);
        else visit(next, [...ancestors, real]);
      }
    } catch (error) {
      onUnreadable(entry, error);
    }
  };
  visit(start, []);
  return files;
}
