import type { RaisedFault } from '../diagnosis/rule.js';
import { applyEdits, editedDocument, isInFile, type Edit } from '../documents/edit.js';
import { sourceOf } from '../documents/locate.js';
import { isWritten } from '../rbac/repair.js';
import { unifiedDiff } from '../report/diff.js';
import type { Report } from '../report/report.js';
import { Draft } from './draft.js';
import type { Judgement } from './judge.js';
import type { Files } from './session.js';

export interface FixOptions {
  /** Apply every fix that has one safe answer. Standard input and generated input get a diff only. */
  readonly fix?: boolean;
  /** Report what the fixes would change. */
  readonly diff?: boolean;
}

/** Judges the files in some state. `mended` are the findings whose fixes led to it. */
export type Judge = (store: Draft, mended: readonly RaisedFault[]) => Judgement;

interface State {
  readonly store: Draft;
  readonly judgement: Judgement;
  readonly mended: readonly RaisedFault[];
}

/** A finding of one of these that was not there before means that an edit has broken something. */
const DAMAGE = ['invalid-yaml', 'malformed-object', 'invalid-rbac', 'config-invalid', 'flag-invalid'];

const keyOf = ({ rule, at, message }: RaisedFault) => `${rule.name} ${at ? sourceOf(at).name : ''} ${message}`;
const editsOf = ({ fix }: RaisedFault) => fix?.edits ?? [];

/** The state after some fixes, if a new check finds each of their faults gone and nothing broken. */
function tryFixes(state: State, batch: readonly RaisedFault[], judge: Judge): State | undefined {
  const texts = applyEdits(batch.flatMap(editsOf));
  if (!texts) return undefined;
  const [store, mended] = [state.store.withTexts(texts), [...state.mended, ...batch]];
  const judgement = judge(store, mended);
  const count = (findings: readonly RaisedFault[], wanted: (finding: RaisedFault) => boolean) =>
    findings.filter(wanted).length;
  const keys = new Set(batch.map(keyOf));
  const [targeted, damaged] = [
    (finding: RaisedFault) => keys.has(keyOf(finding)),
    ({ rule }: RaisedFault) => DAMAGE.includes(rule.name),
  ];
  const [before, after] = [state.judgement.findings, judgement.findings];
  const sound =
    count(after, targeted) <= count(before, targeted) - batch.length && count(after, damaged) <= count(before, damaged);
  return sound ? { store, judgement, mended } : undefined;
}

/** Fixes in rounds, since one fix may show the next fault. In a round, no document is edited twice. */
function mend(start: State, judge: Judge, allowed: (edit: Edit) => boolean): State {
  const tried = new Set<string>();
  let state = start;
  for (let size = Infinity; ;) {
    const touched = new Set<string>();
    const batch = state.judgement.findings
      .filter((finding) => {
        const documents = editsOf(finding)
          .map(({ at }) => editedDocument(at))
          .map(({ source, start: offset }) => `${source.name} ${offset}`);
        if (
          !finding.fix ||
          tried.has(keyOf(finding)) ||
          !editsOf(finding).every(allowed) ||
          documents.some((each) => touched.has(each))
        )
          return false;
        for (const each of documents) touched.add(each);
        return true;
      })
      .slice(0, size);
    if (!batch[0]) return state;
    const next = tryFixes(state, batch, judge);
    if (!next && batch.length === 1) tried.add(keyOf(batch[0]));
    size = next || batch.length === 1 ? size * 2 : Math.ceil(batch.length / 2);
    state = next ?? state;
  }
}

/** The judgement of the files as they are when this returns, and what was or would be changed. */
export function withFixes(
  files: Files,
  judge: Judge,
  { fix, diff }: FixOptions,
): { judgement: Judgement } & Pick<Report, 'fixes' | 'changes'> {
  const store = new Draft();
  const start = { store, judgement: judge(store, []), mended: [] };
  if (!fix && !diff) return { judgement: start.judgement };
  const onDisk = fix ? mend(start, judge, isInFile) : start;
  files.write(onDisk.store);
  const proposed = mend(onDisk, judge, ({ at }) => isWritten(at));
  const changesFrom = (from: Draft, to: Draft, written: boolean) =>
    [...to.edited].flatMap(([original, { text }]) => {
      const before = from.current(original).text;
      return before === text ? [] : { file: original.name, diff: unifiedDiff(original.name, before, text), written };
    });
  return {
    judgement: onDisk.judgement,
    fixes: proposed.mended.map(({ rule, fix: made }, index) => ({
      rule: rule.name,
      summary: made?.summary ?? '',
      widensAccess: made?.widens ?? false,
      applied: index < onDisk.mended.length,
    })),
    changes: [...changesFrom(store, onDisk.store, true), ...changesFrom(onDisk.store, proposed.store, false)],
  };
}
