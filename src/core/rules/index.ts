import type { Rule } from '../diagnosis/rule.js';
import { clusterDnsFromHost } from './cluster-dns-from-host.js';
import { clusterScopedResourceInRole } from './cluster-scoped-resource-in-role.js';
import { configIneffective } from './config-ineffective.js';
import { configInvalid } from './config-invalid.js';
import { configUnused } from './config-unused.js';
import { configVersion } from './config-version.js';
import { connectionFailed } from './connection-failed.js';
import { containerCannotStart } from './container-cannot-start.js';
import { controllerLease } from './controller-lease.js';
import { controllerPermission } from './controller-permission.js';
import { extenderNeedsItself } from './extender-needs-itself.js';
import { extenderResources } from './extender-resources.js';
import { extenderUnreachable } from './extender-unreachable.js';
import { featureGate } from './feature-gate.js';
import { fileNotFound } from './file-not-found.js';
import { flagIgnored } from './flag-ignored.js';
import { flagInvalid } from './flag-invalid.js';
import { flagOverridesConfig } from './flag-overrides-config.js';
import { forgottenServiceAccount } from './forgotten-service-account.js';
import { handEditLost } from './hand-edit-lost.js';
import { invalidIgnore } from './invalid-ignore.js';
import { invalidRbac } from './invalid-rbac.js';
import { invalidYaml } from './invalid-yaml.js';
import { kubeconfigFlagIgnored } from './kubeconfig-flag-ignored.js';
import { kubeconfigInvalid } from './kubeconfig-invalid.js';
import { kubeconfigMissing } from './kubeconfig-missing.js';
import { kubeconfigPath } from './kubeconfig-path.js';
import { launcherSetting } from './launcher-setting.js';
import { leaseTiming } from './lease-timing.js';
import { leastRole } from './least-role.js';
import { malformedObject } from './malformed-object.js';
import { metricsDenied } from './metrics-denied.js';
import { metricsUnreachable } from './metrics-unreachable.js';
import { missingPermission } from './missing-permission.js';
import { misspeltSubject } from './misspelt-subject.js';
import { notInKustomization } from './not-in-kustomization.js';
import { ownerReferenceRefused } from './owner-reference-refused.js';
import { pluginCrd } from './plugin-crd.js';
import { pluginLoadSource } from './plugin-load-source.js';
import { podHeldBack } from './pod-held-back.js';
import { podNotCreated } from './pod-not-created.js';
import { podNotStarted } from './pod-not-started.js';
import { podUnschedulable } from './pod-unschedulable.js';
import { policyNotApplied } from './policy-not-applied.js';
import { portClash } from './port-clash.js';
import { privilegeEscalation } from './privilege-escalation.js';
import { probeMismatch } from './probe-mismatch.js';
import { processExited } from './process-exited.js';
import { proofFailed } from './proof-failed.js';
import { renderFailed } from './render-failed.js';
import { replicasWithoutElection } from './replicas-without-election.js';
import { roleNotAggregated } from './role-not-aggregated.js';
import { roleNotFound } from './role-not-found.js';
import { schedulerNotWorking } from './scheduler-not-working.js';
import { serviceAccountNotFound } from './service-account-not-found.js';
import { sharedLease } from './shared-lease.js';
import { startupDenials } from './startup-denials.js';
import { staticPodApiReference } from './static-pod-api-reference.js';
import { staticPodDuplicate } from './static-pod-duplicate.js';
import { subjectNamespace } from './subject-namespace.js';
import { tokenNotMounted } from './token-not-mounted.js';
import { ungrantedRequest } from './ungranted-request.js';
import { unknownPlugin } from './unknown-plugin.js';
import { unknownResource } from './unknown-resource.js';
import { unknownVerb } from './unknown-verb.js';
import { unmatchedResourceName } from './unmatched-resource-name.js';
import { unmatchedUrl } from './unmatched-url.js';
import { unservedSchedulerName } from './unserved-scheduler-name.js';
import { unusedPermission } from './unused-permission.js';
import { versionSkew } from './version-skew.js';
import { wrongApiGroup } from './wrong-api-group.js';
import { wrongIdentity } from './wrong-identity.js';

/** In the order of the docs. The order decides nothing: see `supersedes`. */
export const RULES: readonly Rule[] = [
  invalidYaml,
  malformedObject,
  invalidRbac,
  renderFailed,
  notInKustomization,
  staticPodApiReference,
  staticPodDuplicate,
  containerCannotStart,
  kubeconfigFlagIgnored,
  kubeconfigMissing,
  kubeconfigPath,
  kubeconfigInvalid,
  fileNotFound,
  configInvalid,
  configVersion,
  unknownPlugin,
  configUnused,
  configIneffective,
  flagInvalid,
  flagIgnored,
  flagOverridesConfig,
  featureGate,
  launcherSetting,
  handEditLost,
  forgottenServiceAccount,
  serviceAccountNotFound,
  tokenNotMounted,
  subjectNamespace,
  misspeltSubject,
  roleNotFound,
  roleNotAggregated,
  clusterScopedResourceInRole,
  missingPermission,
  wrongApiGroup,
  unknownResource,
  unknownVerb,
  unmatchedResourceName,
  unmatchedUrl,
  controllerLease,
  controllerPermission,
  sharedLease,
  leaseTiming,
  replicasWithoutElection,
  probeMismatch,
  portClash,
  clusterDnsFromHost,
  extenderUnreachable,
  extenderNeedsItself,
  extenderResources,
  pluginCrd,
  pluginLoadSource,
  metricsUnreachable,
  metricsDenied,
  versionSkew,
  unservedSchedulerName,
  schedulerNotWorking,
  podHeldBack,
  podNotCreated,
  podUnschedulable,
  podNotStarted,
  wrongIdentity,
  startupDenials,
  policyNotApplied,
  privilegeEscalation,
  ownerReferenceRefused,
  connectionFailed,
  processExited,
  leastRole,
  unusedPermission,
  ungrantedRequest,
  proofFailed,
  invalidIgnore(() => RULE_NAMES),
];

export const RULE_NAMES: readonly string[] = RULES.map(({ name }) => name);
