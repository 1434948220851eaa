// Where in the user's files a field of kustomize's output was written.
import { maxBy } from 'es-toolkit/array';
import { isEqual } from 'es-toolkit/predicate';
import { Field, isList, isMapping } from '../documents/field.js';
import { spanOf } from '../documents/locate.js';
import { groupBy, objectsIn, type KubeObject } from '../documents/objects.js';
import { embeddedSource, type Generated, type Source, type Span } from '../documents/source.js';
import { descend, treeOf } from '../documents/syntax-tree.js';
import type { Traced } from './layer-patches.js';
import { setterOf } from './layer-setters.js';
import { isPlainText } from './layer-trace.js';

/** How much two values share. A name counts most, and a text may have been given a prefix or a suffix. */
function likeness(built: Field, written: Field): number {
  if (isMapping(built.value))
    return built.entries.reduce(
      (sum, [key, child]) => sum + (key === 'name' ? 4 : 1) * likeness(child, written.get(key)),
      0,
    );
  if (isList(built.value)) return built.items.reduce((sum, item) => sum + likeness(item, written.get(item.key)), 0);
  return built.value === written.value
    ? 2
    : Number(Boolean(written.nonEmpty && built.text?.includes(written.nonEmpty)));
}

/** Its own place wins a tie, so that of two equal items the second is the second. */
function itemFor(built: Field, list: Field): Field | undefined {
  const inPlace = list.get(built.key);
  if (isEqual(inPlace.value, built.value)) return inPlace;
  return maxBy(inPlace.exists ? [inPlace, ...list.items] : list.items, (item) => likeness(built, item));
}

/** The field that stands for a built one, or else the nearest one above it. */
export function counterpart(built: Field, root: Field): { field: Field; isExact: boolean } {
  if (!built.parent) return { field: root, isExact: true };
  const above = counterpart(built.parent, root);
  if (!above.isExact || built.value === undefined) return { ...above, isExact: false };
  const field = typeof built.key === 'number' ? itemFor(built, above.field) : above.field.get(built.key);
  return field?.value === undefined ? { ...above, isExact: false } : { field, isExact: true };
}

function writerOf(built: Field, object: Traced): Field {
  const { field, isExact } = counterpart(built, object.field);
  const isAsWritten = isExact && (built.scalar === undefined || field.scalar === built.scalar);
  const [leaf] = isAsWritten ? [] : built.leaves;
  return (leaf && setterOf(leaf, isExact ? field : undefined, object)) ?? field;
}

/**
 * The place within a text, such as a ConfigMap's, that a range of the output stands for. Quoting and folding change
 * offsets but not words. They are counted from the end, since a literal starts with its key.
 */
function rangeInText({ span, field }: Generated, text: string): [number, number] | undefined {
  const { document } = field;
  const [from = 0, to = 0] = descend(treeOf(document, document), field.path).node?.range ?? [];
  const rest = span.source.text.slice(span.start, document.start + to);
  const word = /[\w./-]+/.exec(rest);
  if (span.start <= document.start + from || !word) return undefined;
  const pieces = text.split(word[0]);
  const earlier = pieces.length - rest.split(word[0]).length + 1;
  if (earlier < 1) return undefined;
  const start = Math.max(0, pieces.slice(0, earlier).join(word[0]).length - word.index);
  return [start, start + span.end - span.start];
}

function spanOfWriter(generated: Generated, writer: Field): Span {
  const range = generated.field.text && writer.text ? rangeInText(generated, writer.text) : undefined;
  if (!isPlainText(writer))
    return spanOf(range ? { source: embeddedSource(writer), start: range[0], end: range[1] } : writer);
  const { source, start, end } = writer.document;
  return { source, start: start + (range?.[0] ?? 0), end: range ? start + range[1] : end };
}

const idOf = ({ field, names }: Traced) => `${field.get('kind').text ?? ''}/${names[0] ?? ''}`;

/** The objects of a build, as their files have them. */
export class Originals {
  private readonly byKind: Map<string | undefined, Traced[]>;
  private readonly byName: Map<string, Traced[]>;

  constructor(readonly objects: readonly Traced[]) {
    this.byKind = groupBy(objects, ({ field }) => field.get('kind').text);
    this.byName = groupBy(objects, idOf);
  }

  /** Those that have a name in the output. A generator adds a hash to it. */
  named({ kind, name, namespace = 'default' }: Pick<KubeObject, 'kind' | 'name' | 'namespace'>): readonly Traced[] {
    const named =
      this.byName.get(`${kind}/${name}`) ?? this.byName.get(`${kind}/${name.replace(/-\w{10}$/, '')}`) ?? [];
    const placed = named.filter(({ namespaces }) => namespaces[0] === namespace);
    return placed.length ? placed : named;
  }

  /** A name that is not foreseen, as a replacement makes, leaves only the likeness. */
  of(built: KubeObject): Traced | undefined {
    const named = this.named(built);
    const candidates = named.length ? named : (this.byKind.get(built.kind) ?? []);
    return candidates.length > 1 ? maxBy(candidates, (each) => likeness(built.field, each.field)) : candidates[0];
  }
}

/** `definition` is where a finding points whose object cannot be traced. */
export function locatorOf(originals: () => Originals, definition: Source): NonNullable<Source['writtenAt']> {
  return (generated) => {
    const [built] = objectsIn(generated.field.document);
    const original = built && originals().of(built);
    return original
      ? spanOfWriter(generated, writerOf(generated.field, original))
      : { source: definition, start: 0, end: 0 };
  };
}
