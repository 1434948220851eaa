import { resolve } from 'node:path';
import { kubeconfigFlags } from '../../core/distributions/arguments.js';
import { embeddedConfig } from '../../core/distributions/microshift.js';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import type { AccessRequest } from '../../core/rbac/request.js';
import { releaseOfFacts } from '../../core/releases/release.js';
import { KNOWN_RELEASES, minorOf, NEWEST_RELEASE, parseRelease } from '../../core/releases/version.js';
import { FULL_DELEGATION, needsOf } from '../../core/setup/needs.js';
import { DEFAULT_PORT } from '../../core/setup/setup.js';
import { tlsFlags } from '../../core/setup/tls.js';
import { findBinary } from '../../node/binaries/binaries.js';
import { obtain, withStandIns } from '../../node/binaries/obtainable.js';
import type { ApiClient } from '../../node/cluster/api-client.js';
import { connect } from '../../node/cluster/connect.js';
import { waitForApiServer } from '../../node/cluster/readiness.js';
import { placeFiles } from '../../node/files/write-rendering.js';
import { readLearnt } from '../../node/input/facts.js';
import { withDeadline } from '../../node/processes/service.js';
import { releaseOfScheduler } from '../../sandbox/own-binary.js';
import { planOf } from '../render.js';
import { SchedulerFailure, type RunOptions } from './options.js';

export interface Prepared {
  readonly client: ApiClient;
  readonly binary: string;
  readonly release: string;
  readonly config: string;
  readonly args: readonly string[];
  readonly elects: boolean;
  readonly vital: readonly AccessRequest[];
}

function configure(options: RunOptions, dataDir: string, kubeconfig: string, release: string) {
  const plan = planOf(
    { ...options, name: undefined, kubernetesVersion: release },
    options.schedulerBinary !== undefined,
  );
  const elects = options.leaderElect ?? plan.config.get('leaderElection', 'leaderElect').value === true;
  const file = embeddedConfig(plan, dataDir, kubeconfig, elects);
  const vital = needsOf(plan.effective(), plan.options.binary, FULL_DELEGATION).flatMap(({ request, blocks }) =>
    blocks ? request : [],
  );
  const flags = {
    config: file.path,
    ...kubeconfigFlags(kubeconfig),
    'bind-address': options.bindAddress ?? '127.0.0.1',
    'secure-port': options.securePort ?? DEFAULT_PORT,
  };
  const args = [
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...tlsFlags(options.tls ?? {}, plan.release),
  ];
  return { file, elects, vital, args };
}

/** Validates the config, waits for the API server, gets the binary, and writes the config. */
export async function prepare(
  options: RunOptions,
  dataDir: string,
  signal: AbortSignal,
  waitMs: number,
): Promise<Prepared & { waitedMs: number }> {
  const { cwd = '.', binDir, schedulerBinary, kubernetesVersion } = options;
  const kubeconfig = resolve(cwd, options.kubeconfig);
  const given =
    schedulerBinary === undefined
      ? binDir && (await findBinary('kube-scheduler', NEWEST_RELEASE, options))
      : resolve(cwd, schedulerBinary);
  const built = given && (await releaseOfScheduler(given));
  const stated = kubernetesVersion === undefined ? built : parseRelease(kubernetesVersion);
  // A config that no release would take is refused at once, and not after the wait for the API server.
  const refusals = (stated ? [stated] : [...KNOWN_RELEASES, ...readLearnt(options).map(releaseOfFacts)]).map(
    (release) => {
      try {
        return void configure(options, dataDir, kubeconfig, release);
      } catch (error) {
        return error;
      }
    },
  );
  if (!refusals.includes(undefined)) throw refusals.at(-1);

  const client = connect({ kubeconfig, timeoutMs: 10_000 }, { env: options.env, signal });
  let obstacle = 'it did not answer';
  const started = performance.now();
  const server = await withDeadline(signal, waitMs, (waiting) =>
    waitForApiServer(client, waiting, (words) => (obstacle = words)),
  );
  if (server === 'timed-out')
    throw new SchedulerFailure(
      `the API server ${withoutSecrets(client.connection.server)} was not usable in ${waitMs / 1000} s: ${obstacle}`,
    );
  const waitedMs = performance.now() - started;
  // A scheduler must not be newer than its API server.
  const wanted = stated ?? server.release ?? NEWEST_RELEASE;
  const versions =
    kubernetesVersion === undefined
      ? withStandIns(wanted).filter((each) => minorOf(each) <= minorOf(wanted))
      : [kubernetesVersion];
  const getting = { ...options, signal };
  const { version, release } = given
    ? { version: wanted, release: wanted }
    : await obtain('kube-scheduler', versions, getting);
  const { file, ...configured } = configure(options, dataDir, kubeconfig, release);
  const binary = given ?? (await findBinary('kube-scheduler', version, getting));
  placeFiles(dataDir, [file], true);
  return { ...configured, client, binary, release, config: file.path, waitedMs };
}
