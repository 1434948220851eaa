import posix from 'path-browserify';
import type { Field } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { hasMarkedPlaceholder, hasPlaceholder } from '../documents/placeholders.js';
import { withoutSecrets } from '../documents/secrets/text.js';
import { ANONYMOUS, authenticated, SCHEDULER_USER, serviceAccountOf, type Identity } from '../rbac/request.js';
import type { Release } from '../releases/release.js';
import type { Argument } from './argv.js';
import type { Lookup, Step } from './files.js';
import { Flags } from './flags.js';
import type { KubeconfigContext } from './kubeconfig/entries.js';
import { readKubeconfig, type Credentials } from './kubeconfig/kubeconfig.js';
import type { Launch } from './launch.js';

/** `none`: the scheduler exits for lack of a connection. */
export type IdentitySource =
  'client-certificate' | 'token' | 'in-cluster' | 'well-known-file' | 'anonymous' | 'none' | 'unknown';

export interface KubeconfigUse {
  /** As written. */
  readonly path: string;
  readonly at: Place;
  /** Absent for a relative path whose base is not known. */
  readonly lookup?: Lookup;
  /** It is absent from the input, but a distribution creates it. */
  readonly provided?: boolean;
  /** Some distribution keeps its scheduler's kubeconfig at such a path. */
  readonly wellKnown?: boolean;
  readonly credentials?: Credentials;
}

/** As whom a scheduler connects, and to which cluster. */
export interface Connection {
  readonly source: IdentitySource;
  readonly identity?: Identity;
  /** The input does not prove the identity. */
  readonly assumed?: boolean;
  readonly cluster: 'own' | 'management' | 'unknown';
  readonly kubeconfig?: KubeconfigUse;
  readonly chain: readonly Step[];
}

export interface ConnectionOptions extends Pick<KubeconfigContext, 'now' | 'certificates'> {
  /** Whether some distribution keeps its scheduler's kubeconfig at such a path. */
  readonly isWellKnownKubeconfig: (path: string) => boolean;
}

/** What a scheduler finds at a path. Nothing, for a relative path whose base is not known. */
export function lookUp(
  { files, mounts = [], workingDirectory }: Launch,
  path: string,
  kind: 'config' | 'kubeconfig' | 'other',
): Lookup | undefined {
  const placeholder: Lookup = { state: 'unknown', why: `${path} is a placeholder` };
  if (!path.startsWith('/') && hasPlaceholder(path)) return placeholder;
  if (!path.startsWith('/') && workingDirectory === undefined) return undefined;
  const lookup = files(posix.resolve('/', workingDirectory ?? '/', path), kind);
  if (lookup.state !== 'found' && hasMarkedPlaceholder(path)) return placeholder;
  const involved = [path, lookup.nodePath, ...mounts.map((mount) => mount.path)];
  return lookup.state === 'absent' && involved.some(hasPlaceholder)
    ? { state: 'unknown', why: `${path} or its mount holds a placeholder` }
    : lookup;
}

function inCluster({ account }: Launch, flags: Flags, chain: readonly Step[]): Connection {
  const master = flags.get('master');
  if (master?.value) {
    const step = { at: master.at, text: `--master gives a server but no credentials: ${ANONYMOUS}` };
    return { source: 'anonymous', identity: authenticated(ANONYMOUS), cluster: 'unknown', chain: [...chain, step] };
  }
  if (!account || account.disabledAt) {
    const step = { at: account?.disabledAt, text: 'no service account token is mounted, so it has no connection' };
    return { source: 'none', cluster: 'unknown', chain: [...chain, step] };
  }
  const { namespace = '', name = '' } = serviceAccountOf(account.user) ?? {};
  const step = {
    at: account.at.exists ? account.at : undefined,
    text: `in-cluster token of ServiceAccount ${namespace}/${name}`,
  };
  const cluster = account.inManagementCluster ? 'management' : 'own';
  return { source: 'in-cluster', identity: authenticated(account.user), cluster, chain: [...chain, step] };
}

/** People also paste a kubeconfig in the place of its path. No file has that name, so its credentials are left out. */
const asPath = withoutSecrets;

/** The path of the kubeconfig that counts, which under `--config` is the file's and never the flag's. */
function chooseKubeconfig(
  launch: Launch,
  flags: Flags,
  config: Field | undefined,
): { named?: KubeconfigUse; chain: Step[] } {
  const flag = flags.get('kubeconfig');
  if (launch.givenConfig && 'inline' in launch.givenConfig && launch.ownKubeconfig) {
    const text = `${launch.title} sets clientConnection.kubeconfig to ${launch.ownKubeconfig}`;
    return { named: { path: launch.ownKubeconfig, at: launch.at }, chain: [{ at: launch.at, text }] };
  }
  if (!config) {
    if (!flag?.value) return { chain: [{ at: launch.at, text: 'neither --config nor --kubeconfig is set' }] };
    const path = asPath(flag.value);
    const text = `${flag.byDistribution ? `${launch.title} passes ` : ''}--kubeconfig=${path}`;
    return { named: { path, at: flag.at }, chain: [{ at: flag.at, text }] };
  }
  const ignored = flag ? `, so ${flag.byDistribution ? `${launch.title}'s ` : ''}--kubeconfig is ignored` : '';
  const configFlag = flags.get('config');
  const chain: Step[] = configFlag ? [{ at: configFlag.at, text: `--config is set${ignored}` }] : [];
  const at = config.get('clientConnection', 'kubeconfig');
  if (!at.nonEmpty) return { chain: [...chain, { at, text: 'the file has no clientConnection.kubeconfig' }] };
  const path = asPath(at.nonEmpty);
  return { named: { path, at }, chain: [...chain, { at, text: `clientConnection.kubeconfig is ${path}` }] };
}

