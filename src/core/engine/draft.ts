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

  /** A draft in which these sources have new texts. */
  withTexts(texts: ReadonlyMap<Source, string>): Draft {
    const originals = new Map([...this.edited].map(([original, current]) => [current, original]));
    const edited = new Map(this.edited);
    for (const [source, text] of texts) edited.set(originals.get(source) ?? source, { ...source, text });
    return new Draft(edited);
  }
}
