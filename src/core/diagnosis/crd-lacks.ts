// What a controller lacks for the CRDs that one file, chart or kustomization installs together with it.
import type { Field } from '../documents/field.js';
import { fileOf } from '../documents/locate.js';
import { addTo, groupBy } from '../documents/objects.js';
import { verbMatches } from '../rbac/matching.js';
import { isBuiltIn, type Role, type RoleRule } from '../rbac/objects.js';
import { ruleResource, type AccessRequest } from '../rbac/request.js';
import type { KnownResource } from '../rbac/resources.js';
import { meantRule } from '../rbac/slips/slips.js';
import type { Workload } from '../setup/workload.js';
import { electionFlag } from './controllers.js';
import type { Scope } from './scope.js';

export interface CrdLack {
  readonly code: 'crd-unreachable' | 'crd-not-watched' | 'status-not-written' | 'status-not-served';
  readonly resource: KnownResource;
  /** The `spec` of its definition. */
  readonly spec: Field;
  /** How many CRDs ship with the workload. */
  readonly shipped: number;
  readonly workload: Workload;
  /** No rule that names their group allows these to any account of the input. */
  readonly requests: readonly AccessRequest[];
  /** The rule that shows the need. */
  readonly rule?: RoleRule;
}

/** A rule, with an account of the input that holds it, if one does. */
interface HeldRule {
  readonly rule: RoleRule;
  readonly user?: string;
}

/** The rules of the input by the group and the resource that they name. */
function holdingsOf({ policy, inventory, runAs }: Scope): Map<string, HeldRule[]> {
  const holdings = new Map<string, HeldRule[]>();
  const add = (written: RoleRule, user?: string) => {
    const rule = meantRule(policy, written);
    for (const group of rule.apiGroups)
      for (const resource of rule.resources) addTo(holdings, `${group} ${resource}`, { rule, user });
  };
  const held = new Set<Role>();
  for (const binding of policy.bindings) {
    // An operator may start a workload of its own under an account that it ships.
    const users = (isBuiltIn(binding) ? [] : binding.subjects).flatMap(({ kind, name, namespace = '', user = name }) =>
      kind !== 'ServiceAccount' || runAs(user).length || inventory.find(kind, namespace, name) ? user : [],
    );
    for (const rule of users.length ? policy.rulesOf(binding) : []) {
      held.add(rule.role);
      if (!isBuiltIn(rule)) for (const user of users) add(rule, user);
    }
  }
  for (const role of policy.roles.values())
    if (!held.has(role) && !isBuiltIn(role)) for (const rule of role.rules) add(rule);
  return holdings;
}

const WRITES = ['update', 'patch'];
const WATCHES = ['list', 'watch'];

/** A wildcard does not show what a role is for. */
const isExplicit = ({ rule }: HeldRule) => ![...rule.verbs, ...rule.resources].some((word) => word.includes('*'));

function lacksFor(
  crd: Pick<CrdLack, 'resource' | 'spec' | 'shipped'>,
  controllers: readonly Workload[],
  holdings: ReadonlyMap<string, HeldRule[]>,
): CrdLack[] {
  const { spec } = crd;
  const { group, name } = crd.resource;
  const on = (verbs: readonly string[], subresource?: string): AccessRequest[] =>
    verbs.map((verb) => ({ verb, group, resource: name, subresource }));
  const allowing = (requests: readonly AccessRequest[]) =>
    requests.flatMap((request) =>
      [ruleResource(request), '*', `*/${request.subresource ?? ''}`]
        .flatMap((written) => holdings.get(`${group} ${written}`) ?? [])
        .filter(({ rule }) => verbMatches(rule, request)),
    );
  const held = (requests: readonly AccessRequest[]) => allowing(requests).filter(({ user }) => user);
  const [status, finalizers] = [on(WRITES, 'status'), on(['update'], 'finalizers')];
  const reconciling = [...status, ...finalizers];

  if (!held([...on(['get', 'create', ...WATCHES, ...WRITES]), ...reconciling]).length) {
    const [workload, other] = controllers;
    const rule = allowing(reconciling).find(isExplicit)?.rule;
    return workload && !other ? [{ ...crd, code: 'crd-unreachable', workload, requests: on(WATCHES), rule }] : [];
  }
  const shownBy = (shown: AccessRequest[], code: CrdLack['code'], requests: AccessRequest[]): CrdLack[] => {
    const holders = held(shown).filter(isExplicit);
    const workload = controllers.find(({ user }) => holders.some((each) => each.user === user));
    const rule = holders.find(({ user }) => user === workload?.user)?.rule;
    return workload ? [{ ...crd, code, workload, requests, rule }] : [];
  };
  const unwatched = on(WATCHES).filter((request) => !held([request]).length);
  const versions = spec.get('versions').items;
  const servesStatus = [spec, ...versions].some((each) => each.get('subresources', 'status').exists);
  const hasStatus = versions.some(
    (each) => each.get('schema', 'openAPIV3Schema', 'properties', 'status', 'properties').entries.length,
  );
  return [
    ...(unwatched.length ? shownBy(reconciling, 'crd-not-watched', unwatched) : []),
    ...(servesStatus && hasStatus && !held(status).length ? shownBy(finalizers, 'status-not-written', status) : []),
    ...(hasStatus && !servesStatus ? shownBy(status, 'status-not-served', []) : []),
  ];
}

export function crdLacks(scope: Scope): CrdLack[] {
  const defined = scope.policy.resources.all.flatMap((resource) => {
    const spec = resource.definedAt?.parent;
    return spec && fileOf(spec).origin !== 'cluster' ? { resource, spec } : [];
  });
  const controllers = defined.length
    ? scope.workloads.filter(({ spec }) => electionFlag(spec.get('containers').items))
    : [];
  const bySource = groupBy(controllers, ({ spec }) => fileOf(spec));
  let holdings: Map<string, HeldRule[]> | undefined;
  return [...groupBy(defined, ({ spec }) => fileOf(spec))].flatMap(([source, crds]) => {
    const beside = bySource.get(source);
    if (!beside) return [];
    return crds.flatMap((crd) => lacksFor({ ...crd, shipped: crds.length }, beside, (holdings ??= holdingsOf(scope))));
  });
}
