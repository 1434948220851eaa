import { anyOf, denialsOf, symptom } from '../diagnosis/failure.js';
import { fixByBindings, rightsThrough } from '../diagnosis/granting-fix.js';
import { ownBindings } from '../diagnosis/rights.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { isWritten, type Edit } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { describeObject } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { unshownEscalations } from '../rbac/escalation.js';
import { subjectFor } from '../rbac/grant.js';
import { ruleAllows } from '../rbac/matching.js';
import { namesUser, type Binding } from '../rbac/objects.js';
import { ANONYMOUS, SCHEDULER_USER, type AccessRequest } from '../rbac/request.js';
import type { Workload } from '../setup/workload.js';

const VOLUME_KINDS = {
  secret: 'a Secret',
  configMap: 'a ConfigMap',
  persistentVolumeClaim: 'a claim',
  ephemeral: 'a claim',
  csi: 'a CSI driver',
  glusterfs: 'Endpoints',
  serviceAccountToken: 'a ServiceAccount token',
  clusterTrustBundle: 'a ClusterTrustBundle',
  podCertificate: 'a pod certificate',
};
const ENV_KINDS = {
  secretKeyRef: 'a Secret',
  secretRef: 'a Secret',
  configMapKeyRef: 'a ConfigMap',
  configMapRef: 'a ConfigMap',
};
const NO_ACCOUNT_NEEDED = `A plugin needs no account: the framework handle's ClientSet() and KubeConfig() carry the scheduler's own identity, so bind extra roles to the user ${SCHEDULER_USER}.`;

/** Every reference to an API object, other than the account. */
function referencesIn(spec: Field): (readonly [Field, string])[] {
  const containers = [...spec.get('containers').items, ...spec.get('initContainers').items];
  const sources = containers.flatMap((each) => [
    ...each.get('env').items.map((entry) => entry.get('valueFrom')),
    ...each.get('envFrom').items,
  ]);
  const volumes = spec.get('volumes').items.flatMap((volume) => [volume, ...volume.get('projected', 'sources').items]);
  return [
    ...spec.get('imagePullSecrets').items.map((at) => [at, 'a Secret'] as const),
    ...spec.get('resourceClaims').items.map((at) => [at, 'a ResourceClaim'] as const),
    ...sources.flatMap((source) => Object.entries(ENV_KINDS).map(([key, kind]) => [source.get(key), kind] as const)),
    ...volumes.flatMap((volume) => Object.entries(VOLUME_KINDS).map(([key, kind]) => [volume.get(key), kind] as const)),
    ...volumes.flatMap((volume) => volume.entries.map(([, source]) => [source.get('secretRef'), 'a Secret'] as const)),
  ].filter(([at]) => at.exists);
}

/** The account's bindings that can go to the scheduler's user: none with a wildcard, or a cluster-wide way to more rights. */
function rebind(
  { user: account }: Workload,
  user: string,
  { policy, runAs }: Scope,
): { binding: Binding; edit: Edit }[] {
  const shared = runAs(account).some(({ staticPod }) => !staticPod);
  return ownBindings(policy, account).flatMap((binding) => {
    const subject = binding.subjects.find((each) => each.user === account);
    const rights = rightsThrough(policy, binding);
    const isTooMuch =
      unshownEscalations(rights, []).length > 0 ||
      rights.some(({ verb, group, resource }) => [verb, group, resource].includes('*'));
    if (!subject || isTooMuch || !isWritten(binding.at) || namesUser(binding, user)) return [];
    const edit: Edit = shared
      ? { op: 'append', at: binding.at.get('subjects'), value: subjectFor(user) }
      : { op: 'set', at: subject.at, value: subjectFor(user) };
    return { binding, edit };
  });
}

function judge(workload: Workload, scope: Scope): Fault[] {
  const { spec, accountAt, account } = workload;
  const others = referencesIn(spec);
  const named = accountAt.nonEmpty !== undefined;
  const at = named ? accountAt : others[0]?.[0];
  if (!at) return [];
  const setup = scope.setups.find(({ launch }) => launch.pod?.workload === workload);
  const { name, minor } = setup?.release ?? scope.release;
  const what = listed([
    ...new Set([
      ...(named ? [`the ServiceAccount ${account} (${String(accountAt.key)})`] : []),
      ...others.map(([, kind]) => kind),
    ]),
  ]);
  const outcome =
    minor >= 34
      ? `On ${name} the kubelet refuses the file, and nothing starts.`
      : `On ${name} the API server refuses its mirror pod: the container may run, but kubectl cannot see it, and it gets ${named ? 'no token' : 'none of those objects'}. From 1.34 the kubelet refuses the file.`;
  const remedies = [
    named &&
      `Remove ${String(accountAt.key)}. ${setup ? NO_ACCOUNT_NEEDED : 'Give the pod a kubeconfig from a hostPath volume.'}`,
    others.length > 0 && 'Put the files on the node, and mount them with hostPath.',
  ];
  const user = setup?.connection.identity?.user ?? SCHEDULER_USER;
  const moved = setup && user !== ANONYMOUS && account !== 'default' ? rebind(workload, user, scope) : [];
  const fields = ['serviceAccountName', 'serviceAccount', 'automountServiceAccountToken']
    .map((key) => spec.get(key))
    .filter(({ exists }) => exists);
  const meantRules = ownBindings(scope.policy, workload.user).flatMap((binding) => scope.policy.rulesOf(binding));
  const wasMeantFor = (request: AccessRequest) => meantRules.some((rule) => ruleAllows(rule, request));
  const edits = [...fields.map((field): Edit => ({ op: 'remove', at: field })), ...moved.map(({ edit }) => edit)];
  return [
    {
      code: named ? 'account' : 'object',
      args: { pod: workload.object.name, account: named ? account : undefined },
      assumes: workload.staticPod?.assumes,
      severity: 'error',
      at,
      message: `A static pod cannot refer to API objects, and ${describeObject(workload.object)} names ${what}. ${outcome}`,
      remedy: remedies.filter(Boolean).join(' '),
      chain: others.slice(named ? 0 : 1).map(([place, kind]) => ({ at: place, text: `also names ${kind}` })),
      fix:
        named && !others.length
          ? fixByBindings(
              `Remove the account${moved.length ? `, and bind its roles to the user ${user}` : ''}.`,
              edits,
              user,
              moved.map(({ binding }) => binding),
              scope.policy,
            )
          : undefined,
      predicts: anyOf(symptom('static-pod'), moved.length > 0 && denialsOf(user, wasMeantFor)),
    },
  ];
}

export const staticPodApiReference = {
  name: 'static-pod-api-reference',
  summary: 'A static pod names a ServiceAccount, ConfigMap, Secret or claim',
  about: `The kubelet starts a static pod from a file, without the API server, so the pod can use no API object. Through 1.33 its mirror pod is refused; from 1.34 the kubelet refuses the file. ${NO_ACCOUNT_NEEDED}`,
  check(scope) {
    const generated = scope.setups.flatMap(({ launch }) => (launch.generation && launch.pod?.workload) ?? []);
    return [...scope.workloads, ...generated].flatMap((workload) => (workload.staticPod ? judge(workload, scope) : []));
  },
  signals: {
    'static-pod': ({ subject }) => ({
      message: `A static pod is refused for naming an API object: ${subject}.`,
      remedy: /account/i.test(subject)
        ? `Remove serviceAccountName. ${NO_ACCOUNT_NEEDED}`
        : 'Put the files on the node, and mount them with hostPath.',
    }),
  },
} satisfies Rule;
