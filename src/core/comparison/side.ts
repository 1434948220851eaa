import type { Session } from '../engine/session.js';
import type { Surveyed } from '../engine/survey.js';
import type { FailedRender } from '../diagnosis/scope.js';
import type { Gap } from '../statement.js';

/** One of the two inputs. */
export interface ComparedInput {
  /** As the user gave it. */
  readonly name: string;
  readonly session: Session;
  /** The folder or file that the names of its sources start with, and that the other side's may not. */
  readonly root: string;
  /** All that a chart or a kustomization is made of, by which one that cannot be rendered is seen to be unchanged. */
  readonly contentOf: (render: FailedRender) => string;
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
