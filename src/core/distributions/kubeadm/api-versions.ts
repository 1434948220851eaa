// Which releases of kubeadm read each version of its config.
import type { Field } from '../../documents/field.js';
import type { ReleaseRange } from '../../releases/history.js';
import { own } from '../../releases/release.js';
import { minorOf, NEWEST_RELEASE } from '../../releases/version.js';
import type { Problem } from '../../setup/launch.js';
import type { Assumption } from '../../statement.js';
import { problemAt } from './section-problems.js';

export const KUBEADM_GROUP = 'kubeadm.k8s.io';

const READ_BY: Record<string, ReleaseRange> = {
  v1alpha3: { since: 12, goneBy: 15 },
  v1beta1: { since: 13, goneBy: 22 },
  v1beta2: { since: 15, goneBy: 27 },
  v1beta3: { since: 22, goneBy: 37 },
  // The two releases before know it as experimental, and refuse it.
  v1beta4: { since: 31 },
};

const versionOf = (root: Field): string => root.get('apiVersion').text?.replace(`${KUBEADM_GROUP}/`, '') ?? '';

export const releasesReading = (root: Field): ReleaseRange | undefined => own(READ_BY, versionOf(root));

export const apiVersionFor = (minor: number): string => `${KUBEADM_GROUP}/${minor < 31 ? 'v1beta3' : 'v1beta4'}`;

/** kubeadm also sets up the release before its own. */
const SAME_RELEASE: Assumption = {
  kind: 'release',
  assumed: 'kubeadm is of the same release as the cluster, and not of the next',
  settle: 'run kubeadm config validate',
};

export function judgeApiVersion(root: Field, release: string): Problem[] {
  const [at, version, minor] = [root.get('apiVersion'), versionOf(root), minorOf(release)];
  const problem = (code: string, message: string, remedy: string, assumes: Assumption[] = []) => [
    problemAt(at, code, message, remedy, { args: { version }, assumes }),
  ];
  const range = releasesReading(root);
  if (!range) {
    const isKnowable = version !== '' && minor <= minorOf(NEWEST_RELEASE);
    const remedy = `Write ${apiVersionFor(minor)}.`;
    return isKnowable ? problem('version-unknown', `kubeadm has no API version ${version}.`, remedy) : [];
  }
  const { since, goneBy = Infinity } = range;
  if (minor >= goneBy) {
    const remedy = 'Convert it with kubeadm config migrate, using an older kubeadm.';
    return problem('version-removed', `From 1.${goneBy} on, kubeadm no longer reads ${version}.`, remedy);
  }
  if (minor >= since) return [];
  const remedy = 'Use the API version before it, in which extraArgs is a map, or a newer release.';
  const assumes = minor === since - 1 ? [SAME_RELEASE] : [];
  return problem('version-too-new', `kubeadm reads ${version} only from 1.${since} on.`, remedy, assumes);
}
