// Checks the files as `render --into` leaves them, before they are written.
import type { RaisedFault } from '../diagnosis/rule.js';
import { fileOf } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import { isWithin, type NodeFiles } from '../setup/files.js';
import type { Draft } from './draft.js';
import { conclude, examine } from './judge.js';
import type { Entry, Session } from './session.js';

function withFiles(session: Session, added: readonly Source[]): Session {
  const { files, sources } = session.input;
  const addedAt = (path: string | undefined) => added.find((source) => source.path === path);
  const { root: before } = files;
  const root: NodeFiles | undefined = before && {
    ...before,
    read(nodePath, kind, near) {
      const source = added.find((each) => before.pathOf(each) === nodePath);
      return source ? { state: 'found', source, nodePath } : before.read(nodePath, kind, near);
    },
  };
  const entries = [
    ...files.entries.filter(({ path }) => !addedAt(path)),
    ...added.map(({ path = '', name }) => ({ path, name })),
  ];
  const input = {
    ...session.input,
    sources: [...sources.filter(({ path }) => !addedAt(path)), ...added],
    files: { ...files, root, entries, read: (entry: Entry) => addedAt(entry.path) ?? files.read(entry) },
  };
  return { ...session, input };
}

/** The errors of the changed files and of those under `path`, and the warnings that the change brings or that may undo it. */
export function faultsAfter(session: Session, path: string, draft: Draft, added: readonly Source[]): RaisedFault[] {
  const keyOf = ({ rule, code, args }: RaisedFault) => JSON.stringify([rule.name, code, args]);
  const known = new Set(examine(session).faults.map(keyOf));
  const touched = new Set([...draft.edited.keys(), ...added].map((source) => source.path));
  const after = withFiles(session, added);
  return conclude(after, examine(after, { draft })).faults.filter((fault) => {
    const { path: file = '' } = fault.at ? fileOf(fault.at) : {};
    const isOwn = fault.setup !== undefined && (touched.has(file) || isWithin(path, file));
    return fault.severity === 'error'
      ? isOwn
      : fault.severity === 'warning' && (fault.rule.traits?.strikesAtUpgrade ?? !known.has(keyOf(fault)));
  });
}
