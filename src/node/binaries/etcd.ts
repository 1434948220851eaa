// Which etcd goes with which Kubernetes release.
import { minorOf } from '../../core/releases/version.js';
import { runCommand } from '../processes/command.js';

/** The first with --unsafe-no-fsync. A control plane of every known release starts on it, without streaming lists. */
export const OLDEST_USABLE_ETCD = '3.4.10';
/** The one that every mirror has. */
export const MIRRORED_ETCD = '3.5.21';

/** Without this, an older etcd refuses to run on anything but x86-64. */
export const ETCD_ENVIRONMENT =
  process.arch === 'x64' ? {} : { ETCD_UNSUPPORTED_ARCH: process.arch === 'ppc64' ? 'ppc64le' : process.arch };

/** From each release on: the oldest etcd that its kubeadm accepts, and the one to download. */
const SUITED = [
  { since: 34, oldest: '3.5.24', download: '3.6.5' },
  { since: 31, oldest: '3.5.11', download: MIRRORED_ETCD },
];

export const etcdFor = (release: string): { oldest: string; download: string } =>
  SUITED.find(({ since }) => minorOf(release) >= since) ?? { oldest: '3.4.13', download: MIRRORED_ETCD };

/** Whether a program is an etcd 3 of at least some version. */
export async function isEtcdFrom(oldest: string, path: string): Promise<boolean> {
  const { stdout } = await runCommand(path, ['--version'], { env: ETCD_ENVIRONMENT, timeoutMs: 10_000 });
  const version = /^etcd Version: (3\.\d+\.\d+)/m.exec(stdout)?.[1];
  return version !== undefined && version.localeCompare(oldest, 'en', { numeric: true }) >= 0;
}
