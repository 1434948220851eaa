import type { IsExplained, RaisedFault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { keyOfPlace } from '../documents/locate.js';
import { RULES } from '../rules/index.js';
import { isGap, type Gap } from '../statement.js';

/** What makes two faults the same one, also under another reading of the input or in a later run. */
export const keyOfFault = ({ rule, code, args, at }: RaisedFault): string =>
  JSON.stringify([rule.name, code, args, keyOfPlace(at)]);

export interface RuleResult {
  readonly faults: readonly RaisedFault[];
  readonly gaps: readonly Gap[];
}

const results = new WeakMap<Scope, Map<Rule, RuleResult>>();

export const supersedes = (rule: Rule, other: Rule): boolean => rule.supersedes?.includes(other) ?? false;

/** Runs one rule on one scope, once. The rules that supersede it run first, if it asks what they predict. */
export function runRule(rule: Rule, scope: Scope): RuleResult {
  const known = results.get(scope) ?? new Map<Rule, RuleResult>();
  results.set(scope, known);
  let result = known.get(rule);
  if (result) return result;

  let superseding: RaisedFault[] | undefined;
  const isExplained: IsExplained = (failure, setup) => {
    superseding ??= RULES.flatMap((other) => (supersedes(other, rule) ? runRule(other, scope).faults : []));
    return superseding.some((fault) => (!setup || !fault.setup || fault.setup === setup) && fault.predicts?.(failure));
  };
  const found = [...(rule.check?.(scope, isExplained) ?? [])];
  result = { faults: found.flatMap((each) => (isGap(each) ? [] : { ...each, rule })), gaps: found.filter(isGap) };
  known.set(rule, result);
  return result;
}
