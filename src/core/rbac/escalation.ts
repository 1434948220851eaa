// Rights with which their holder can get more rights.
import { RBAC_GROUP } from './objects.js';
import { describeRequests, ruleResource, type AccessRequest } from './request.js';

const READS = ['get', 'list', 'watch'];
const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];
/** With these, that is their very purpose. */
export const ESCALATING_VERBS = ['escalate', 'bind', 'impersonate'];

interface Escalation {
  readonly group: string;
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly onlyClusterWide?: boolean;
}

const WAYS: readonly Escalation[] = [
  { group: RBAC_GROUP, resources: ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'], verbs: WRITES },
  { group: '', resources: ['serviceaccounts/token'], verbs: ['create'] },
  { group: '', resources: ['secrets'], verbs: [...READS, ...WRITES], onlyClusterWide: true },
  // A WebSocket is opened with get.
  { group: '', resources: ['nodes/proxy', 'pods/exec', 'pods/attach'], verbs: ['get', ...WRITES] },
  { group: '', resources: ['pods/ephemeralcontainers'], verbs: ['update', 'patch'] },
  { group: 'certificates.k8s.io', resources: ['certificatesigningrequests/approval'], verbs: ['update', 'patch'] },
  {
    group: 'admissionregistration.k8s.io',
    resources: ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'],
    verbs: WRITES,
  },
];

/** The request may have the wildcards of a rule. */
export function leadsToMoreRights(request: AccessRequest): boolean {
  if (request.path !== undefined) return false;
  const { verb, group, namespace } = request;
  const written = ruleResource(request);
  const names = (resource: string) => [resource, '*', resource.replace(/.*\//, '*/')].includes(written);
  const isWay = (way: Escalation) =>
    [way.group, '*'].includes(group) &&
    way.resources.some(names) &&
    (verb === '*' || way.verbs.includes(verb)) &&
    !(way.onlyClusterWide && namespace);
  const mayImpersonate = verb === '*' && ['users', 'groups', 'serviceaccounts'].includes(written);
  return ESCALATING_VERBS.includes(verb) || mayImpersonate || WAYS.some(isWay);
}

/** Who may list objects can read each of them already. */
const shows = (denied: AccessRequest, request: AccessRequest) =>
  denied.namespace === undefined &&
  denied.group === request.group &&
  ruleResource(denied) === ruleResource(request) &&
  (denied.verb === request.verb || (denied.verb === 'list' && READS.includes(request.verb)));

/** Those of some rights that are cluster-wide and lead to more, and that none of the denied requests shows a need for. */
export const unshownEscalations = (
  rights: readonly AccessRequest[],
  denied: readonly AccessRequest[],
): AccessRequest[] =>
  rights.filter(
    (right) => right.namespace === undefined && leadsToMoreRights(right) && !denied.some((each) => shows(each, right)),
  );

/** A sentence on those of some rights that lead to more, if there are any. */
export function callOut(rights: readonly AccessRequest[]): string[] {
  const escalating = rights.filter(leadsToMoreRights);
  return escalating.length ? [`Take care, since this leads to more rights: ${describeRequests(escalating, 10)}.`] : [];
}
