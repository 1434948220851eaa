import { objectsOfFile, type KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';

/** The input with edits that are not written yet, so that a fix can be checked in memory. */
export class Draft {
  constructor(
    /** Each edited source as it was read, with what it is now. */
    readonly edited: ReadonlyMap<Source, Source> = new Map(),
    /** Each output of a tool as it was read, with what the tool makes of the edited files. */
    readonly outputs: ReadonlyMap<Source, Source> = new Map(),
  ) {}

  current(original: Source): Source {
    return this.edited.get(original) ?? this.outputs.get(original) ?? original;
  }

  /** Objects of the cluster as they would be, with any that are added beside them. */
  currentObjects(objects: readonly KubeObject[]): readonly KubeObject[] {
    if (!this.edited.size) return objects;
    return objects.flatMap((object) => {
      const edited = this.edited.get(object.field.document.source);
      return edited ? objectsOfFile(edited) : object;
    });
  }

  /** A draft in which these sources have new texts. */
  withTexts(texts: ReadonlyMap<Source, string>): Draft {
    const changed = [...texts].map(([source, text]) => [source, { ...source, text }] as const);
    return new Draft(this.extended(this.edited, changed), this.outputs);
  }

  /** A draft in which these outputs have been built again. */
  withOutputs(outputs: ReadonlyMap<Source, Source>): Draft {
    return new Draft(this.edited, this.extended(this.outputs, [...outputs]));
  }

  private extended(
    known: ReadonlyMap<Source, Source>,
    changed: readonly (readonly [Source, Source])[],
  ): Map<Source, Source> {
    const originals = new Map([...this.outputs, ...this.edited].map(([original, current]) => [current, original]));
    return new Map([...known, ...changed.map(([source, after]) => [originals.get(source) ?? source, after] as const)]);
  }
}
