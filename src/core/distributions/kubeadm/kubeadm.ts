import { firstRoot } from '../../documents/parse.js';
import { embeddedSource } from '../../documents/source.js';
import { minorOf, releaseIn } from '../../releases/version.js';
import { nodeView } from '../../setup/files.js';
import type { Problem } from '../../setup/launch.js';
import type { Distribution, Survey } from '../distribution.js';
import { kubeadmTarget } from './render.js';
import { formOf, launchOf, type Section } from './section.js';

function plainSections({ inventory, node }: Survey): Section[] {
  const stored = inventory
    .named('ConfigMap', 'kubeadm-config')
    .map(({ field }) => firstRoot(embeddedSource(field.get('data', 'ClusterConfiguration'))));
  const patched = ['InitConfiguration', 'JoinConfiguration'].some((kind) =>
    inventory.ofKind(kind).some(({ field }) => field.get('patches').exists),
  );
  return [
    ...inventory.ofKind('ClusterConfiguration', 'kubeadm.k8s.io').map(({ field }) => field),
    ...stored.filter(({ exists }) => exists),
  ].map((root) => {
    const [at, version] = [root.get('apiVersion'), root.get('kubernetesVersion').scalar];
    const minor = minorOf(releaseIn(version) ?? '');
    const problems: Problem[] = [];
    if (at.text?.endsWith('v1beta3') && minor >= 37) {
      problems.push({
        severity: 'error',
        at,
        message: 'kubeadm 1.37 no longer reads v1beta3.',
        remedy: 'Convert it with kubeadm config migrate, using an older kubeadm.',
      });
    }
    const files = nodeView(node, root.document.source);
    return {
      name: 'kubeadm ClusterConfiguration',
      distribution: 'kubeadm',
      scheduler: root.get('scheduler'),
      version,
      form: formOf(root),
      node: files,
      patched,
      problems,
    };
  });
}

/** kubeadm's ClusterConfiguration: alone, and as stored in a cluster. */
export const kubeadm: Distribution = {
  locations: ['/etc/kubernetes/kubeadm-config.yaml'],
  recognise: (survey) => plainSections(survey).map(launchOf),
  targets: { kubeadm: kubeadmTarget },
};
