import { nearMissFault } from '../diagnosis/grants.js';
import { errorIf, type Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';

export const invalidRbac: Rule = {
  name: 'invalid-rbac',
  summary: 'A role or binding that the API server would refuse',
  about:
    'A refused object grants nothing. An unknown field is a warning: kubectl refuses it, while Helm and older clients drop it.',
  check: ({ policy }) =>
    policy.refused.flatMap(({ object, refusals }) =>
      refusals.map(({ at, message, remedy, lenient }) => ({
        severity: errorIf(!lenient),
        at,
        message: `${describeObject(object)} ${lenient ? 'is refused by kubectl' : 'is refused, so it grants nothing'}: ${message}`,
        remedy,
      })),
    ),
  causes: {
    refused: (cause) => ({
      ...nearMissFault(cause, 'Correct that object, and apply it again.'),
      fix: undefined,
      grant: undefined,
    }),
  },
};
