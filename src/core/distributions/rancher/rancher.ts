import { firstRoot } from '../../documents/parse.js';
import type { Launch } from '../../setup/launch.js';
import type { Assumption } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { installationsIn, installedServer, type Installation } from './config-files.js';
import { otherProduct, productOf, productOfPath, PRODUCTS, TITLES } from './product.js';
import { serverTarget } from './render.js';
import { isRke2Pod } from './rke2-pod.js';
import { configFlagOf, dataDirIn, runsScheduler, serverLaunch } from './server.js';

/** The kubeconfig that a launch's config names. */
function namedKubeconfig(launch: Launch): string | undefined {
  const path = configFlagOf(launch);
  const config = path?.startsWith('/') ? launch.files(path, 'config') : undefined;
  return config?.state === 'found' ? firstRoot(config.source).get('clientConnection', 'kubeconfig').text : undefined;
}

function recognise(installed: Installation, survey: Survey): Launch[] {
  const { settings } = installed;
  const known = installed.product ?? productOf(settings);
  const named = namedKubeconfig(serverLaunch(installedServer(installed, known ?? 'k3s', survey)));
  const product = known ?? productOfPath(named) ?? 'k3s';
  const server = installedServer(installed, product, survey);
  if (!runsScheduler(server)) return [];
  const alternatives: NonNullable<Launch['alternatives']>[number][] = [];
  if (!known) {
    const other = otherProduct(product);
    const unless: Assumption = {
      kind: 'distribution',
      assumed: `${settings.source.name} is for ${TITLES[product]}, and not for ${TITLES[other]}`,
      settle: `give --host-root, with the file at /etc/rancher/${product}/config.yaml`,
    };
    alternatives.push({ unless, launch: serverLaunch(installedServer(installed, other, survey)) });
  }
  // The data directory may be on a command line that the input does not show.
  const dataDir = dataDirIn(named);
  if (dataDir && server.mayHaveFlags && !settings.last('data-dir') && !productOfPath(named)) {
    const unless: Assumption = {
      kind: 'distribution',
      assumed: `the server is not started with --data-dir ${dataDir}`,
      settle: 'add its systemd unit to the input, or give --host-root',
    };
    alternatives.push({ unless, launch: serverLaunch({ ...server, dataDir }) });
  }
  return [{ ...serverLaunch(server), alternatives }];
}

/** k3s and RKE2, which share their settings. */
export const rancher: Distribution = {
  locations: PRODUCTS.flatMap((product) => [
    `/etc/rancher/${product}/config.yaml`,
    `/etc/rancher/${product}/config.yaml.d`,
    `/var/lib/rancher/${product}/agent/pod-manifests`,
    `/var/lib/rancher/${product}/server/manifests`,
  ]),
  files: /\/rancher\/(k3s|rke2)\/config\.yaml(\.d\/[^/]+\.ya?ml)?$/i,
  marker:
    /(^|[{,\s])["']?(kube[\w-]+-arg|data-dir|tls-san|cluster-init|datastore-endpoint|write-kubeconfig-mode)\+?["']?\s*:/,
  kubeconfigs: /\/server\/cred\/scheduler\.kubeconfig$/,
  rootOnly: /\/server\/cred\/\w+\.kubeconfig$|^\/etc\/rancher\/(k3s|rke2)\/\1\.yaml$/,
  creates: /^\/var\/lib\/rancher\/(k3s|rke2)\/server\/(tls|cred)\//,
  kubeletFolders: /\/agent\/pod-manifests$/,
  isStaticPod: isRke2Pod,
  stockImages: /(^|\/)rancher\/hardened-kubernetes$/,
  recognise: (survey) => installationsIn(survey).flatMap((installed) => recognise(installed, survey)),
  targets: { k3s: serverTarget('k3s'), rke2: serverTarget('rke2') },
};
