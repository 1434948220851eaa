import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { runCommand } from '../processes/process.js';
import { findConda, installFromConda } from './conda.js';
import { downloadEtcd, downloadKubernetes } from './downloads.js';
import { isExecutable, onPath } from './executables.js';

const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubeadm'] as const;
export type Program = (typeof KUBERNETES_PROGRAMS)[number] | 'etcd';

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' };
const STAGING = '.installing-';
const ABANDONED_MS = 24 * 3600_000;

export interface BinaryOptions {
  /** Take the binaries from this folder, and from nowhere else. */
  readonly binDir?: string;
  /** Default: `$XDG_CACHE_HOME/schedkit`, or `~/.cache/schedkit`. */
  readonly cacheDir?: string;
  /** Stands in for dl.k8s.io; etcd's releases are looked for under `<mirror>/etcd`. */
  readonly mirror?: string;
  /** Where `PATH` and `XDG_CACHE_HOME` are read, and what conda runs with. Default: none, so neither is searched. */
  readonly env?: NodeJS.ProcessEnv;
  readonly progress?: (message: string) => void;
  readonly signal?: AbortSignal;
}

/** The minor release of a Kubernetes binary, such as `1.34`. */
export async function releaseOfBinary(path: string): Promise<string | undefined> {
  const { stdout } = await runCommand(path, path.endsWith('kubeadm') ? ['version'] : ['--version'], {
    timeoutMs: 10_000,
  });
  return /\bv(1\.\d+)\./.exec(stdout)?.[1];
}

export function cacheDirOf({ cacheDir, env }: BinaryOptions): string {
  const base = env?.XDG_CACHE_HOME?.startsWith('/') ? env.XDG_CACHE_HOME : join(homedir(), '.cache');
  return resolve(cacheDir ?? join(base, 'schedkit'));
}

/** Finds a program of a minor release: in `binDir`, else the cache, else on PATH, else by installing it. */
export async function findBinary(program: Program, release: string, options: BinaryOptions = {}): Promise<string> {
  if (options.binDir !== undefined) {
    const path = resolve(options.binDir, program);
    if (isExecutable(path)) return path;
    throw new SchedkitError('missing-tool', `${options.binDir} has no executable ${program}`);
  }
  const folder = join(
    cacheDirOf(options),
    'v1',
    `${process.platform}-${process.arch}`,
    program === 'etcd' ? 'etcd' : `kubernetes-${release}`,
  );
  const cached = join(folder, program);
  if (isExecutable(cached)) return cached;
  const found = onPath(program, options.env ?? {});
  if (found && (program === 'etcd' || (await releaseOfBinary(found)) === release)) return found;
  await install(program, release, folder, options);
  return cached;
}

/** A program enters the cache by one rename, so whatever is in the cache is whole, however installs end or overlap. */
async function install(program: Program, release: string, folder: string, options: BinaryOptions): Promise<void> {
  const { env = {}, mirror, progress, signal } = options;
  const architecture = ARCHITECTURES[process.arch];
  if (process.platform !== 'linux' || !architecture) {
    throw new SchedkitError(
      'missing-tool',
      `Kubernetes publishes no ${program} for ${process.platform}/${process.arch}. ` +
        'Use a Linux container or virtual machine, or give your own builds with --bin-dir.',
    );
  }
  const staging = await stage(folder);
  try {
    const conda = mirror === undefined ? findConda(env) : undefined;
    const what = program === 'etcd' ? 'etcd' : `${program} ${release}`;
    let programs: readonly Program[] = [];
    let condaSaid = '';
    if (conda) {
      progress?.(`Installing ${what} from conda-forge into ${folder}`);
      const [spec, inPackage] =
        program === 'etcd' ? ['etcd', [program]] : [`kubernetes-server=${release}`, KUBERNETES_PROGRAMS];
      await installFromConda(conda, spec, inPackage, staging, { env, signal }).then(
        () => (programs = inPackage),
        (error: unknown) => (condaSaid = `${causeOf(error)}\n`),
      );
    }
    if (!programs.length) {
      signal?.throwIfAborted();
      progress?.(`Downloading ${what} into ${folder}`);
      const settings = { mirror, architecture, signal, progress };
      await (
        program === 'etcd' ? downloadEtcd(staging, settings) : downloadKubernetes(program, release, staging, settings)
      ).catch((error: unknown) => {
        throw new SchedkitError(
          'missing-tool',
          `${condaSaid}${causeOf(error)}\nGive a folder that has ${what} with --bin-dir, or set --mirror.`,
        );
      });
      programs = [program];
    }
    for (const name of programs) await rename(join(staging, name), join(folder, name));
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function stage(folder: string): Promise<string> {
  try {
    await mkdir(folder, { recursive: true });
    for (const name of (await readdir(folder)).filter((entry) => entry.startsWith(STAGING))) {
      const age = Date.now() - ((await stat(join(folder, name)).catch(() => undefined))?.mtimeMs ?? Date.now());
      if (age > ABANDONED_MS) await rm(join(folder, name), { recursive: true, force: true });
    }
    return await mkdtemp(join(folder, STAGING));
  } catch (error) {
    throw new SchedkitError('unwritable', `cannot use the binary cache ${folder}: ${causeOf(error)}`);
  }
}
