import type { Certificates } from '../config/certificates.js';
import { loadConfigFile, readBody, type EffectiveConfig, type LoadedConfig } from '../config/load.js';
import type { Binary } from '../config/registry.js';
import type { ExternalPlugin } from '../config/scheduler-plugins.js';
import { Field } from '../documents/field.js';
import { parseGoInteger } from '../documents/scalars.js';
import type { Source } from '../documents/source.js';
import { featuresOf } from '../releases/features.js';
import { releaseNamed, type Release } from '../releases/release.js';
import { NEWEST_RELEASE } from '../releases/version.js';
import { connectionOf, isWellKnownKubeconfig, lookUp, type Connection } from './connection.js';
import type { Lookup } from './files.js';
import { electionFlags, Flags, gateSettings } from './flags.js';
import type { Launch } from './launch.js';
import { needsOf, type Delegation, type Need } from './needs.js';

export const DEFAULT_PORT = 10259;
export const DEFAULT_SCHEDULER = 'default-scheduler';

/** One scheduler, with everything worked out that its launcher leaves implicit. */
export interface SchedulerSetup {
  readonly launch: Launch;
  readonly release: Release;
  readonly releaseFrom: 'option' | 'input' | 'default';
  readonly binary: Binary;
  readonly flags: Flags;
  /** What stands at the path of `--config`. */
  readonly configLookup?: Lookup;
  readonly configSource?: Source;
  /** The config that the user wrote, if there is one and it was found. */
  readonly loaded?: LoadedConfig;
  /** The defaults stand in where the config is absent or unknown. */
  readonly config: EffectiveConfig;
  /** `config` is what the scheduler will use. */
  readonly configKnown: boolean;
  readonly connection: Connection;
  /** The kubeconfig that the rest of the setup shows to be the right one. */
  readonly expectedKubeconfig?: string;
  /** 0 when it serves nothing; absent when not known. */
  readonly port?: number;
  readonly needs: readonly Need[];
}

export interface SetupOptions {
  /** Overrides the release that the input states. */
  readonly release?: string;
  /** For a scheduler that states none: the release of the cluster around it. */
  readonly fallbackRelease?: string;
  readonly gates?: ReadonlyMap<string, boolean>;
  readonly plugins?: ReadonlyMap<string, ExternalPlugin>;
  readonly now: Date;
  readonly certificates: Certificates;
}

function delegationOf(flags: Flags, port: number | undefined, { source, kubeconfig }: Connection): Delegation {
  // Each check has a client of its own, which is the main identity only if it comes from the same place.
  const shares = (name: string) =>
    port !== 0 && (flags.get(name) ? flags.text(name) === kubeconfig?.path : source === 'in-cluster');
  const tokenReviews = shares('authentication-kubeconfig');
  const hasAuthorities = flags.get('client-ca-file') && flags.get('requestheader-client-ca-file');
  const looksUp = tokenReviews && !flags.boolean('authentication-skip-lookup') && !hasAuthorities;
  const lookup = flags.boolean('authentication-tolerate-lookup-failure') === false ? 'required' : 'tolerated';
  return { lookup: looksUp ? lookup : 'none', tokenReviews, accessReviews: shares('authorization-kubeconfig') };
}

function expectedKubeconfigOf(launch: Launch, flags: Flags): string | undefined {
  const named = [
    'kubeconfig',
    ...(launch.account ? [] : ['authentication-kubeconfig', 'authorization-kubeconfig']),
  ].map((name) => flags.text(name));
  const mounted = launch.mounts?.map(({ path }) => path).find(isWellKnownKubeconfig);
  return launch.ownKubeconfig ?? named.find((path) => path?.startsWith('/')) ?? mounted;
}

