import type { Session } from '../engine/session.js';
import type { Surveyed } from '../engine/survey.js';
import type { Gap } from '../statement.js';

/** One of the two inputs. */
export interface ComparedInput {
  /** As the user gave it. */
  readonly name: string;
  readonly session: Session;
  /** The folder or file that the names of its sources start with, and that the other side's may not. */
  readonly root: string;
  /** The absolute path of the root. */
  readonly path: string;
  /** The texts in a chart's folder, by their paths from there. The session has left them to helm. */
  readonly chartFiles: (folder: string) => ReadonlyMap<string, string>;
  /** The texts of the values files that every chart is given. */
  readonly values: readonly string[];
  /** The text of a file, by the name that a report shows. */
  readonly textOf: (name: string) => string | undefined;
  /** Whether it has a file or a folder, given by its path from the root, that its project file leaves out. */
  readonly ignores: (path: string) => boolean;
  /** What is missing from the session, each with something that changes when its content does. */
  readonly omitted: readonly (Gap & { readonly content: string })[];
}

export interface SurveyedInput extends ComparedInput, Surveyed {}

/** A name as it would be on either side. */
export function withoutRoot(name: string, { root }: Pick<ComparedInput, 'root'>): string {
  if (name === root || name.startsWith(`${root} `)) return `.${name.slice(root.length)}`;
  return ` ${name}`.replaceAll(` ${root}/`, ' ').slice(1);
}
