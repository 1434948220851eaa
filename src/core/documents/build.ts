import type { Edit } from './edit.js';
import type { Field } from './field.js';
import type { Source } from './source.js';

/** Edits of a tool's output, as they are to be made in the files from which it was built. */
export interface CarriedEdits {
  readonly edits: readonly Edit[];
  /** Fields of the output, with the values that they must have when it is built again. */
  readonly expected: readonly Field[];
}

/** The way from a tool's output back to its files. */
export interface Rebuildable {
  /** What the tool printed. A source with another text has been changed since, and cannot be built again. */
  readonly text: string;
  /** The files that went into it, by their paths. */
  readonly files: ReadonlyMap<string | undefined, Source>;
  /** Nothing, unless each field comes unchanged from one place in one plain file. */
  readonly carry: (edits: readonly Edit[]) => CarriedEdits | undefined;
  /** Runs the tool on the files as `current` gives them, and changes none. Nothing, if it fails. */
  readonly again: (current: (file: Source) => Source) => Promise<Source | undefined>;
}
