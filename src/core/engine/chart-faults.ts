// What a fault in helm's output is worth when a part of the chart was left out, or lies in an archive.
import { omissionsOf, type Omissions } from '../diagnosis/omissions.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { describePlace, fileOf, inOutermost, spanOf, type Place } from '../documents/locate.js';
import { assuming, type Gap } from '../statement.js';

/** A fault at a subject or a rule may be about any of its fields. */
const placesOf = (at: Place): Place[] =>
  at instanceof Field ? [at, ...at.items, ...at.entries.flatMap(([, child]) => [child, ...child.items])] : [at];

/** The fields that name another object, which may be among those that were left out. */
const REFERENCE = /^(subjects|roleRef|aggregationRule)\b|\b(volumes|schedulerName)\b|serviceAccount/i;

const isAboutReference = ({ rule }: RaisedFault, at: Place): boolean =>
  !rule.traits?.malformedInput && at instanceof Field && REFERENCE.test(at.path.join('.'));

function againstOmissions(fault: RaisedFault, at: Place, omissions: Omissions): RaisedFault | Gap {
  const { assumption, isMadeUp, mayLackValues } = omissions;
  const { source, start, end } = inOutermost(at).span;
  // The input does not have what this misses, and nothing in it shows that it should.
  const isOfAbsence = assuming(fault, 'cluster-objects').length > 0;
  if (isOfAbsence || isMadeUp(source.text.slice(start, end))) {
    const why = `what was left out of its ${source.renderer === 'helm' ? 'chart' : 'kustomization'} may settle it; ${assumption.settle}`;
    return { code: 'left-out', what: `${fault.rule.name} at ${describePlace(at)}`, why };
  }
  const isDoubtful = (place: Place) => {
    const written = spanOf(place);
    // A named template between the line and the values hides which of them it prints.
    const isEmpty = place instanceof Field && (place.value === null || place.value === '');
    return (
      mayLackValues(written) || (isEmpty && written.source.text.slice(written.start, written.end + 3).includes('{{'))
    );
  };
  const mayBeSettled = isAboutReference(fault, at) || placesOf(at).some(isDoubtful);
  return mayBeSettled ? { ...fault, assumes: [...(fault.assumes ?? []), assumption] } : fault;
}

export function againstChart(given: RaisedFault): RaisedFault | Gap {
  const { at, message } = given;
  const assumption = at && fileOf(at).assumption;
  const fault = assumption ? { ...given, assumes: [...(given.assumes ?? []), assumption] } : given;
  if (!at || !fileOf(at).renderer) return fault;
  const { packedFile } = spanOf(at);
  const told = packedFile ? { ...fault, message: `${message} It comes from ${packedFile}.` } : fault;
  const omissions = omissionsOf(fileOf(at));
  return omissions ? againstOmissions(told, at, omissions) : told;
}
