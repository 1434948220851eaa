// Why a right leads to more rights. See "Role Based Access Control Good Practices" in Kubernetes' documentation.
import { RBAC_GROUP } from '../rbac/objects.js';
import { coversRight, type SingleRight } from './rights.js';

interface WayToMore {
  /** A clause that follows "It can". */
  readonly why: string;
  readonly verbs: string;
  /** By API group. */
  readonly resources: Readonly<Record<string, string>>;
  /** The API server asks for it outside any namespace. */
  readonly onlyClusterWide?: true;
}

const WRITES = 'create update patch';
const WORKLOADS = { apps: 'deployments daemonsets statefulsets replicasets', batch: 'jobs cronjobs' };
const RUNS_PODS = 'run a pod as any service account of the namespace, with any of its Secrets';
const ADMISSION = 'admissionregistration.k8s.io';
const CERTIFICATES = 'certificates.k8s.io';

const WAYS: readonly WayToMore[] = [
  {
    why: 'write rights that it lacks into a role',
    verbs: 'escalate',
    resources: { [RBAC_GROUP]: 'roles clusterroles' },
  },
  { why: 'bind a role whose rights it lacks', verbs: 'bind', resources: { [RBAC_GROUP]: 'roles clusterroles' } },
  { why: 'act as a service account', verbs: 'impersonate', resources: { '': 'serviceaccounts' } },
  {
    why: 'act as another user or group',
    verbs: 'impersonate',
    resources: { '': 'users groups' },
    onlyClusterWide: true,
  },
  { why: 'read Secrets, and use the credentials in them', verbs: 'get list watch', resources: { '': 'secrets' } },
  { why: "have a service account's token written into a Secret", verbs: WRITES, resources: { '': 'secrets' } },
  { why: 'get a token of a service account', verbs: 'create', resources: { '': 'serviceaccounts/token' } },
  { why: RUNS_PODS, verbs: 'create', resources: { '': 'pods' } },
  { why: RUNS_PODS, verbs: WRITES, resources: { '': 'replicationcontrollers', ...WORKLOADS } },
  { why: "change a pod's image, and so act as its account", verbs: 'update patch', resources: { '': 'pods' } },
  // A WebSocket is opened with get.
  { why: 'run commands in a pod, as its account', verbs: 'create get', resources: { '': 'pods/exec pods/attach' } },
  { why: 'add a container to a running pod', verbs: 'update patch', resources: { '': 'pods/ephemeralcontainers' } },
  {
    why: 'run commands in every pod of a node, through the kubelet',
    verbs: 'get create',
    resources: { '': 'nodes/proxy' },
    onlyClusterWide: true,
  },
  {
    why: "mount a node's files, through a hostPath volume",
    verbs: 'create',
    resources: { '': 'persistentvolumes' },
    onlyClusterWide: true,
  },
  {
    why: 'approve requests for client certificates',
    verbs: 'update patch',
    resources: { [CERTIFICATES]: 'certificatesigningrequests/approval' },
    onlyClusterWide: true,
  },
  {
    why: 'approve or sign certificates for a signer',
    verbs: 'approve sign',
    resources: { [CERTIFICATES]: 'signers' },
    onlyClusterWide: true,
  },
  {
    why: 'read or change the objects that others write, through admission',
    verbs: WRITES,
    resources: {
      [ADMISSION]:
        'mutatingwebhookconfigurations validatingwebhookconfigurations mutatingadmissionpolicies mutatingadmissionpolicybindings',
    },
    onlyClusterWide: true,
  },
  {
    why: "lift a namespace's Pod Security level, by its labels",
    verbs: 'update patch',
    resources: { '': 'namespaces' },
  },
  { why: 'pass its rights on to others', verbs: WRITES, resources: { [RBAC_GROUP]: 'roles rolebindings' } },
  {
    why: 'pass its rights on to others',
    verbs: WRITES,
    resources: { [RBAC_GROUP]: 'clusterroles clusterrolebindings' },
    onlyClusterWide: true,
  },
];

let steps: readonly (SingleRight & WayToMore)[] | undefined;

const stepsOf = (way: WayToMore) =>
  Object.entries(way.resources).flatMap(([group, resources]) =>
    resources.split(' ').flatMap((resource) => way.verbs.split(' ').map((verb) => ({ ...way, verb, group, resource }))),
  );

/** The ways that some rights open, and that were not open before. */
export function waysToMore(
  rights: readonly SingleRight[],
  namespace: string | undefined,
  wasHeld: (right: SingleRight) => boolean,
): string[] {
  const opens = (step: SingleRight) => (right: SingleRight) =>
    coversRight(right, right.name === undefined ? step : { ...step, name: right.name }) &&
    !wasHeld({ ...step, name: right.name });
  steps ??= WAYS.flatMap(stepsOf);
  const open = steps.filter((step) => !(step.onlyClusterWide && namespace !== undefined) && rights.some(opens(step)));
  return [...new Set(open.map(({ why }) => why))];
}
