// What `diff` returns.
import type { Coverage, Location } from '../report/report.js';
import type { NotChecked } from '../statement.js';

export type SideName = 'old' | 'new';

/** Rights to one resource, to one URL, or to a role that is not in the input. A `*` means what it means in a rule. */
export interface RightsEntry {
  /** Empty for an `unknownRole`. */
  readonly verbs: readonly string[];
  readonly apiGroup?: string;
  /** With its subresource, as in `pods/exec`. */
  readonly resource?: string;
  readonly resourceName?: string;
  readonly nonResourceURL?: string;
  /** Such as `ClusterRole monitoring`. */
  readonly unknownRole?: string;
  /** Absent for the whole cluster. */
  readonly namespace?: string;
}

/** The line that makes a difference. That of a gain is on the new side, and that of a loss on the old one. */
export interface ChangeCause extends Location {
  readonly kind: 'rule' | 'binding' | 'subject' | 'role-ref' | 'label' | 'selector' | 'account';
}

export interface RightsChange extends RightsEntry {
  /** What the subject holds of it on both sides, as when a wildcard takes the place of a list. */
  readonly except?: readonly RightsEntry[];
  /** There are more exceptions than `except` lists. */
  readonly hasMoreExceptions?: true;
  /** For a gain: how it leads to more rights. Each is a clause that follows "It can". */
  readonly escalation?: readonly string[];
  /** Something that was not read on the other side may give the same right. It is listed under `notChecked`. */
  readonly isUnconfirmed?: true;
  readonly cause: ChangeCause;
  /** The lines that make the same change in other overlays. */
  readonly otherCauses?: readonly ChangeCause[];
  /** The overlays, or other files that are alternatives to one another, that it comes from. */
  readonly variants?: readonly string[];
  /** Absent where the subject is a role. */
  readonly binding?: string;
  /** The bound role, and the one that has the rule written in it if that is another. */
  readonly role: string;
  readonly aggregatedFrom?: string;
}

export interface ComparedSubject {
  /**
   * `ServiceAccount`, `User` or `Group`; the kind of a workload that runs as another account; or `ClusterRole` for
   * whoever is bound to admin, edit or view. In an input without bindings, each `Role` and `ClusterRole` is one.
   */
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface SubjectChange {
  readonly subject: ComparedSubject;
  readonly renamedFrom?: ComparedSubject;
  /** For a workload: the users that it runs as. */
  readonly runsAs?: Readonly<Record<SideName, string>>;
  /** For a group: the input's service accounts that are in it, as `namespace/name`. */
  readonly members?: readonly string[];
  readonly gained: readonly RightsChange[];
  readonly lost: readonly RightsChange[];
}

/** A value is absent on the side that does not have it. */
export interface SettingChange {
  readonly topic: 'identity' | 'release' | 'config';
  /** An item of a list stands by its name where it has one, as in `profiles[batch].pluginConfig[NodeResourcesFit]`. */
  readonly path: string;
  readonly old?: unknown;
  readonly new?: unknown;
  /** Absent where only a default has changed. */
  readonly at?: Location & { readonly side: SideName };
}

export interface SchedulerChange extends Location {
  readonly name: string;
  /** The location of one that is removed is on the old side. */
  readonly status: 'added' | 'removed' | 'changed';
  readonly changes: readonly SettingChange[];
}

export interface NotCompared extends NotChecked {
  readonly side: SideName | 'both';
  /** It may hold RBAC, and is new or has changed. */
  readonly mayHideGain?: true;
  /** It may have held RBAC, and is gone or can now be read. */
  readonly mayHideLoss?: true;
}

export interface Comparison {
  readonly schemaVersion: 1;
  readonly old: { readonly name: string; readonly read: Coverage };
  readonly new: { readonly name: string; readonly read: Coverage };
  readonly subjects: readonly SubjectChange[];
  readonly schedulers: readonly SchedulerChange[];
  readonly notChecked: readonly NotCompared[];
}
