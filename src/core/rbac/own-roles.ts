import { commentsBelow } from '../documents/comments.js';
import { isPatchable, isWritten, type Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { isJson } from '../documents/json-values.js';
import { freeName } from '../documents/names.js';
import { selects } from '../documents/selector.js';
import { selectorsOf } from './aggregation.js';
import { AUTHENTICATION_READER, grantName, roleAndBinding, type PolicyRule } from './grant.js';
import type { Binding, Role } from './objects.js';
import type { Policy } from './policy.js';

/** Whether a role's rules are gathered from others, or into one. A label may also be for a role that is not in sight. */
function isAggregated(policy: Policy, role: Role): boolean {
  const labels = role.at.get('metadata', 'labels');
  if (selectorsOf(role).length || labels.entries.some(([key]) => key.includes('aggregate'))) return true;
  return role.kind === 'ClusterRole' && policy.selectors.some((selector) => selects(selector, labels));
}

/** The places in which one user can be given rights without anyone else getting them. */
export class OwnRoles {
  readonly bindings: readonly Binding[];
  /** What new objects may stand beside, the best first. */
  private readonly anchors: readonly Field[];
  /** The input is edited if it has a place for the user, and else the cluster. */
  private readonly canEdit: (at: Field) => boolean;

  constructor(
    private readonly policy: Policy,
    private readonly user: string,
    beside?: Field,
  ) {
    this.bindings = policy.bindingsOf({ user, groups: [] });
    const places = [...this.bindings.map(({ at }) => at).reverse(), ...(beside ? [beside] : [])];
    const isInInput = places.some(isWritten);
    this.anchors = places.filter((at) => (isInInput ? isWritten(at) : at.document.source.manifest));
    this.canEdit = isInInput || this.rolesIn(this.bindings).some(({ at }) => isWritten(at)) ? isWritten : isPatchable;
  }

  private rolesIn(bindings: readonly Binding[]): Role[] {
    return bindings.flatMap((binding) => this.policy.roleOf(binding) ?? []);
  }

  /** Whether a role can be edited, and reaches this user alone, in this scope alone. */
  isPrivate(role: Role, namespace: string | undefined): boolean {
    const isMine = (binding: Binding) =>
      binding.namespace === namespace && binding.subjects.every(({ user }) => user === this.user);
    return (
      this.canEdit(role.at) &&
      !role.name.startsWith('system:') &&
      !isAggregated(this.policy, role) &&
      this.policy.bindingsTo(role).every(isMine)
    );
  }

  privateIn(namespace: string | undefined): Role[] {
    return this.rolesIn(this.bindings).filter((role) => this.isPrivate(role, namespace));
  }

  /** Adds rules to the user's own role of a scope, or to a new one. `origin` is where their comments come from. */
  add(namespace: string | undefined, rules: readonly PolicyRule[], origin?: Field): Edit[] | undefined {
    const hasComments = commentsBelow(rules).length > 0;
    const fits = ({ document }: Field) => !hasComments || !isJson(document.source.text.slice(document.start));
    const role = this.privateIn(namespace).find(({ at }) => fits(at));
    if (role) return rules.map((value) => ({ op: 'append', at: role.at.get('rules'), value }));
    return this.addObjects(this.anchors.find(fits) ?? origin, '', namespace, rules);
  }

  bindReader(): Edit[] | undefined {
    return this.addObjects(this.anchors[0], '-authentication', 'kube-system', AUTHENTICATION_READER);
  }

  private addObjects(
    at: Field | undefined,
    suffix: string,
    namespace: string | undefined,
    role: readonly PolicyRule[] | string,
  ): Edit[] | undefined {
    const objects = roleAndBinding(this.user, this.freeName(suffix, namespace), namespace, role);
    return at && [{ op: 'add-objects', at, objects }];
  }

  /** A name that no object has, and that no binding of someone else is waiting for. */
  private freeName(suffix: string, namespace: string | undefined): string {
    const { inventory } = this.policy;
    const isTaken = (name: string) =>
      this.policy.dangling.some(({ roleName }) => roleName === name) ||
      ['Role', 'RoleBinding'].some((kind) =>
        inventory
          .named(namespace === undefined ? `Cluster${kind}` : kind, name)
          .some((object) => namespace === undefined || (object.namespace ?? namespace) === namespace),
      );
    return freeName(grantName(this.user) + suffix, isTaken);
  }
}
