// Controllers, as far as their manifests show them: their flags and their rights.
import type { Field } from '../documents/field.js';
import { ruleAllows } from '../rbac/matching.js';
import type { RoleRule } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';
import { authenticated, type AccessRequest } from '../rbac/request.js';
import { meantRule } from '../rbac/slips/slips.js';

const ELECTION_ON = /^--?(leader-elect|enable-leader-election|leader-election|enableLeaderElection)(=true)?$/;
export const ELECTION_VERBS = ['get', 'create', 'update'];

/** The words of some containers' commands, unless they may act as someone other than the pod's account. */
export function ownWords(containers: readonly Field[]): Field[] {
  const words = containers.flatMap((container) => [...container.get('command').items, ...container.get('args').items]);
  return words.some(({ text }) => text?.includes('kubeconfig')) ? [] : words;
}

/** The flag with which one of these containers turns leader election on as the pod's own account. */
export const electionFlag = (containers: readonly Field[]): Field | undefined =>
  ownWords(containers).find(({ text }) => ELECTION_ON.test(text ?? ''));

/** A user's rules in any namespace, as they were meant: a slip is reported where it stands. */
export const meantRulesOf = (policy: Policy, user: string): RoleRule[] =>
  policy
    .bindingsOf(authenticated(user))
    .flatMap((binding) => policy.rulesOf(binding).map((rule) => meantRule(policy, rule)));

/** Which objects a program asks for is not known, so a rule for any name may be enough. */
export const allowsSome = (rule: RoleRule, request: AccessRequest): boolean =>
  ruleAllows({ ...rule, resourceNames: [] }, request);
