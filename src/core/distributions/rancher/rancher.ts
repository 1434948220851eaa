import posix from 'path-browserify';
import { NothingToTuneError } from '../../errors.js';
import type { Argument } from '../../setup/argv.js';
import { hostMount, imageView, isWithin, mountedView, nodeView, type FileView, type Mount } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { kubeconfigFlags, overDefaults } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { quoted, yamlFile, type Target } from '../plan.js';
import { serversIn, type Product, type ServerSettings } from './settings.js';

const TITLES = { k3s: 'k3s', rke2: 'RKE2' };
const defaultDataDir = (product: Product) => `/var/lib/rancher/${product}`;
const kubeconfigUnder = (dataDir: string) => posix.join(dataDir, 'server/cred/scheduler.kubeconfig');

/** `name=value`, with or without dashes; a bare name means true, and `+=` or `-=` keeps the default too. */
function asFlag(argument: Argument): Argument {
  const [, name = '', value = 'true'] = /^-*([^=]*?)[+-]?(?:=(.*))?$/s.exec(argument.text) ?? [];
  return { ...argument, text: `--${name}=${value}` };
}

function dataDirOf(server: ServerSettings): string {
  const user = server.unit?.settings.get('User') ?? 'root';
  const home = server.unit?.environment.get('HOME') ?? `/home/${user}`;
  const fallback =
    server.product === 'k3s' && !['root', '0'].includes(user) ? `${home}/.rancher/k3s` : defaultDataDir(server.product);
  return server.last('data-dir')?.text ?? server.unit?.environment.get('K3S_DATA_DIR') ?? fallback;
}

/** RKE2 runs a pod, and mounts each file that a flag names, the certificates of its kubeconfig, and the extra mounts. */
function rke2Mounts(server: ServerSettings, args: readonly Argument[], dataDir: string, node: FileView): Mount[] {
  const named = new Set(args.flatMap(({ text }) => /^--[^=]+=(\/.*)$/s.exec(text)?.[1] ?? []));
  const extra = server.list('kube-scheduler-extra-mount').map(({ text, at }) => {
    const [hostPath = '', path = ''] = text.split(':');
    return hostMount(path, hostPath, undefined, at, node);
  });
  const files = [...named].filter((path) => !extra.some((mount) => isWithin(mount.path, path)));
  return [
    ...[...files, posix.join(dataDir, 'server/tls')].map((path) => hostMount(path, path, undefined, undefined, node)),
    ...extra,
  ];
}

function recognise(server: ServerSettings, survey: Survey): Launch[] {
  if (server.isSet('disable-scheduler')) return [];
  const { product, source } = server;
  const given = server.list('kube-scheduler-arg').map(asFlag);
  const at = given[0]?.at ?? { source, start: 0, end: 0 };
  const problems: Problem[] = [...server.problems];
  const base = server.unit && (server.unit.settings.get('WorkingDirectory') ?? '/');
  const written = dataDirOf(server);
  const dataDir = posix.resolve('/', base ?? '/', written);
  if (!written.startsWith('/') && base === undefined) {
    const message = `The data directory ${written} is relative, so it resolves against wherever the server starts.`;
    problems.push({
      severity: 'warning',
      at: server.last('data-dir')?.at ?? at,
      message,
      remedy: 'Use an absolute path.',
    });
  }
  const sqlite =
    product === 'k3s' && !['cluster-init', 'server', 'datastore-endpoint'].some((name) => server.isSet(name));
  const defaults = {
    ...kubeconfigFlags(kubeconfigUnder(dataDir)),
    'bind-address': '127.0.0.1',
    'secure-port': String(DEFAULT_PORT),
    profiling: 'false',
    ...(sqlite ? { 'leader-elect': 'false' } : {}),
  };
  const args = overDefaults(defaults, given, at);
  const node = nodeView(survey.node, source);
  const mounts = product === 'rke2' ? rke2Mounts(server, args, dataDir, node) : undefined;
  const stock = !server.isSet('kube-scheduler-image');
  const launch: Launch = {
    name: `${TITLES[product]} server`,
    distribution: product,
    title: TITLES[product],
    at,
    args,
    build: stock ? 'stock' : 'unknown',
    files: mounts
      ? mountedView(
          mounts,
          imageView(stock, [], 'RKE2 mounts only files that a flag names: add it to kube-scheduler-extra-mount.'),
        )
      : node,
    ownKubeconfig: kubeconfigUnder(dataDir),
    primary: true,
    onControlPlaneHost: true,
    problems,
  };
  return [launch];
}

function target(product: Product): Target {
  return {
    summary: `The config under the data directory, and a drop-in that appends ${TITLES[product]}'s argument`,
    takes: ['dataDir', 'grants'],
    render(plan) {
      const dataDir = plan.dataDir(defaultDataDir(product));
      if (!plan.tuned) throw new NothingToTuneError();
      const path = posix.join(dataDir, 'server/kube-scheduler.yaml');
      plan.useKubeconfig(kubeconfigUnder(dataDir));
      if (product === 'k3s' && plan.config.get('leaderElection', 'leaderElect').value === true) {
        plan.notes.push(
          'With SQLite, k3s passes --leader-elect=false, which beats the file: the election runs only with etcd or an external database.',
        );
      }
      if (product === 'k3s' && path.includes(','))
        plan.notes.push('k3s may split its argument at the comma in this path.');
      const dropIn = {
        'data-dir': dataDir === defaultDataDir(product) ? undefined : dataDir,
        'kube-scheduler-arg+': [`config=${path}`],
      };
      const argument = `--kube-scheduler-arg=config=${path}`;
      return plan.withUserRbac({
        files: [plan.configFile(path), yamlFile(`/etc/rancher/${product}/config.yaml.d/90-scheduler.yaml`, dropIn)],
        args: [argument],
        steps: [
          'Copy the files under host/ to the same paths on every server.',
          `Or leave out the drop-in, and start the server with ${quoted(argument)}`,
          `Restart each server, also after a change to the config alone: systemctl restart ${product === 'k3s' ? 'k3s' : 'rke2-server'}`,
        ],
      });
    },
  };
}

/** k3s and RKE2, which share their settings. */
export const rancher: Distribution = {
  locations: ['k3s', 'rke2'].flatMap((product) => [
    `/etc/rancher/${product}/config.yaml`,
    `/etc/rancher/${product}/config.yaml.d`,
    `/var/lib/rancher/${product}/agent/pod-manifests`,
    `/var/lib/rancher/${product}/server/manifests`,
  ]),
  recognise: (survey) => serversIn(survey).flatMap((server) => recognise(server, survey)),
  targets: { k3s: target('k3s'), rke2: target('rke2') },
};