export function resolveSetup(launch: Launch, options: SetupOptions): SchedulerSetup {
  const stated = launch.release ?? (launch.build === 'unknown' && !launch.bare ? undefined : options.fallbackRelease);
  const release = releaseNamed(options.release ?? stated ?? options.fallbackRelease ?? NEWEST_RELEASE);
  const releaseFrom = options.release ? 'option' : stated ? 'input' : 'default';
  const flags = new Flags(launch.args, release);
  const gates = new Map(launch.bare ? options.gates : []);
  for (const { name, on } of gateSettings(flags)) if (on !== undefined) gates.set(name, on);
  const binary: Binary = {
    features: featuresOf(release, gates),
    build: launch.build,
    certificates: options.certificates,
    releaseGuessed:
      releaseFrom === 'default' && launch.build !== 'stock' && (!launch.bare || launch.image !== undefined),
    declared: options.plugins,
  };

  const { givenConfig } = launch;
  const path = flags.text('config');
  const named = !givenConfig && Boolean(flags.get('config')?.value);
  const configLookup: Lookup | undefined = named
    ? ((path === undefined ? undefined : lookUp(launch, path, 'config')) ?? {
        state: 'unknown',
        why:
          path === undefined
            ? 'its path holds a variable that the input does not set'
            : 'its path is relative, and the working directory is not known',
      })
    : undefined;
  const configSource =
    configLookup?.state === 'found'
      ? configLookup.source
      : givenConfig && 'file' in givenConfig
        ? givenConfig.file
        : undefined;
  const election = electionFlags(flags);
  const inline = givenConfig && 'inline' in givenConfig ? givenConfig.inline : undefined;
  const defaults = inline ?? Field.of({}, 'the defaults', 'built-in');
  const body = readBody(defaults, binary, election);
  // Without a file, only the election flags can be at fault.
  const loaded: LoadedConfig | undefined = configSource
    ? loadConfigFile(configSource, binary, election)
    : named
      ? undefined
      : { root: defaults, ...body };

  const root = loaded?.effective && (configSource ?? inline) ? loaded.root : undefined;
  const connection = connectionOf(launch, flags, root ?? (named || configSource ? 'unknown' : undefined), options);
  const portFlag = flags.get('secure-port');
  const portValue = portFlag ? parseGoInteger(portFlag.value ?? '') : DEFAULT_PORT;
  const port = portValue === undefined ? undefined : Number(portValue);
  const config = loaded?.effective ?? body.effective;
  const configKnown = loaded?.effective !== undefined;
  return {
    launch,
    release,
    releaseFrom,
    binary,
    flags,
    configLookup,
    configSource,
    loaded,
    config,
    configKnown,
    connection,
    expectedKubeconfig: expectedKubeconfigOf(launch, flags),
    port,
    needs: needsOf(config, binary, delegationOf(flags, port, connection), configKnown && !loaded.partial),
  };
}

/** The root of the config that the user wrote, for edits. */
export function configRootOf({ loaded }: SchedulerSetup): Field | undefined {
  return loaded?.effective && loaded.root.document.source.origin !== 'built-in' ? loaded.root : undefined;
}

export const profileNames = ({ config }: SchedulerSetup): string[] =>
  config.profiles.map(({ schedulerName }) => schedulerName);

/** Whether a second scheduler stands for election on the lease that the cluster's own holds. */
export function takesDefaultLease(setup: SchedulerSetup): boolean {
  const { leaderElect, resourceName, resourceNamespace } = setup.config.leaderElection;
  const second = !setup.launch.primary && !setup.launch.bare && !profileNames(setup).includes(DEFAULT_SCHEDULER);
  return second && leaderElect && resourceName === 'kube-scheduler' && resourceNamespace === 'kube-system';
}

/** Whether the kubeconfig's path is relative, or is not found and differs from the one that the setup points to. */
export function hasMisplacedKubeconfig({ connection, expectedKubeconfig, launch }: SchedulerSetup): boolean {
  const { path = '/', lookup, provided } = connection.kubeconfig ?? {};
  if (!connection.kubeconfig || /\{\{|\$[({]/.test(path)) return false;
  if (!path.startsWith('/')) return true;
  if (provided || lookup?.state === 'found' || [undefined, path].includes(expectedKubeconfig)) return false;
  return launch.ownKubeconfig !== undefined || (lookup?.state === 'absent' && !lookup.doubtful);
}
