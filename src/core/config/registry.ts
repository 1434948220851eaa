import { didYouMean, nearest } from '../documents/suggest.js';
import type { Features } from '../releases/features.js';
import { ADDED, REMOVED_PLUGINS } from '../releases/history.js';
import { knownReleases, own } from '../releases/release.js';
import type { Certificates } from './certificates.js';
import { SCHEDULER_PLUGINS, type ExternalPlugin } from './scheduler-plugins.js';

/** Which plugins a binary has. `unknown` is a custom image, or none given. */
export type Build = 'stock' | 'scheduler-plugins' | 'unknown';

/** The binary that reads a config. */
export interface Binary {
  readonly features: Features;
  readonly build: Build;
  /** Reads the certificates in a config as the binary would. */
  readonly certificates: Certificates;
  /** The release is only a default, and the image may be built from any other. */
  readonly releaseGuessed?: boolean;
  /** Plugins that the project's config file declares. */
  readonly declared?: ReadonlyMap<string, ExternalPlugin>;
}

/** Whether the generated facts are those of this very binary. */
export const isExact = ({ features, releaseGuessed }: Binary): boolean => features.release.exact && !releaseGuessed;

export function pluginIn(binary: Binary, name: string): (ExternalPlugin & { inTree?: boolean }) | undefined {
  const { features, build, declared } = binary;
  const { minor, exact } = features.release;
  const points = own(features.plugins, name);
  if (points) return { points, inTree: true };
  if (minor >= (ADDED.plugins.get(name) ?? Infinity) || (!exact && minor < (REMOVED_PLUGINS.get(name)?.goneBy ?? 0)))
    return {};
  if (build === 'stock') return undefined;
  return declared?.get(name) ?? (build === 'scheduler-plugins' ? SCHEDULER_PLUGINS.get(name) : undefined);
}

/** What to say of a plugin that is not known to be in the binary; nothing, if a custom build may well have it. */
export function judgeUnknownPlugin(
  binary: Binary,
  name: string,
): { message: string; remedy: string; fatal: boolean } | undefined {
  const { features, build } = binary;
  const { release } = features;
  const known = [...Object.keys(features.plugins), ...(build === 'stock' ? [] : SCHEDULER_PLUGINS.keys())];
  const removal = REMOVED_PLUGINS.get(name);
  const external = SCHEDULER_PLUGINS.has(name);
  if (build === 'unknown' && (external || (name && !removal && !nearest(name, known)))) return undefined;

  const later =
    ADDED.plugins.get(name) ??
    knownReleases().find(({ data, minor }) => minor > release.minor && own(data.plugins, name))?.minor;
  let remedy = didYouMean(name, known).trim() || 'Remove it, or run an image that is built with this plugin.';
  if (removal) remedy = removal.instead;
  if (later) remedy = `It comes with Kubernetes 1.${later}.`;
  if (external)
    remedy = `It is one of scheduler-plugins: run registry.k8s.io/scheduler-plugins/kube-scheduler:v0.${release.minor}.x, or remove it.`;
  const fatal = name === '' || (build === 'stock' && (isExact(binary) || external || removal !== undefined));
  const where = {
    stock: `The stock kube-scheduler ${release.name}`,
    'scheduler-plugins': 'The scheduler-plugins image',
    unknown: `kube-scheduler ${release.name}`,
  }[build];
  const outcome = fatal ? 'so it exits at start' : 'so it exits at start unless this build adds one';
  return { message: `${where} has no plugin ${JSON.stringify(name)}, ${outcome}.`, remedy, fatal };
}
