// The one place where an assumption changes a fault, and where a fix is withheld.
import type { Fix, RaisedFault } from '../diagnosis/rule.js';
import { describePlace } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { hasMarkedPlaceholder, literally, placeholderIn } from '../documents/placeholders.js';
import { HIDDEN, shownArgument } from '../documents/secrets/text.js';
import { callOut, unshownEscalations } from '../rbac/escalation.js';
import { describeRequests } from '../rbac/request.js';
import { assuming, withAssumptions, type AssumptionKind, type Gap } from '../statement.js';

/** Whether a log that shows the predicted failure shows that the assumption was right, or did not matter. */
const SETTLED_BY_LOG: Record<AssumptionKind, boolean> = {
  release: true,
  'release-facts': true,
  'cluster-release': true,
  build: true,
  program: true,
  'static-pod': true,
  node: true,
  'cluster-objects': true,
  launcher: false,
  distribution: false,
  'file-match': false,
  pairing: false,
  namespace: false,
  placeholder: false,
  'test-folder': false,
  'audit-log': false,
  'unread-rbac': false,
};

/** A fault about a value that is a placeholder is not known to be one. If the value only may be a placeholder, that is assumed not so. */
export function againstPlaceholders(fault: RaisedFault): RaisedFault | Gap {
  // An assumption quotes the word that may be a placeholder, and a secret in capitals looks like one.
  const placeholders = (fault.values ?? []).flatMap(
    (value = '') =>
      placeholderIn(hasMarkedPlaceholder(value) ? value : shownArgument(value).replaceAll(HIDDEN, '')) ?? [],
  );
  const [first] = placeholders;
  if (!first) return fault;
  if (!placeholders.some(({ marked }) => marked))
    return { ...fault, assumes: [...(fault.assumes ?? []), literally(first)] };
  return {
    code: 'placeholder',
    what: fault.at ? describePlace(fault.at) : fault.rule.name,
    why: 'it holds a placeholder, whose value is not known',
  };
}

/** The fix of a fault that rests on no assumption, if its grants are shown to be needed, and what to say of it. */
function judgeFix({ fix, fixAssumes = [], severity, evidence = [] }: RaisedFault): { fix?: Fix; remarks: string[] } {
  const [assumption] = fixAssumes;
  if (assumption)
    return { remarks: [`That remedy assumes that ${assumption.assumed}; to settle it, ${assumption.settle}.`] };
  if (!fix?.grants?.length) return { fix, remarks: [] };
  if (severity !== 'error' && !evidence.length && !fix.isKnownNeed) return { remarks: callOut(fix.grants) };
  const denied = evidence.flatMap((event) => (event.kind === 'denial' ? event.request : []));
  const unshown = unshownEscalations(fix.grants, denied);
  if (!unshown.length) return { fix, remarks: callOut(fix.grants) };
  const rights = describeRequests(unshown, 5);
  return {
    remarks: [
      `That is left to you, since it gives cluster-wide what leads to more rights, and no denial shows the need: ${rights}.`,
    ],
  };
}

/** Lowers an error that rests on an assumption to a warning that names it, and drops any fix that is not safe. */
export function weigh(fault: RaisedFault): RaisedFault {
  const { isProven = false } = fault;
  const assumes = distinct((fault.assumes ?? []).filter(({ kind }) => !(isProven && SETTLED_BY_LOG[kind])));
  const { fix, remarks = [] } = assumes.length ? {} : judgeFix(fault);
  const isFarFetched =
    fault.severity === 'warning' && fault.rule.traits?.guessesIntent && assuming({ assumes }, 'pairing').length;
  const lowered = isFarFetched ? 'info' : fault.severity === 'error' && assumes.length ? 'warning' : fault.severity;
  return {
    ...fault,
    severity: isProven ? 'error' : lowered,
    assumes,
    message: withAssumptions({ message: fault.message, assumes }),
    remedy: remarks.length ? [fault.remedy.replace(/\.?$/, '.'), ...remarks].join(' ') : fault.remedy,
    fix,
  };
}
