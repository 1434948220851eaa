import { loadConfig, loadConfigFile, readBody, type EffectiveConfig, type LoadedConfig } from '../config/load.js';
import { binaryOf, type Binary } from '../config/registry.js';
import type { ExternalPlugin } from '../config/scheduler-plugins.js';
import { Field } from '../documents/field.js';
import { firstRoot, isTemplate } from '../documents/parse.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { parseGoInteger } from '../documents/scalars.js';
import type { Source } from '../documents/source.js';
import { featuresOf } from '../releases/features.js';
import { exactRelease, releaseNamed, releaseOfFacts, type Release } from '../releases/release.js';
import { NEWEST_RELEASE } from '../releases/version.js';
import type { Assumption } from '../statement.js';
import type { Argument } from './argv.js';
import { connectionOf, lookUp, sideConnectionOf, type Connection, type ConnectionOptions } from './connection.js';
import type { Lookup } from './files.js';
import { emulatedRelease } from './flag-values.js';
import { ELECTION_FLAGS, electionFlags, Flags, gateSettings } from './flags.js';
import type { Launch } from './launch.js';
import { sharesLoadClient } from './load-client.js';
import { needsOf, type Delegation, type Need } from './needs.js';
import { ownBuildOf } from './own-build.js';
import { chooseRelease, type ReleaseChoice, type ReleaseOptions } from './release-choice.js';

export const DEFAULT_PORT = 10259;
export const DEFAULT_SCHEDULER = 'default-scheduler';

export const schedulerNameIn = (spec: Field): string => spec.get('schedulerName').nonEmpty ?? DEFAULT_SCHEDULER;

/** One scheduler, with everything worked out that its launcher leaves implicit. */
export interface SchedulerSetup {
  readonly launch: Launch;
  readonly release: Release;
  readonly releaseChoice: ReleaseChoice;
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
  /** `config.leaderElection` is too: no placeholder stands in it, or in a flag that beats it. */
  readonly electionKnown: boolean;
  readonly connection: Connection;
  /** As whom a further client of the process connects, which is given this kubeconfig or none. */
  readonly connectionBy: (path: Argument | undefined) => Connection;
  /** The kubeconfig that the rest of the setup shows to be the right one. */
  readonly expectedKubeconfig?: string;
  /** 0 when it serves nothing; absent when not known. */
  readonly port?: number;
  readonly needs: readonly Need[];
}

