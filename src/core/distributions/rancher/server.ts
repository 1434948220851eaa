// The scheduler of a k3s or RKE2 server, whichever launcher gives the server its settings.
import posix from 'path-browserify';
import type { Place } from '../../documents/locate.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import type { Source } from '../../documents/source.js';
import { FIRST_DESCRIBED } from '../../releases/history.js';
import type { Argument } from '../../setup/argv.js';
import { withCreatedFiles, type FileView } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { kubeconfigFlags, nameOfArgument, ownArguments } from '../arguments.js';
import type { Insertion } from '../plan.js';
import { TITLES, type Product } from './product.js';
import { rke2Pod } from './rke2-pod.js';
import { SCHEDULER_ARG, type ServerSettings } from './settings.js';
import { serverWiring, type AddSetting } from './wiring.js';

const KUBECONFIG = 'server/cred/scheduler.kubeconfig';
export const kubeconfigUnder = (dataDir: string): string => posix.join(dataDir, KUBECONFIG);
/** The data directory that a scheduler's kubeconfig lies in, if it lies in one. */
export const dataDirIn = (path = ''): string | undefined =>
  path.startsWith('/') && path.endsWith(`/${KUBECONFIG}`) ? path.slice(0, -KUBECONFIG.length - 1) : undefined;
export const defaultDataDir = (product: Product): string => `/var/lib/rancher/${product}`;
/** The credentials that a server creates under its data directory. */
const CREATED = /^(server\/(tls\/.*\.(crt|key)|cred\/[\w-]+\.kubeconfig)|agent\/[\w-]+\.(crt|key|kubeconfig))$/;

/** A server as one launcher describes it. */
export interface Server {
  readonly product: Product;
  readonly settings: ServerSettings;
  /** What the launcher adds to the launch, or says better. */
  readonly described: Pick<Launch, 'name' | 'distribution' | 'at' | 'release' | 'problems' | 'gaps'>;
  /** The files of its node, without those that it creates. */
  readonly node: FileView;
  /** The data directory, if no setting names one. */
  readonly dataDir?: string;
  readonly workingDirectory?: string;
  /** The launcher starts it with etcd. */
  readonly hasEtcd?: boolean;
  /** Settings that are not in the input may reach it too. */
  readonly isPartial?: boolean;
  /** It has a command line that the input does not show. */
  readonly mayHaveFlags?: boolean;
  /** The files that describe it, where they are more than one document. */
  readonly sources?: readonly Source[];
  readonly add: AddSetting;
  /** The folder for a drop-in, where `add` finds no file to change. */
  readonly dropIns?: string;
  /** Brings a new config to a path of the node. */
  readonly deliver: (path: string, text: string) => Omit<Insertion, 'steps'> & { readonly step?: string };
  /** Where a new config goes, if not into the data directory. */
  readonly configPath?: string;
  /** A sentence on how a change takes effect. */
  readonly restart: string;
}

const writtenDataDir = ({ settings, dataDir, product }: Server) =>
  settings.last('data-dir')?.text ?? dataDir ?? defaultDataDir(product);

const isRelative = (server: Server) => !writtenDataDir(server).startsWith('/') && server.workingDirectory === undefined;

export const knowsDataDir = (server: Server): boolean => !isRelative(server) && !hasPlaceholder(writtenDataDir(server));

export const dataDirOf = (server: Server): string =>
  posix.resolve('/', server.workingDirectory ?? '/', writtenDataDir(server));

/**
 * As k3s's GetArgs: an item is `name=value` or a bare name, which means true, with two dashes or none. It replaces a
 * default, but `name+=` goes after that and `name-=` before. No item is split at its commas.
 */
