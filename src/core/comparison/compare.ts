import { plural } from '../documents/suggest.js';
import { survey } from '../engine/survey.js';
import { SchedkitError } from '../errors.js';
import type { Comparison, NotCompared } from './comparison.js';
import { onBoth, type Both } from './pair-up.js';
import { schedulerChanges } from './schedulers.js';
import type { ComparedInput, SurveyedInput } from './side.js';
import { subjectChanges } from './subjects.js';
import { unreadOn } from './unread.js';

/** The gaps in which a scheduler may be, although no RBAC is. */
const HIDES_SCHEDULER = ['template', 'scheduler-template', 'script', 'unknown-launcher'];

const hasContent = ({ scopes }: SurveyedInput) =>
  scopes.some(({ setups, inventory }) => setups.length || inventory.objects.some(({ apiVersion }) => apiVersion));

function withheld(count: number, word: string): NotCompared[] {
  const why = 'what is missing may have moved to where it could not be read';
  return count ? [{ code: 'withheld', what: `whether ${plural(count, word)} went away`, why, side: 'new' }] : [];
}

export function compare(inputs: Both<ComparedInput>): Comparison {
  const sides = onBoth(inputs, (input) => ({ ...input, ...survey(input.session) }));
  const unread = unreadOn(sides);
  if (!hasContent(sides.old) && !hasContent(sides.new) && !unread.gaps.length)
    throw new SchedkitError(
      'nothing-recognised',
      `found no Kubernetes object and no scheduler setup in ${inputs.old.name} or in ${inputs.new.name}`,
    );

  const { subjects, withheldLosses, gaps: ofRoles } = subjectChanges(sides, unread);
  const { schedulers, gaps } = schedulerChanges(sides);
  // What the new side does not show is known to be gone only if all that has changed there could be read.
  const hidesSchedulers = unread.gaps.some(
    ({ side, code = '', mayHideGain }) => mayHideGain ?? (side === 'new' && HIDES_SCHEDULER.includes(code)),
  );
  const shown = schedulers.filter(({ status }) => !hidesSchedulers || status !== 'removed');
  return {
    schemaVersion: 1,
    ...onBoth(sides, ({ name, read }) => ({ name, read })),
    subjects,
    schedulers: shown,
    notChecked: [
      ...unread.gaps,
      ...ofRoles,
      ...gaps,
      ...withheld(withheldLosses, 'right'),
      ...withheld(schedulers.length - shown.length, 'scheduler'),
    ],
  };
}
