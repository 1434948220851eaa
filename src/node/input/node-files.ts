import { basename, join, posix, sep } from 'node:path';
import { groupBy } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import type { FileKind, Lookup, NodeFiles } from '../../core/setup/files.js';
import type { FileStore } from './file-store.js';
import type { HostRoot } from './host-root.js';
import type { Entry } from './walk.js';

export function rootedFiles(root: HostRoot, store: FileStore): NodeFiles {
  return {
    pathOf: ({ path }) => root.nodePathOf(path),
    read(nodePath, kind) {
      try {
        return {
          state: 'found',
          nodePath,
          source: store.read(root.appearance(nodePath), join(root.name, nodePath), root.resolve(nodePath)),
        };
      } catch (error) {
        if (error instanceof SchedkitError) throw error;
        const why = causeOf(error);
        if (errnoOf(error) === 'EACCES')
          return { state: 'unknown', nodePath, why: `${nodePath} cannot be read: ${why}` };
        const gone = errnoOf(error) === 'ENOENT';
        return {
          state: 'absent',
          nodePath,
          // People leave credentials out of what they check.
          doubtful: gone && kind !== 'config',
          why: gone
            ? `the node has no ${nodePath} (looked under ${root.name})`
            : `${nodePath} is no file on the node: ${why}`,
          remedy: 'Put the file there, or correct the path.',
        };
      }
    },
  };
}

const LOOKS: Record<FileKind, RegExp> = {
  config: /kubescheduler/i,
  kubeconfig: /^\W*(clusters|current-context)"?:/m,
  certificate: /BEGIN CERTIFICATE/,
  other: /(?!)/,
};

const sharedStart = (a: readonly string[], b: readonly string[]) => {
  const differs = a.findIndex((part, index) => part !== b[index]);
  return differs < 0 ? a.length : differs;
};

/** Without a root, a node's path is the input file that shares the longest end with it. */
export function filesBySuffix(entries: readonly Entry[], store: FileStore): NodeFiles {
  const byName = groupBy(entries, ({ path }) => basename(path));
  const tryRead = ({ path, name }: Entry): Source[] => {
    try {
      return [store.read(path, name)];
    } catch (error) {
      if (error instanceof SchedkitError) throw error;
      return [];
    }
  };
  return {
    pathOf: () => undefined,
    read(nodePath, kind, near): Lookup {
      const wanted = nodePath.split('/').slice(1).reverse();
      const [best, second] = (byName.get(posix.basename(nodePath)) ?? [])
        .flatMap(tryRead)
        .map((source) => {
          const parts = (source.path ?? '').split(sep);
          return {
            source,
            suffix: sharedStart(wanted, parts.toReversed()),
            nearness: sharedStart(parts, (near.path ?? '').split(sep)),
          };
        })
        .filter(
          ({ source, suffix }) =>
            (suffix === wanted.length && suffix > 1) || (source.path !== near.path && LOOKS[kind].test(source.text)),
        )
        .sort((a, b) => b.suffix - a.suffix || b.nearness - a.nearness);
      if (!best)
        return {
          state: 'unknown',
          nodePath,
          why: `${nodePath} is on the node; add it to the input, or give --host-root`,
        };
      if (second?.suffix === best.suffix && second.nearness === best.nearness) {
        return {
          state: 'unknown',
          nodePath,
          why: `both ${best.source.name} and ${second.source.name} could be ${nodePath}; give --host-root`,
        };
      }
      return { state: 'found', nodePath, source: best.source, bySuffix: best.suffix < wanted.length };
    },
  };
}
