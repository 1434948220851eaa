import type { Launch } from '../../setup/launch.js';
import type { Distribution, Survey } from '../distribution.js';
import { nodesIn, type KubesprayNode } from './inventory.js';
import { launchOf } from './launch.js';
import { kubesprayTarget } from './render.js';

/** A pod does not show which groups its node is in, so it is taken for the common one, of which it may be a variant. */
function launchesOf({ name, variables, special, isEvident }: KubesprayNode, survey: Survey): Launch[] {
  const variants = special.map((each) => ({
    ...launchOf(each.name, each.variables, survey, false),
    generation: undefined,
  }));
  if (!isEvident) return variants;
  const common = launchOf(name, variables, survey, true);
  const generation =
    common.generation && variants.length ? { ...common.generation, isPartial: true } : common.generation;
  return [{ ...common, generation }, ...variants];
}

export const kubespray: Distribution = {
  recognise: (survey) => nodesIn(survey).flatMap((node) => launchesOf(node, survey)),
  targets: { kubespray: kubesprayTarget },
  // Ansible also reads files without an extension there.
  files: /\/group_vars\/(k8s[_-]cluster|kube[_-](control_plane|master))(\/[\w-]+)?$/,
  marker:
    /^ *"?(kube_(version|network_plugin|feature_gates|profiling|config_dir|scheduler_\w+)|kubeadm_patches|tls_(min_version|cipher_suites))"?:/m,
};
