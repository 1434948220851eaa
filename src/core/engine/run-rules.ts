import type { IsExplained, RaisedFault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { keyOfPlace } from '../documents/locate.js';
import { cached } from '../documents/objects.js';
import { RULES } from '../rules/index.js';
import type { Workload } from '../setup/workload.js';
import { isGap, type Gap } from '../statement.js';

/** What makes two faults the same one, also under another reading of the input or in a later run. */
export const keyOfFault = ({ rule, code, args, at }: RaisedFault): string =>
  JSON.stringify([rule.name, code, args, keyOfPlace(at)]);

export const keyOfEdits = ({ fix }: RaisedFault): string =>
  toJson(fix?.edits.map(({ at, ...change }) => [keyOfPlace(at), change]) ?? []);

export interface RuleResult {
  readonly faults: readonly RaisedFault[];
  readonly gaps: readonly Gap[];
}

/** A scope that may list only some of its workloads, since other scopes check the rest. */
export interface CheckedScope extends Scope {
  readonly others?: {
    /** The rules that go through the workloads. Every other rule is shown all of them. */
    readonly walkers: ReadonlySet<Rule>;
    readonly allWorkloads: () => readonly Workload[];
  };
}

const wideScopes = new WeakMap<Scope, Scope>();

function shownTo(rule: Rule, scope: CheckedScope): Scope {
  const { others } = scope;
  if (!others || others.walkers.has(rule)) return scope;
  return cached(wideScopes, scope, () => ({
    ...scope,
    get workloads() {
      return others.allWorkloads();
    },
  }));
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
  const found = [...(rule.check?.(shownTo(rule, scope), isExplained) ?? [])];
  result = { faults: found.flatMap((each) => (isGap(each) ? [] : { ...each, rule })), gaps: found.filter(isGap) };
  known.set(rule, result);
  return result;
}
