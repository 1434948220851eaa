// Where `render --into` wires a config into k3s or RKE2, under any of their launchers.
import posix from 'path-browserify';
import { keyOfPlace } from '../../documents/locate.js';
import { distinct, groupBy } from '../../documents/objects.js';
import { SchedkitError } from '../../errors.js';
import type { Launch } from '../../setup/launch.js';
import type { Survey } from '../distribution.js';
import { yamlFile, type Plan, type Site } from '../plan.js';
import { controlPlaneServersIn } from './cluster-api.js';
import { installationsIn, installedServer, mayBeServerFile } from './config-files.js';
import { k3dServersIn } from './k3d.js';
import { productOf, productOfPath, type Product } from './product.js';
import { rancherServersIn } from './provisioning.js';
import {
  configFlagOf,
  dataDirIn,
  dataDirOf,
  knowsDataDir,
  kubeconfigUnder,
  runsScheduler,
  serverLaunch,
  usesSqlite,
  type Server,
} from './server.js';
import { SCHEDULER_ARG } from './settings.js';

export const CONFIG_IN_DATA_DIR = 'server/kube-scheduler.yaml';
export const DROP_IN = '90-scheduler.yaml';

export function noteSqlite(plan: Plan): void {
  if (plan.config.get('leaderElection', 'leaderElect').value === true)
    plan.notes.push(
      'With SQLite, k3s passes --leader-elect=false, which beats the file: the election runs only with etcd or an external database.',
    );
}

/** What the files say stands. Where they say nothing, the directory may be on a command line that they do not show. */
function dataDirFor(server: Server, plan: Plan, kubeconfig: string | undefined): string {
  const own = dataDirOf(server);
  if (!knowsDataDir(server)) {
    if (plan.options.dataDir !== undefined) return plan.dataDir(own);
    throw new SchedkitError('usage', "the server's data directory is relative or a placeholder; give --data-dir");
  }
  if (server.mayHaveFlags && !server.settings.last('data-dir'))
    return plan.dataDir((productOfPath(kubeconfig) ? undefined : dataDirIn(kubeconfig)) ?? own);
  if (plan.dataDir(own) === own) return own;
  throw new SchedkitError('usage', `the server's own data directory is ${own}; leave out --data-dir`);
}

/** A kubeconfig of the user's own stays. One that belongs to another distribution or data directory does not. */
function isUsersOwn(kubeconfig: string | undefined, { files }: Launch, { isCreatedOnNodes }: Survey): boolean {
  if (!kubeconfig?.startsWith('/') || dataDirIn(kubeconfig) || isCreatedOnNodes(kubeconfig)) return false;
  const lookup = files(kubeconfig, 'kubeconfig');
  return lookup.state !== 'absent' || Boolean(lookup.assumes?.length);
}

/** A path at which the launcher brings no other file. */
function freePath(wanted: string, { node }: Server): string {
  let path = wanted;
  for (let count = 2; count < 10 && node(path, 'other').state === 'found'; count++)
    path = wanted.replace(/\.yaml$/, `-${count}.yaml`);
  return path;
}

/** `servers` are those of one cluster that have the same config, or have none and are to get one. */
function siteOf(lead: Server, servers: readonly Server[], survey: Survey): Site {
  const isNew = configFlagOf(serverLaunch(lead)) === undefined;
  const toLists = isNew ? servers.flatMap(({ settings }) => settings.makeList(SCHEDULER_ARG)) : [];
  const launch = { ...serverLaunch(lead), readFrom: lead.sources?.map((source) => ({ source, start: 0, end: 0 })) };
  return {
    launch,
    wire(plan, hasConfig) {
      const kubeconfig = plan.config.get('clientConnection', 'kubeconfig').text;
      const dataDir = dataDirFor(lead, plan, kubeconfig);
      if (!isUsersOwn(kubeconfig, launch, survey)) plan.useKubeconfig(kubeconfigUnder(dataDir));
      if (dataDir !== dataDirOf(lead))
        plan.notes.push(`The server's data directory is taken to be ${dataDir}, which its files do not show.`);
      if (usesSqlite(lead)) noteSqlite(plan);
      plan.notes.push(...(launch.gaps ?? []).map(({ what, why }) => `Look at ${what}: ${why}.`));
      if (hasConfig) return { edits: [], steps: [lead.restart] };

      const path = lead.configPath ? freePath(lead.configPath, lead) : posix.join(dataDir, CONFIG_IN_DATA_DIR);
      const { edits, files = [], step } = lead.deliver(path, plan.configText());
      const steps = [...(step ? [step] : []), lead.restart];
      const item = `config=${path}`;
      const added = servers.flatMap(({ add }) => add(SCHEDULER_ARG, item).edits ?? []);
      if (!added.length && lead.dropIns) {
        const dropIn = yamlFile(posix.join(lead.dropIns, DROP_IN), { [`${SCHEDULER_ARG}+`]: [item] });
        return { edits, files: [...files, dropIn], steps };
      }
      const passed = distinct([...toLists, ...added], ({ op, at }) => `${op} ${keyOfPlace(at)}`);
      return { edits: [...passed, ...edits], files, steps };
    },
  };
}

export function sitesOf(product: Product, survey: Survey): Site[] {
  const installed = installationsIn(survey, mayBeServerFile)
    .filter((each) => (each.product ?? productOf(each.settings) ?? product) === product)
    .map((each) => installedServer(each, product, survey));
  const servers = [...installed, ...k3dServersIn(survey), ...rancherServersIn(survey), ...controlPlaneServersIn(survey)]
    .filter((server) => server.product === product)
    .filter(runsScheduler);
  return [...groupBy(servers, ({ described }) => keyOfPlace(described.at)).values()].flatMap((cluster) => {
    const byConfig = groupBy(cluster, (server) => configFlagOf(serverLaunch(server)));
    if (byConfig.size > 1) byConfig.delete(undefined);
    return [...byConfig.values()].flatMap((same) => (same[0] ? siteOf(same[0], same, survey) : []));
  });
}
