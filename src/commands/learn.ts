import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { examine } from '../core/engine/judge.js';
import { causeOf, SchedkitError } from '../core/errors.js';
import { describeRequests, requestOf } from '../core/rbac/request.js';
import type { ReleaseData } from '../core/releases/data-format.js';
import { formatFacts, isFactsFile } from '../core/releases/facts-file.js';
import { knownReleases, own } from '../core/releases/release.js';
import { parseRelease, releaseIn } from '../core/releases/version.js';
import type { NotChecked } from '../core/statement.js';
import { findBinary, versionOfBinary, type BinaryOptions } from '../node/binaries/binaries.js';
import { ANY_EXACT, obtain } from '../node/binaries/obtainable.js';
import { writeAtomically } from '../node/files/atomic-write.js';
import { readNamedFile } from '../node/input/file-store.js';
import { openSession, requireRendered, type SessionOptions } from '../node/session.js';
import { readFlags } from '../sandbox/learn/flags.js';
import { observe } from '../sandbox/learn/observe.js';
import { flagNameIn, ownInputOf, type OwnInput } from '../sandbox/learn/own-input.js';
import { releaseOfScheduler } from '../sandbox/own-binary.js';

export interface LearnOptions
  extends
    Pick<SessionOptions, 'paths' | 'stdin' | 'cwd' | 'kubernetesVersion' | 'namespace' | 'values' | 'hostRoot'>,
    BinaryOptions {
  /** Where the facts are written. Without it they are only returned. */
  readonly out?: string;
  /** Replace a file at `out` that is no facts file. */
  readonly force?: boolean;
  /** A build of your own. `paths` are then the configs or manifests that use its plugins. */
  readonly schedulerBinary?: string;
}

export interface Learned {
  readonly schemaVersion: 1;
  /** The full version of the scheduler, such as `1.36.3`. */
  readonly kubernetesVersion: string;
  /** The content of the facts file. */
  readonly text: string;
  /** The flags that no release which schedkit ships has. */
  readonly newFlags: readonly string[];
  /** A custom build's own plugins. */
  readonly plugins: readonly {
    readonly name: string;
    readonly extensionPoints: readonly string[];
    readonly needs: string;
  }[];
  /** Plugins that the input enables, and the build does not have. */
  readonly missingPlugins: readonly string[];
  readonly notObserved: readonly NotChecked[];
}

/** Fails before the long run, and not after it. */
function requireWritable(out: string, path: string, force = false): void {
  if (existsSync(path) && !force) {
    const present = readNamedFile(path);
    if (present.text && !isFactsFile(present))
      throw new SchedkitError('unwritable', `${out} exists and is no facts file; give --force to replace it`);
  }
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw new SchedkitError('unwritable', `cannot write ${out}: ${causeOf(error)}`);
  }
}

async function readOwnInput(options: LearnOptions, release: string): Promise<OwnInput> {
  const session = await openSession({ ...options, kubernetesVersion: release, projectConfig: false });
  requireRendered(session);
  const input = ownInputOf(examine(session).scopes);
  if (!input.uses.length && options.paths?.length)
    throw new SchedkitError(
      'nothing-recognised',
      `found no config of a custom scheduler in ${options.paths.join(', ')}`,
    );
  return input;
}

function summaryOf(data: ReleaseData): Learned {
  const { version, flags, plugins, custom, notObserved } = data;
  const isKnown = (flag: string) => knownReleases().some((release) => own(release.data.flags, flag) !== undefined);
  return {
    schemaVersion: 1,
    kubernetesVersion: version,
    text: formatFacts(data),
    newFlags: Object.keys(flags).filter((flag) => !isKnown(flag)),
    plugins: Object.entries(custom?.plugins ?? {}).map(([name, requests]) => ({
      name,
      extensionPoints: own(plugins, name) ?? [],
      needs: describeRequests(requests.map(requestOf)),
    })),
    missingPlugins: custom?.lacks ?? [],
    notObserved,
  };
}

/** Finds a scheduler and an API server of one release. `located` is what finds the rest of that release's binaries. */
async function locate(options: LearnOptions, custom: string | undefined) {
  const { kubernetesVersion } = options;
  const describe = async (binary: string) => {
    const [version, flags] = [await versionOfBinary(binary), await readFlags(binary)];
    // A build that was given no version still knows which release it would emulate.
    return { binary, version, ...flags, told: releaseIn(version) ?? flags.flagValues['emulated-version']?.at(-1) };
  };
  const ofCustom = custom === undefined ? undefined : await releaseOfScheduler(custom).then(() => describe(custom));
  const wanted = kubernetesVersion === undefined ? ofCustom?.told : parseRelease(kubernetesVersion);
  const { version: located } = await obtain(
    'kube-apiserver',
    wanted ? [kubernetesVersion ?? wanted] : ANY_EXACT,
    options,
  );
  const apiServer = await findBinary('kube-apiserver', located, options);
  const { told, version, ...scheduler } =
    ofCustom ?? (await describe(await findBinary('kube-scheduler', located, options)));

  const ofServer = await versionOfBinary(apiServer);
  const release = releaseIn(ofServer) ?? wanted ?? told;
  if (release === undefined)
    throw new SchedkitError('usage', `${apiServer} does not state its version; give --kubernetes-version`);
  const other = [wanted, told].find((each) => each !== undefined && each !== release);
  if (other) {
    const clash = other === told ? `${scheduler.binary} is of ${other}` : `${other} was asked for`;
    throw new SchedkitError(
      'usage',
      `${apiServer} is of Kubernetes ${release}, but ${clash}; use the binaries of one release`,
    );
  }
  return { ...scheduler, release, located, version: version ?? ofServer ?? `${release}.0` };
}

/** Asks real binaries for all that schedkit knows of a release, or of a custom build. It reaches only servers that it starts. */
export async function learn(options: LearnOptions): Promise<Learned> {
  const { cwd = '.', out, schedulerBinary } = options;
  if (schedulerBinary === undefined && (options.paths?.length || options.hostRoot !== undefined))
    throw new SchedkitError('usage', 'configs and manifests are of use only with --scheduler-binary');
  if (out !== undefined) requireWritable(out, resolve(cwd, out), options.force);
  const custom = schedulerBinary === undefined ? undefined : resolve(cwd, schedulerBinary);
  const { binary, located, ...lesson } = await locate(options, custom);

  const input = custom === undefined ? undefined : await readOwnInput(options, lesson.release);
  // A flag that the build does not have would keep it from starting at all.
  const args = input?.flags.filter((flag) => own(lesson.flags, flagNameIn(flag)) !== undefined) ?? [];
  const learnee = { binary, args, secrets: input?.secrets ?? [] };
  const learned = summaryOf(await observe({ ...lesson, learnee, input }, { ...options, kubernetesVersion: located }));
  if (out !== undefined) writeAtomically([{ path: resolve(cwd, out), content: learned.text, mode: 0o644 }]);
  return learned;
}
