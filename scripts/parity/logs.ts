// Captures what a real kube-scheduler logs in each situation that schedkit reads from a log.
import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIG_HEADER } from '../../src/core/config/schema.js';
import type { BinaryOptions } from '../../src/node/binaries/binaries.js';
import { runCommand } from '../../src/node/processes/command.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { startAuthorizer, type Decide } from '../../src/sandbox/learn/authorizer.js';
import { setStage } from '../../src/sandbox/learn/requests.js';
import { MARK, SCENARIOS, Stage } from '../../src/sandbox/learn/scenarios.js';
import { Watcher, type Run, type WatchedStart } from '../../src/sandbox/learn/watcher.js';

type Logs = Record<string, string>;

const REFUSED: Record<string, readonly [config: object, ...args: string[]]> = {
  'unknown-flag': [{}, '--port=0'],
  'bad-flag-value': [{}, '--vmodule=bad'],
  'unknown-gate': [{}, '--feature-gates=NoSuchGate=true'],
  'unknown-field': [{ paralelism: 4 }],
  'old-version': [{ apiVersion: 'kubescheduler.config.k8s.io/v1beta1' }],
  'unknown-plugin': [{ profiles: [{ plugins: { score: { enabled: [{ name: 'NoSuchPlugin' }] } } }] }],
  'lease-timing': [{ delayCacheUntilActive: true, leaderElection: { retryPeriod: '9s' } }],
};

async function refusals(binary: string, folder: string): Promise<Logs> {
  const logs: Logs = {};
  const run = async (...args: string[]) => {
    const { stderr } = await runCommand(binary, ['--secure-port=0', ...args], { cwd: folder });
    // The usage text that follows a refused flag is long, and is no log.
    return stderr.replace(/^Usage:[^]*(?=^Error: )/m, '');
  };
  for (const [name, [config, ...args]] of Object.entries(REFUSED)) {
    writeFileSync(join(folder, 'config.json'), JSON.stringify({ ...CONFIG_HEADER, ...config }));
    logs[name] = await run('--config=config.json', '--master=https://127.0.0.1:1', ...args);
  }
  return { ...logs, 'no-kubeconfig': await run(), 'no-config-file': await run('--config=/absent/config.yaml') };
}

async function situations(watcher: Watcher, hasClaimCheck: boolean): Promise<Logs> {
  const resources = await setStage(watcher);
  const logOf = ({ scheduler }: Run) => `${scheduler.child.lastLines.join('\n')}\n`;
  const capture = (start: WatchedStart, work: (run: Run) => Promise<unknown>) =>
    watcher.run(start, async (run) => work(run).then(() => logOf(run)));
  // Not what schedkit makes of the log ends a capture, but a request that the server has seen.
  const after = (resource: string, times: number) => async (run: Run) => {
    await run.sees(resource, () => run.requests.filter((request) => request.resource === resource).length >= times);
    await sleep(300);
  };
  const denying =
    (denied: string): Decide =>
    ({ resource }) =>
      resource !== denied;
  const electing = (resourceName: string) => ({ elects: true, config: { leaderElection: { resourceName } } });
  const logs: Logs = {
    leader: await capture(electing('taken'), after('leases', 3)),
    standby: await capture(electing('taken'), after('leases', 1)),
    'lease-denied': await capture({ ...electing('denied'), allows: denying('leases') }, after('leases', 1)),
    'list-denied': await capture({ allows: denying('nodes') }, after('nodes', 2)),
  };
  if (!hasClaimCheck) return logs;
  const claiming = { config: { profiles: [{ schedulerName: MARK }] }, allows: denying('resourceclaims/binding') };
  const claim = await capture(claiming, async (run) => {
    const playing = SCENARIOS.find(({ purpose }) => purpose === 'devices')?.play;
    void playing?.(new Stage(watcher.plane.admin, run, resources, MARK)).catch(() => undefined);
    await after('resourceclaims/binding', 1)(run);
  });
  return { ...logs, 'claim-refused': claim };
}

export function captureLogs(
  binary: string,
  options: BinaryOptions & { kubernetesVersion: string },
  hasClaimCheck: boolean,
): Promise<Logs> {
  return inWorkspace(async (folder) => {
    const authorizer = await startAuthorizer(folder);
    const plane = await startControlPlane({ ...options, audit: false, apiServerArgs: authorizer.apiServerArgs });
    try {
      const watcher = new Watcher(
        { binary, args: [], secrets: [], signal: plane.supervisor.failed },
        plane,
        authorizer,
      );
      const logs = { ...(await refusals(binary, folder)), ...(await situations(watcher, hasClaimCheck)) };
      const anywhere = (text: string) => text.replaceAll(`${hostname()}_`, 'node-1_').replace(/(?<=^\t)\S*\//gm, '');
      return Object.fromEntries(Object.entries(logs).map(([name, text]) => [name, anywhere(text)]));
    } finally {
      await plane.stop();
      authorizer.stop();
    }
  });
}
