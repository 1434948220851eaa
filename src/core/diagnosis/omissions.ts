import type { Source, Span } from '../documents/source.js';
import type { Assumption } from '../statement.js';
import type { FailedRender } from './scope.js';

/** What the output of a chart lacks: its dependencies, or templates that could not be rendered. */
export interface Omissions {
  /** That what was left out does not bear on a fault. */
  readonly assumption: Assumption;
  /** Whether a line of the output holds a stand-in, which says nothing of the chart. */
  readonly isMadeUp: (line: string) => boolean;
  /** Whether what a place in a template prints may depend on values that are absent. */
  readonly mayLackValues: (written: Span) => boolean;
  /** Why helm refuses the chart as a whole, if it does, with the templates that fail. */
  readonly failure?: FailedRender & { readonly templates: readonly string[] };
}

export interface PartialOutput extends Source {
  readonly omissions?: Omissions;
}

export const omissionsOf = (source: PartialOutput): Omissions | undefined => source.omissions;
