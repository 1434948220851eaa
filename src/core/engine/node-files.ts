import posix from 'path-browserify';
import { groupBy } from '../documents/objects.js';
import type { FileKind, Lookup, NodeFiles } from '../setup/files.js';
import type { Draft } from './draft.js';
import type { Files } from './session.js';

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
function filesBySuffix(files: Files): NodeFiles {
  const byName = groupBy(files.entries, ({ path }) => posix.basename(path));
  return {
    pathOf: () => undefined,
    read(nodePath, kind, near): Lookup {
      const wanted = nodePath.split('/').slice(1).reverse();
      const [best, second] = (byName.get(posix.basename(nodePath)) ?? [])
        .flatMap((entry) => files.read(entry) ?? [])
        .map((source) => {
          const parts = (source.path ?? '').split('/');
          return {
            source,
            suffix: sharedStart(wanted, parts.toReversed()),
            nearness: sharedStart(parts, (near.path ?? '').split('/')),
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

/** The node's files, as they are in a draft. */
export function nodeFilesOf(files: Files, draft: Draft): NodeFiles {
  const node = files.root ?? filesBySuffix(files);
  return {
    pathOf: (source) => node.pathOf(source),
    read(path, kind, near) {
      const lookup = node.read(path, kind, near);
      return lookup.state === 'found' ? { ...lookup, source: draft.current(lookup.source) } : lookup;
    },
  };
}
