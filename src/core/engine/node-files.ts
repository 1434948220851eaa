import posix from 'path-browserify';
import { groupBy } from '../documents/objects.js';
import { outermost, type Source } from '../documents/source.js';
import { isWithin, type FileKind, type Lookup, type NodeFiles } from '../setup/files.js';
import { assuming, type Assumption } from '../statement.js';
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

/**
 * Whether a file is evidently the one that `near` means by a path whose last `suffix` parts it shares: it lies beside
 * `near` or in a folder there, or it has the whole path in a tree that holds `near` too.
 */
function isEvident({ path = '' }: Source, suffix: number, isWhole: boolean, near: Source): boolean {
  const root = path.split('/').slice(0, -suffix).join('/');
  const { path: nearPath, renderer } = outermost(near);
  if (nearPath === undefined) return true;
  const folder = renderer ? nearPath : posix.dirname(nearPath);
  return [root, posix.dirname(root)].includes(folder) || ((isWhole || suffix > 1) && isWithin(root, folder));
}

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
            nearness: sharedStart(parts, (outermost(near).path ?? '').split('/')),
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
      const { source, suffix } = best;
      const guess: Assumption = {
        kind: 'file-match',
        assumed: `${source.name} is the file ${nodePath} of the node`,
        settle: 'give --host-root',
      };
      return {
        state: 'found',
        nodePath,
        source,
        assumes: isEvident(source, suffix, suffix === wanted.length, near) ? [] : [guess],
      };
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

/** The same files without those that are only guessed at. */
export function withoutGuesses(node: NodeFiles): NodeFiles {
  return {
    ...node,
    read(path, kind, near) {
      const lookup = node.read(path, kind, near);
      return assuming(lookup, 'file-match').length
        ? { state: 'unknown', nodePath: path, why: 'no file is known to be it' }
        : lookup;
    },
  };
}
