import { join } from 'node:path';
import type { Entry, Files } from '../../core/engine/session.js';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import type { NodeFiles } from '../../core/setup/files.js';
import { writeAtomically } from '../files/atomic-write.js';
import { writesOf } from '../files/write-draft.js';
import { slashed, type FileStore } from './file-store.js';
import type { HostRoot } from './host-root.js';

function rootedFiles(root: HostRoot, store: FileStore): NodeFiles {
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
          assumes:
            gone && kind !== 'config'
              ? [
                  {
                    kind: 'node',
                    assumed: `${nodePath} was not just left out of ${root.name}`,
                    settle: 'run this on the node, with --host-root /',
                  },
                ]
              : [],
          instead: errnoOf(error) === 'EISDIR' ? 'a folder' : undefined,
          why: gone
            ? `the node has no ${nodePath} (looked under ${root.name})`
            : `${nodePath} is no file on the node: ${why}`,
          remedy: 'Put the file there, or correct the path.',
        };
      }
    },
  };
}

/** The core's port to the files that were met. */
export function filesOnDisk(entries: readonly Entry[], root: HostRoot | undefined, store: FileStore): Files {
  return {
    entries: entries.map(({ path, name }) => ({ path: slashed(path), name })),
    root: root && rootedFiles(root, store),
    write: (draft) => writeAtomically(writesOf(draft, store)),
    read({ path, name }) {
      try {
        return store.read(path, name);
      } catch (error) {
        if (error instanceof SchedkitError) throw error;
        return undefined;
      }
    },
  };
}
