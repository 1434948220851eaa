// Applies fixes in rounds, since one fix may reveal the next fault. Each round is judged again in memory before it counts.
import { widensAccess, type Fix, type RaisedFault } from '../diagnosis/rule.js';
import { applyEdits, canPropose, editedDocument, isInFile, type Edit } from '../documents/edit.js';
import { sourceOf } from '../documents/locate.js';
import { withText } from '../documents/source.js';
import { unifiedDiff } from '../report/diff.js';
import { commandsFor, type KubectlTarget } from '../report/kubectl.js';
import type { Change, Report } from '../report/report.js';
import { rebuilt } from './built-fixes.js';
import { Draft } from './draft.js';
import type { Judgement } from './judge.js';
import type { Files } from './session.js';

export interface FixOptions {
  /** Apply every fix that has one safe answer. Standard input and charts get a diff only. */
  readonly fix?: boolean;
  /** Report what the fixes would change. */
  readonly diff?: boolean;
  /** Give each finding's fix as replacements too, from which SARIF takes its fixes. */
  readonly replacements?: boolean;
}

/** Judges a draft. `fixed` are the faults whose fixes led to it. */
export type Judge = (draft: Draft, fixed: readonly RaisedFault[]) => Judgement;

/** The files after some fixes. */
interface FixState {
  readonly draft: Draft;
  readonly judgement: Judgement;
  readonly fixed: readonly RaisedFault[];
}

const editsOf = ({ fix }: RaisedFault) => fix?.edits ?? [];

/** An edit moves what follows it, so a fault is known from one round to the next by its file, and not by its place. */
const identityOf = ({ rule, code, args, at }: RaisedFault) =>
  JSON.stringify([rule.name, code, args, at && sourceOf(at).name]);

function documentsOf(fault: RaisedFault): string[] {
  return editsOf(fault)
    .map(({ at }) => editedDocument(at))
    .map(({ source, start }) => `${source.name} ${start}`);
}

/** Up to `size` faults whose fixes can be made together, because no two edit the same document. */
function nextBatch(faults: readonly RaisedFault[], size: number): RaisedFault[] {
  const batch: RaisedFault[] = [];
  const edited = new Set<string>();
  for (const fault of faults) {
    const documents = documentsOf(fault);
    if (batch.length >= size || documents.some((document) => edited.has(document))) continue;
    batch.push(fault);
    for (const document of documents) edited.add(document);
  }
  return batch;
}

/** The state after a batch of fixes, if each of their faults is then gone and no input has become malformed. */
async function tryBatch(state: FixState, batch: readonly RaisedFault[], judge: Judge): Promise<FixState | undefined> {
  const texts = applyEdits(batch.flatMap(editsOf));
  if (!texts) return undefined;
  const sources = new Set(state.judgement.scopes.flatMap((scope) => scope.sources.filter(({ build }) => build)));
  const expected = batch.flatMap(({ fix }) => fix?.expected ?? []);
  const draft = await rebuilt(state.draft.withTexts(texts), [...texts.keys()], sources, expected);
  if (!draft) return undefined;
  const fixed = [...state.fixed, ...batch];
  const judgement = judge(draft, fixed);

  const change = (isCounted: (fault: RaisedFault) => boolean | undefined) =>
    judgement.faults.filter(isCounted).length - state.judgement.faults.filter(isCounted).length;
  const targets = new Set(batch.map(identityOf));
  const areGone = change((fault) => targets.has(identityOf(fault))) <= -batch.length;
  const isDamaged = change(({ rule }) => rule.traits?.malformedInput) > 0;
  return areGone && !isDamaged ? { draft, judgement, fixed } : undefined;
}

/** Makes every fix whose edits are all allowed. A batch that fails is halved, until the fix at fault is found and given up. */
async function applyFixes(start: FixState, judge: Judge, isAllowed: (edit: Edit) => boolean): Promise<FixState> {
  const givenUp = new Set<string>();
  const isOpen = (fault: RaisedFault) =>
    fault.fix !== undefined && editsOf(fault).every(isAllowed) && !givenUp.has(identityOf(fault));
  let state = start;
  let size = Infinity;
  for (;;) {
    const batch = nextBatch(state.judgement.faults.filter(isOpen), size);
    const [first, second] = batch;
    if (!first) return state;
    const next = await tryBatch(state, batch, judge);
    if (!next && second) {
      size = Math.ceil(batch.length / 2);
      continue;
    }
    if (next) state = next;
    else givenUp.add(identityOf(first));
    size *= 2;
  }
}

/** Those of a judgement's fixes that `--fix` would write, and not give up. */
export async function writableFixes(judgement: Judgement, draft: Draft, judge: Judge): Promise<Set<Fix>> {
  const { fixed } = await applyFixes({ draft, judgement, fixed: [] }, judge, isInFile);
  const made = new Set(fixed.map(identityOf));
  return new Set(judgement.faults.flatMap((fault) => (fault.fix && made.has(identityOf(fault)) ? fault.fix : [])));
}

function changesBetween(from: Draft, to: Draft, written: boolean, live?: KubectlTarget): Change[] {
  return [...to.edited].flatMap(([original, after]) => {
    const before = withText(from.current(original));
    if (before.text === after.text) return [];
    const apply = original.manifest && commandsFor(before, after, live);
    return { file: original.name, diff: unifiedDiff(before, after), written, ...(apply && { apply }) };
  });
}

/** The judgement of the files as they are when this returns, and what was or would be changed. */
export async function withFixes(
  files: Files,
  judge: Judge,
  { fix, diff, live }: FixOptions & { readonly live?: KubectlTarget },
): Promise<Pick<FixState, 'judgement' | 'draft'> & Pick<Report, 'fixes' | 'changes'>> {
  const draft = new Draft();
  const start = { draft, judgement: judge(draft, []), fixed: [] };
  if (!fix && !diff) return { judgement: start.judgement, draft };

  // Files come first, since an output that has been edited cannot be built again.
  const inFiles = await applyFixes(start, judge, isInFile);
  const written = fix ? inFiles : start;
  files.write(written.draft);
  const proposed = await applyFixes(inFiles, judge, canPropose);
  return {
    judgement: written.judgement,
    draft: written.draft,
    fixes: proposed.fixed.map((fault, index) => ({
      rule: fault.rule.name,
      summary: fault.fix?.summary ?? '',
      widensAccess: widensAccess(fault.fix),
      applied: index < written.fixed.length,
    })),
    changes: [
      ...changesBetween(draft, written.draft, true),
      ...changesBetween(new Draft(written.draft.edited, proposed.draft.outputs), proposed.draft, false, live),
    ],
  };
}
