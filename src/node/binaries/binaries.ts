import { join, resolve } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { patchIn, releaseIn } from '../../core/releases/version.js';
import { runCommand } from '../processes/command.js';
import { cacheFolder, installInto, type CacheOptions } from './cache.js';
import { findConda, installFromConda } from './conda.js';
import { downloadEtcd, downloadKubernetes, type DownloadOptions } from './downloads.js';
import { etcdFor, isEtcdFrom, MIRRORED_ETCD, OLDEST_USABLE_ETCD } from './etcd.js';
import { isExecutable, onPath } from './executables.js';

const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubeadm'] as const;
export type Program = (typeof KUBERNETES_PROGRAMS)[number] | 'etcd';

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' };
/** How long a download may be silent while there is another way. */
const BRIEF_STALL_MS = 10_000;

export interface BinaryOptions extends CacheOptions {
  /** Take the binaries from this folder, and from nowhere else. */
  readonly binDir?: string;
  /** Stands in for dl.k8s.io; etcd's releases are looked for under `<mirror>/etcd`. */
  readonly mirror?: string;
  readonly progress?: (message: string) => void;
  readonly signal?: AbortSignal;
}

/** The full version of a Kubernetes binary, such as `1.34.3`. Nothing, if it was built without one. */
export async function versionOfBinary(path: string): Promise<string | undefined> {
  const { stdout } = await runCommand(path, path.endsWith('kubeadm') ? ['version'] : ['--version'], {
    timeoutMs: 10_000,
  });
  return patchIn(/\bv1\.\d+\.\S+/.exec(stdout)?.[0]);
}

/** Such as `1.34`. */
export const releaseOfBinary = async (path: string): Promise<string | undefined> =>
  releaseIn(await versionOfBinary(path));

/** One way to get a program into a folder of the cache. */
interface Way {
  readonly what: string;
  readonly folder: string;
  /** Puts programs into the given folder, and returns their names. */
  readonly fill: (staging: string, download: DownloadOptions) => Promise<readonly Program[]>;
}

/** None if there is no conda, or a mirror takes its place. */
function byConda(spec: string, programs: readonly Program[], folder: string, options: BinaryOptions): Way[] {
  const { env = {}, mirror, signal } = options;
  const conda = mirror === undefined ? findConda(env) : undefined;
  if (!conda) return [];
  const fill = (staging: string) =>
    installFromConda(conda, spec, programs, staging, { env, signal }).then(() => programs);
  return [{ what: `Installing ${spec} from conda-forge`, folder, fill }];
}

/** Tries each way in turn, and returns the path of the program. */
async function install(program: Program, what: string, ways: readonly Way[], options: BinaryOptions): Promise<string> {
  const architecture = ARCHITECTURES[process.arch];
  if (process.platform !== 'linux' || !architecture) {
    throw new SchedkitError(
      'missing-tool',
      `Kubernetes publishes no ${program} for ${process.platform}/${process.arch}. ` +
        'Use a Linux container or virtual machine, or give your own builds with --bin-dir.',
    );
  }
  const causes: string[] = [];
  for (const way of ways) {
    options.progress?.(`${way.what} into ${way.folder}`);
    try {
      await installInto(way.folder, (staging) => way.fill(staging, { ...options, architecture }));
      return join(way.folder, program);
    } catch (error) {
      if (error instanceof SchedkitError && error.code === 'unwritable') throw error;
      causes.push(causeOf(error));
      if (options.signal?.aborted) break;
    }
  }
  causes.push(`Give a folder that has ${what} with --bin-dir, or set --mirror.`);
  throw new SchedkitError('missing-tool', causes.join('\n'));
}

export const kubernetesFolder = (version: string, options: CacheOptions): string =>
  cacheFolder(`kubernetes-${version}`, options);

/** A Kubernetes program of a minor release or a full version, from the cache or from PATH. */
export async function binaryAtHand(
  program: Program,
  version: string,
  options: BinaryOptions,
): Promise<string | undefined> {
  const [own = '', ofMinor = ''] = [version, releaseIn(version) ?? version].map((each) =>
    join(kubernetesFolder(each, options), program),
  );
  if (isExecutable(own)) return own;
  for (const path of [isExecutable(ofMinor) ? ofMinor : undefined, onPath(program, options.env ?? {})]) {
    const found = path && (await versionOfBinary(path));
    if (found && [found, releaseIn(found)].includes(version)) return path;
  }
  return undefined;
}

async function findKubernetes(
  program: Program,
  version: string,
  options: BinaryOptions,
  stallMs?: number,
): Promise<string> {
  const found = await binaryAtHand(program, version, options);
  if (found) return found;
  const folder = kubernetesFolder(version, options);
  const byDownload: Way = {
    what: `Downloading ${program} ${version}`,
    folder,
    fill: (staging, download) =>
      downloadKubernetes(program, version, staging, { ...download, stallMs }).then(() => [program]),
  };
  const ways = [...byConda(`kubernetes-server=${version}`, KUBERNETES_PROGRAMS, folder, options), byDownload];
  return install(program, `${program} ${version}`, ways, options);
}

/** Installs a Kubernetes program that another can stand in for, and so waits only briefly for a silent server. */
export const tryInstalling = (program: Program, version: string, options: BinaryOptions): Promise<string> =>
  findKubernetes(program, version, options, BRIEF_STALL_MS);

/** Takes an etcd that the release supports. An older one that runs is taken if it is at hand, or if no other can be had. */
async function findEtcd(release: string, options: BinaryOptions): Promise<string> {
  const { oldest, download } = etcdFor(release);
  const folderOf = (version: string) => cacheFolder(version === MIRRORED_ETCD ? 'etcd' : `etcd-${version}`, options);
  const cached = [download, MIRRORED_ETCD].map((version) => join(folderOf(version), 'etcd')).filter(isExecutable);
  const found = onPath('etcd', options.env ?? {});
  for (const path of [...new Set(cached), ...(found ? [found] : [])]) if (await isEtcdFrom(oldest, path)) return path;
  if (cached[0]) return cached[0];
  if (found && (await isEtcdFrom(OLDEST_USABLE_ETCD, found))) return found;

  const fromConda = (version: string, folder: string) => byConda(`etcd>=${version},<4`, ['etcd'], folder, options);
  const olderFromConda = fromConda(OLDEST_USABLE_ETCD, folderOf(MIRRORED_ETCD));
  const stallMs = olderFromConda.length ? BRIEF_STALL_MS : undefined;
  const downloads = [...new Set(options.mirror === undefined ? [download] : [download, MIRRORED_ETCD])].map(
    (version): Way => ({
      what: `Downloading etcd ${version}`,
      folder: folderOf(version),
      fill: (staging, settings) => downloadEtcd(version, staging, { ...settings, stallMs }).then(() => ['etcd']),
    }),
  );
  const ways = [...fromConda(oldest, folderOf(download)), ...downloads, ...olderFromConda];
  return install('etcd', `etcd ${oldest} or later`, ways, options);
}

/** Finds a program for a minor release or a full version: in `binDir`, else the cache, else on PATH, else by installing it. */
export async function findBinary(program: Program, release: string, options: BinaryOptions = {}): Promise<string> {
  if (options.binDir === undefined)
    return program === 'etcd' ? findEtcd(release, options) : findKubernetes(program, release, options);
  const path = resolve(options.binDir, program);
  if (isExecutable(path)) return path;
  throw new SchedkitError('missing-tool', `${options.binDir} has no executable ${program}`);
}
