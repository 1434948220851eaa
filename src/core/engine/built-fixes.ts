// A fix of kustomize's output is made in its files, and is checked by building them again.
import type { Fix, RaisedFault } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { fileOf, keyOfPlace } from '../documents/locate.js';
import { addTo, groupBy } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import type { Source } from '../documents/source.js';
import type { Draft } from './draft.js';

const isAsBuilt = ({ build, text }: Source) => build?.text === text;

function carriedFix(fault: RaisedFault): { fault: RaisedFault; output: Source; fix: Fix }[] {
  const { fix } = fault;
  const [output, other] = new Set(fix?.edits.map(({ at }) => fileOf(at)));
  if (!fix || !output || other || !isAsBuilt(output)) return [];
  const carried = output.build?.carry(fix.edits);
  return carried ? [{ fault, output, fix: { ...fix, ...carried } }] : [];
}

/** Moves each fix into the files behind its build, if every build that has those files wants the very same edits. */
export function withFixesInFiles(faults: readonly RaisedFault[], sources: readonly Source[]): readonly RaisedFault[] {
  const same = groupBy(faults.flatMap(carriedFix), ({ fix }) =>
    JSON.stringify(fix.edits.map((edit) => ({ ...edit, at: keyOfPlace(edit.at) }))),
  );
  if (!same.size) return faults;
  const byFile = new Map<string | undefined, Source[]>();
  for (const source of sources) for (const path of source.build?.files.keys() ?? []) addTo(byFile, path, source);
  const fixes = new Map<RaisedFault, Fix>();
  for (const group of same.values()) {
    const paths = group[0]?.fix.edits.map(({ at }) => fileOf(at).path) ?? [];
    const users = new Set(paths.flatMap((path) => byFile.get(path) ?? []));
    if (new Set(group.map(({ output }) => output)).size === users.size)
      for (const { fault, fix } of group) fixes.set(fault, fix);
  }
  return faults.map((fault) => (fixes.has(fault) ? { ...fault, fix: fixes.get(fault) } : fault));
}

/** kustomize keeps the order of the objects. */
function isIn(output: Source | undefined, { document, path, value }: Field): boolean {
  const index = parse(document.source).documents.findIndex(({ start }) => start === document.start);
  const after = output && parse(output).documents[index];
  return after !== undefined && Field.root(after).get(...path).value === value;
}

/** The draft with each output built again that has one of the `edited` files. Nothing, if one is not as expected. */
export async function rebuilt(
  draft: Draft,
  edited: readonly Source[],
  sources: Iterable<Source>,
  expected: readonly Field[],
): Promise<Draft | undefined> {
  const outputs = new Map<Source, Source>();
  for (const source of sources) {
    if (!isAsBuilt(source) || !edited.some(({ path }) => source.build?.files.has(path))) continue;
    const output = await source.build?.again((file) => draft.current(file));
    if (!output) return undefined;
    outputs.set(source, { ...source, text: output.text, writtenAt: output.writtenAt, build: output.build });
  }
  return expected.every((field) => isIn(outputs.get(field.document.source), field))
    ? draft.withOutputs(outputs)
    : undefined;
}
