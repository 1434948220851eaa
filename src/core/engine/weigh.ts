// The one place where an assumption changes a fault.
import type { RaisedFault } from '../diagnosis/rule.js';
import { describePlace } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { literally, placeholderIn } from '../documents/placeholders.js';
import { withAssumptions, type Assumption, type AssumptionKind, type Gap } from '../statement.js';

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
  'unread-rbac': false,
};

/** A fault about a value that is a placeholder is not known to be one. If the value only may be a placeholder, that is assumed not so. */
export function againstPlaceholders(fault: RaisedFault): RaisedFault | Gap {
  const placeholders = (fault.values ?? []).flatMap((value) => placeholderIn(value) ?? []);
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

/** Lowers an error that rests on an assumption to a warning that names it, and drops any fix that rests on one. */
export function weigh(fault: RaisedFault): RaisedFault {
  const { isProven = false } = fault;
  const unsettled = (all: readonly Assumption[]) =>
    distinct(all.filter(({ kind }) => !(isProven && SETTLED_BY_LOG[kind])));
  const assumes = unsettled(fault.assumes ?? []);
  const [ofFix] = assumes.length ? [] : (fault.fixAssumes ?? []);
  const lowered = fault.severity === 'error' && assumes.length ? 'warning' : fault.severity;
  return {
    ...fault,
    severity: isProven ? 'error' : lowered,
    assumes,
    message: withAssumptions({ message: fault.message, assumes }),
    remedy: ofFix
      ? `${fault.remedy.replace(/\.?$/, '.')} That remedy assumes that ${ofFix.assumed}; to settle it, ${ofFix.settle}.`
      : fault.remedy,
    fix: assumes.length || ofFix ? undefined : fault.fix,
  };
}