export function schedulerArguments(
  defaults: Record<string, string>,
  items: readonly Argument[],
  at: Place,
): Argument[] {
  let args = ownArguments(defaults, at);
  const seen = new Set<string>();
  for (const item of items) {
    const [, name = '', sign, value = 'true'] = /^(?:--)?([^=]*?)([+-]?)(?:=(.*))?$/s.exec(item.text) ?? [];
    const flag = { ...item, text: `--${name}=${value}` };
    if (!sign && !seen.has(name)) args = args.filter((each) => nameOfArgument(each) !== name);
    args = sign === '-' ? [flag, ...args] : [...args, flag];
    seen.add(name);
  }
  return args;
}

export function usesSqlite({ product, settings, hasEtcd }: Server): boolean {
  if (product !== 'k3s' || hasEtcd || settings.isSet('cluster-init') || settings.isSet('server')) return false;
  return /^(sqlite:|$)/.test(settings.last('datastore-endpoint')?.text ?? '');
}

function defaultsOf(server: Server): Record<string, string> {
  const { settings, product } = server;
  const logging = ['v', 'vmodule'].flatMap((name) => {
    const text = settings.last(name)?.text;
    return text && text !== '0' ? [[name, text] as const] : [];
  });
  return {
    ...(product === 'rke2' ? { 'permit-port-sharing': 'true' } : {}),
    ...kubeconfigFlags(kubeconfigUnder(dataDirOf(server))),
    'bind-address': /^[^,]*:/.test(settings.list('service-cidr')[0]?.text ?? '') ? '::1' : '127.0.0.1',
    'secure-port': String(DEFAULT_PORT),
    profiling: 'false',
    ...(usesSqlite(server) ? { 'leader-elect': 'false' } : {}),
    ...Object.fromEntries(logging),
  };
}

function relativeDataDir(server: Server): Problem[] {
  const path = writtenDataDir(server);
  if (!isRelative(server)) return [];
  return [
    {
      code: 'relative-data-dir',
      args: { path },
      values: [path],
      severity: 'warning',
      at: server.settings.last('data-dir')?.at ?? server.described.at,
      message: `The data directory ${path} is relative, so it resolves against wherever the server starts.`,
      remedy: 'Use an absolute path.',
    },
  ];
}

export function serverLaunch(server: Server): Launch {
  const { product, settings, described } = server;
  const items = settings.list(SCHEDULER_ARG);
  const at = items.find(({ byDistribution }) => !byDistribution)?.at ?? described.at;
  const dataDir = dataDirOf(server);
  const args = schedulerArguments(defaultsOf(server), items, at);
  const isCreated = (path: string) =>
    path === `/etc/rancher/${product}/${product}.yaml` || CREATED.test(posix.relative(dataDir, path));
  const node = withCreatedFiles(server.node, TITLES[product], isCreated);
  const pod = product === 'rke2' ? rke2Pod(settings, args, dataDir, node, server.isPartial ?? false) : undefined;
  const stock = !pod || !settings.isSet('kube-scheduler-image');
  return {
    ...described,
    title: TITLES[product],
    at,
    args,
    build: stock ? 'stock' : 'unknown',
    // Where no file states the release, the installer takes it from a channel.
    installedReleases: stock ? { since: FIRST_DESCRIBED } : undefined,
    files: node,
    ownKubeconfig: hasPlaceholder(writtenDataDir(server)) ? undefined : kubeconfigUnder(dataDir),
    primary: true,
    onControlPlaneHost: true,
    isProcess: !pod,
    mayHaveCertificate: true,
    clusterDomain: settings.last('cluster-domain'),
    wiring: serverWiring(settings, server.add, pod !== undefined),
    ...pod,
    problems: [settings, described, pod].flatMap((each) => each?.problems ?? []).concat(relativeDataDir(server)),
  };
}

export const runsScheduler = ({ settings }: Server): boolean => !settings.isSet('disable-scheduler');

/** The value of `--config`. */
export const configFlagOf = ({ args }: Pick<Launch, 'args'>): string | undefined =>
  args.findLast((argument) => nameOfArgument(argument) === 'config')?.text.replace(/^[^=]*=/, '');