export interface SetupOptions extends ReleaseOptions, ConnectionOptions {
  /** Reads a scheduler whose release is not stated as this one, if it could be. */
  readonly readAs?: string;
  readonly plugins?: ReadonlyMap<string, ExternalPlugin>;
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

function expectedKubeconfigOf(
  launch: Launch,
  flags: Flags,
  { isWellKnownKubeconfig }: SetupOptions,
): string | undefined {
  const named = [
    'kubeconfig',
    ...(launch.account ? [] : ['authentication-kubeconfig', 'authorization-kubeconfig']),
  ].map((name) => flags.text(name));
  const mounted = launch.mounts?.map(({ path }) => path).find(isWellKnownKubeconfig);
  return launch.ownKubeconfig ?? named.find((path) => path?.startsWith('/')) ?? mounted;
}

/** What stands at the path of `--config`, if that flag names the config. */
function lookUpConfig(launch: Launch): Lookup | undefined {
  const flag = new Flags(launch.args, releaseNamed(launch.release ?? NEWEST_RELEASE)).get('config');
  if (launch.givenConfig || !flag?.value) return undefined;
  const lookup = lookUp(launch, flag.value, 'config');
  if (flag.unresolved && lookup?.state !== 'found')
    return { state: 'unknown', why: 'its path holds a variable that the input does not set' };
  if (lookup?.state === 'found' && isTemplate(lookup.source))
    return { state: 'unknown', why: `${lookup.source.name} is a template` };
  return lookup ?? { state: 'unknown', why: 'its path is relative, and the working directory is not known' };
}

/** The file that a scheduler reads its config from, if that is known. */
export const configSourceOf = (launch: Launch): Source | undefined => sourceOfConfig(launch, lookUpConfig(launch));

function sourceOfConfig(launch: Launch, lookup: Lookup | undefined): Source | undefined {
  if (lookup?.state === 'found') return lookup.source;
  return launch.givenConfig && 'file' in launch.givenConfig ? launch.givenConfig.file : undefined;
}

function hasPlaceholderElection(flags: Flags, root: Field | undefined): boolean {
  const values = Object.values(ELECTION_FLAGS).flatMap((name) => flags.get(name) ?? []);
  return (
    flags.isOpen(...Object.values(ELECTION_FLAGS)) ||
    values.some(({ value }) => hasPlaceholder(value)) ||
    (root?.get('leaderElection').leaves.some(({ text }) => hasPlaceholder(text)) ?? false)
  );
}

/** Of a scheduler whose release is not stated, only what the oldest possible release needs too is certain. */
function withReleaseAssumed(needs: readonly Need[], ofOldest: readonly Need[], assumption: Assumption): Need[] {
  const certain = new Set(ofOldest.flatMap(({ request, assumes }) => (assumes.length ? [] : JSON.stringify(request))));
  return needs.map((need) => ({ ...need, assumes: certain.has(JSON.stringify(need.request)) ? [] : [assumption] }));
}

export function resolveSetup(given: Launch, options: SetupOptions): SchedulerSetup {
  const { learnt } = options;
  const build = ownBuildOf({ ...given, release: options.release ?? given.release }, learnt);
  // A build's own facts show its release, and that it is a kube-scheduler.
  const stated = build
    ? { ...given, release: releaseOfFacts(build), assumes: given.assumes?.filter(({ kind }) => kind !== 'program') }
    : given;
  const { givenConfig } = stated;
  const inline = givenConfig && 'inline' in givenConfig ? givenConfig.inline : undefined;
  const statedLookup = lookUpConfig(stated);
  const statedSource = sourceOfConfig(stated, statedLookup);
  const releaseChoice = chooseRelease(
    stated,
    statedSource ? firstRoot(statedSource) : stated.bare ? inline : undefined,
    options,
  );
  const name = releaseChoice.possible.find((each) => each === options.readAs) ?? releaseChoice.name;
  const changed = name === stated.release ? undefined : stated.onRelease?.(name, releaseChoice.from === 'default');
  const launch = changed ? { ...stated, ...changed } : stated;
  const configLookup = launch === stated ? statedLookup : lookUpConfig(launch);
  const configSource = sourceOfConfig(launch, configLookup);
  const release = build ? exactRelease(build) : releaseNamed(name, learnt);
  const flags = new Flags(launch.args, release);
  const gates = new Map<string, boolean>();
  for (const setting of gateSettings(flags)) if (setting.on !== undefined) gates.set(setting.name, setting.on);
  const { certificates, plugins: declared } = options;
  const binaryAs = (each: Release) =>
    binaryOf({
      features: featuresOf(each, gates, emulatedRelease(flags)),
      build: launch.build,
      certificates,
      declared,
    });
  const binary = binaryAs(release);

  const election = electionFlags(flags);
  const defaults = inline ?? Field.of({}, 'the defaults', 'built-in');
  const body = readBody(defaults, binary, election);
  // Without a file, only the election flags can be at fault.
  const withoutFile: LoadedConfig | undefined = configLookup ? undefined : { root: defaults, ...body };
  // A whole document has its own header.
  const asDocument = inline?.get('kind').exists && !inline.parent ? loadConfig(inline, binary, election) : undefined;
  const loaded = configSource ? loadConfigFile(configSource, binary, election) : (asDocument ?? withoutFile);
  const config = loaded?.effective ?? body.effective;
  const configKnown = loaded?.effective !== undefined;
  const root = configKnown && (configSource ?? inline) ? loaded.root : undefined;
  const electionKnown = configKnown && !loaded.partial && !hasPlaceholderElection(flags, root);

  const connection = connectionOf(
    launch,
    flags,
    root ?? ((configLookup ?? configSource) ? 'unknown' : undefined),
    options,
  );
  const portFlag = flags.get('secure-port');
  const portValue = portFlag ? parseGoInteger(portFlag.value ?? '') : DEFAULT_PORT;
  const port = portValue === undefined ? undefined : Number(portValue);
  const cluster = launch.account?.inManagementCluster ? undefined : options.clusterRelease;
  const server = cluster === undefined ? undefined : releaseNamed(cluster, learnt);
  const readsLoadItself = sharesLoadClient(launch, connection);
  const needsAs = (each: Binary) =>
    needsOf(config, each, delegationOf(flags, port, connection), { electionKnown, server, readsLoadItself });
  const {
    assumption,
    possible: [oldest = release.name],
  } = releaseChoice;
  const needs = assumption
    ? withReleaseAssumed(needsAs(binary), needsAs(binaryAs(releaseNamed(oldest, learnt))), assumption)
    : needsAs(binary);
  const expectedKubeconfig = expectedKubeconfigOf(launch, flags, options);
  return {
    launch,
    release,
    releaseChoice,
    binary,
    flags,
    configLookup,
    configSource,
    loaded,
    config,
    configKnown,
    electionKnown,
    connection,
    connectionBy: (path) => sideConnectionOf(launch, path, release, options),
    expectedKubeconfig,
    port,
    needs,
  };
}

/** The root of the config that the user wrote, for edits. */
export function configRootOf({ loaded }: SchedulerSetup): Field | undefined {
  return loaded?.effective && loaded.root.document.source.origin !== 'built-in' ? loaded.root : undefined;
}

export const profileNames = ({ config }: SchedulerSetup): string[] =>
  config.profiles.map(({ schedulerName }) => schedulerName);