/** `config` is the root of the config file; `'unknown'` if one is named and could not be read. */
export function connectionOf(
  launch: Launch,
  flags: Flags,
  config: Field | 'unknown' | undefined,
  { now, certificates, isWellKnownKubeconfig }: ConnectionOptions,
): Connection {
  const unknown = (chain: readonly Step[], kubeconfig?: KubeconfigUse): Connection => ({
    source: 'unknown',
    cluster: 'unknown',
    chain,
    kubeconfig,
  });
  if (config === 'unknown')
    return unknown([{ at: flags.get('config')?.at, text: '--config is set, and its file could not be read' }]);
  if (!config && (flags.get('kubeconfig')?.unresolved ?? flags.strays.some(({ word }) => word.unresolved))) {
    return unknown([{ at: launch.at, text: 'the command line holds a variable that the input does not set' }]);
  }
  if (hasPlaceholder(config?.get('clientConnection').text))
    return unknown([{ at: config?.get('clientConnection'), text: 'clientConnection is a placeholder' }]);
  const { named: written, chain } = chooseKubeconfig(launch, flags, config);
  if (!written) return launch.bare ? unknown(chain) : inCluster(launch, flags, chain);
  const named = { ...written, wellKnown: isWellKnownKubeconfig(written.path) };

  const lookup = lookUp(launch, named.path, 'kubeconfig');
  const path = posix.resolve('/', launch.workingDirectory ?? '/', named.path);
  const isOwn = launch.ownKubeconfig ? path === launch.ownKubeconfig : isWellKnownKubeconfig(lookup?.nodePath ?? '');
  // A file that was matched by its name alone does not prove that another distribution's path exists.
  const foreign =
    !isOwn &&
    launch.ownKubeconfig &&
    named.wellKnown &&
    lookup?.state === 'found' &&
    !lookup.source.host &&
    !lookup.source.path?.endsWith(lookup.nodePath ?? path);
  if (!lookup || foreign) return unknown(chain, named);
  chain.push(...(lookup.trail ?? []));
  const assume = (text: string, kubeconfig: KubeconfigUse, at?: Place): Connection => ({
    source: isOwn ? 'well-known-file' : 'token',
    identity: authenticated(SCHEDULER_USER),
    assumed: true,
    cluster: 'own',
    kubeconfig,
    chain: [...chain, { at, text: `${text}: ${SCHEDULER_USER} (assumed)` }],
  });
  if (lookup.state !== 'found') {
    const provided = isOwn && lookup.nodePath !== undefined;
    return provided
      ? assume("the distribution's own kubeconfig", { ...named, lookup, provided })
      : unknown(chain, { ...named, lookup, provided: lookup.state === 'unknown' && lookup.provided });
  }

  const master = flags.text('master') === '' ? undefined : flags.get('master')?.value;
  const credentials = readKubeconfig(lookup.source, { path, launch, master, now, certificates });
  const { kind, user, groups, at, entryName } = credentials;
  const kubeconfig = { ...named, lookup, credentials };
  if (kind === 'in-cluster') return { ...inCluster(launch, flags, chain), kubeconfig };
  if (kind === 'unusable') return { source: 'none', cluster: 'unknown', chain, kubeconfig };
  if (kind === 'opaque' && (isOwn || entryName === SCHEDULER_USER))
    return assume('credentials that only the server can read', kubeconfig, at);
  if (kind === 'opaque' || !user)
    return unknown([...chain, { at, text: 'credentials that only the server can read' }], kubeconfig);
  const text = kind === 'anonymous' ? `no credentials: ${user}` : `${kind.replace('-', ' ')} of ${user}`;
  return {
    source: kind,
    identity: authenticated(user, groups),
    cluster: 'own',
    kubeconfig,
    chain: [...chain, { at, text }],
  };
}

/** The connection of a further client in the scheduler's process: by a kubeconfig's path, or else by the pod's token. */
export function sideConnectionOf(
  launch: Launch,
  path: Argument | undefined,
  release: Release,
  options: ConnectionOptions,
): Connection {
  const flags = new Flags(path ? [{ ...path, text: `--kubeconfig=${path.text}` }] : [], release);
  return connectionOf({ ...launch, givenConfig: undefined }, flags, undefined, options);
}
