import { objectsIn, type KubeObject } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import type { Source } from '../documents/source.js';

/** The input with edits that are not written yet, so that a fix can be checked in memory. */
export class Draft {
  constructor(
    /** Each edited source as it was read, with what it is now. */
    readonly edited: ReadonlyMap<Source, Source> = new Map(),
  ) {}

  current(original: Source): Source {
    return this.edited.get(original) ?? original;
  }

  /** Objects of the cluster as they would be, with any that are added beside them. */
  currentObjects(objects: readonly KubeObject[]): readonly KubeObject[] {
    if (!this.edited.size) return objects;
    return objects.flatMap((object) => {
      const edited = this.edited.get(object.field.document.source);
      return edited ? parse(edited).documents.flatMap(objectsIn) : object;
    });
  }

  /** A draft in which these sources have new texts. */
  withTexts(texts: ReadonlyMap<Source, string>): Draft {
    const originals = new Map([...this.edited].map(([original, current]) => [current, original]));
    const edited = new Map(this.edited);
    for (const [source, text] of texts) edited.set(originals.get(source) ?? source, { ...source, text });
    return new Draft(edited);
  }
}
