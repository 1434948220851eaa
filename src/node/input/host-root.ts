import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';

const MAX_LINKS = 40;

/** A folder that stands for a node's `/`. No path and no link leads out of it. */
export class HostRoot {
  private readonly spellings: string[];

  constructor(
    readonly name: string,
    cwd: string,
  ) {
    try {
      if (!statSync(resolve(cwd, name)).isDirectory()) throw new Error('it is not a folder');
      this.spellings = [resolve(cwd, name), realpathSync(resolve(cwd, name))];
    } catch (error) {
      throw new SchedkitError('unreadable', `cannot use --host-root ${name}: ${causeOf(error)}`);
    }
  }

  /** Where a node path appears on this machine, links not followed. */
  appearance(nodePath: string): string {
    return join(this.spellings[0] ?? '', nodePath);
  }

  /** Follows links as the node would: `/` is the root, and `..` stops at it. Throws like `stat`. */
  resolve(nodePath: string): string {
    const pending = nodePath.split('/');
    let reached: string[] = [];
    for (let part = pending.shift(), links = 0; part !== undefined; part = pending.shift()) {
      if (part === '..') reached.pop();
      if (['', '.', '..'].includes(part)) continue;
      const path = this.appearance(join(...reached, part));
      if (!lstatSync(path).isSymbolicLink()) {
        reached.push(part);
        continue;
      }
      if (++links > MAX_LINKS) throw new Error('a loop of symbolic links');
      const target = readlinkSync(path);
      if (target.startsWith('/')) reached = [];
      pending.unshift(...target.split('/'));
    }
    return this.appearance(join(...reached));
  }

  nodePathOf(path: string | undefined): string | undefined {
    const inside = this.spellings.map((root) => relative(root, path ?? '')).find((rest) => rest.split(sep)[0] !== '..');
    return path === undefined || inside === undefined ? undefined : `/${inside.replaceAll(sep, '/')}`;
  }
}
