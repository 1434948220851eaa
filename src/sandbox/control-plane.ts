import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { toYaml } from '../core/documents/emit.js';
import { causeOf } from '../core/errors.js';
import { findBinary, type BinaryOptions } from '../node/binaries/binaries.js';
import { ETCD_ENVIRONMENT } from '../node/binaries/etcd.js';
import { ANY_EXACT, obtain } from '../node/binaries/obtainable.js';
import { ApiClient } from '../node/cluster/api-client.js';
import { freePorts } from '../node/processes/ports.js';
import { processService } from '../node/processes/process-service.js';
import type { Child } from '../node/processes/process.js';
import { Supervisor } from '../node/processes/service.js';
import { createWorkspace } from '../node/processes/workspace.js';
import {
  addNode,
  addPod,
  waitForBinding,
  type BindingOptions,
  type NodeOptions,
  type PodName,
  type PodOptions,
} from './fixtures.js';

export interface ControlPlaneUser {
  readonly name: string;
  readonly groups?: readonly string[];
}

export interface ControlPlaneOptions extends BinaryOptions {
  /** Default: the newest exact release whose binaries can be had. */
  readonly kubernetesVersion?: string;
  /** Users that get a token. Service accounts need no entry: ask the server for their token. */
  readonly users?: readonly ControlPlaneUser[];
  /** Also run the controller that fills aggregated ClusterRoles such as `view`. */
  readonly aggregation?: boolean;
  /** Default: true. */
  readonly audit?: boolean;
  readonly apiServerArgs?: readonly string[];
  /** Variables for etcd and the API server, such as GOGC. They see no others. */
  readonly serverEnv?: Readonly<Record<string, string>>;
}

/** etcd and kube-apiserver on loopback, with RBAC and admission. There is no kubelet. */
export interface ControlPlane {
  readonly server: string;
  readonly etcdUrl: string;
  /** A private folder that is removed on `stop`. */
  readonly directory: string;
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly admin: ApiClient;
  /** The path of the audit log, at the Metadata level and without the administrator's requests. */
  readonly auditLog: string;
  readonly pids: Readonly<Record<string, number | undefined>>;
  /** Holds the services; add your own to have them stopped first. */
  readonly supervisor: Supervisor;
  tokenOf(user: ControlPlaneUser): string | undefined;
  /** A client with this token, or an anonymous one. */
  clientFor(token: string | undefined): ApiClient;
  /** Writes a kubeconfig with this token, and returns its path. */
  kubeconfigFor(token: string | undefined): string;
  /** Creates a ready node that pods can be bound to. */
  addNode(name: string, options?: NodeOptions): Promise<void>;
  /** Creates a pod, with its namespace and its account if they are missing. */
  addPod(name: string, options?: PodOptions): Promise<PodName>;
  /** The node that a scheduler gives a pod. A bare name is in the namespace `default`. */
  waitForBinding(pod: string | PodName, options?: BindingOptions): Promise<string>;
  stop(): Promise<void>;
  /** Leaves the processes and the folder in place after this process has ended. */
  keep(): Promise<void>;
}

const ADMIN = { name: 'schedkit-admin', groups: ['system:masters'] };
const PORT_TRIES = 3;

/** A kubeconfig with one cluster, and a user with this token or with none. */
export const kubeconfigOf = (cluster: Readonly<Record<string, string>>, token?: string): object => ({
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name: 'schedkit', cluster }],
  users: [{ name: 'schedkit', user: token ? { token } : {} }],
  contexts: [{ name: 'schedkit', context: { cluster: 'schedkit', user: 'schedkit' } }],
  'current-context': 'schedkit',
});

export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { kubernetesVersion } = options;
  const { version: release } = await obtain(
    'kube-apiserver',
    kubernetesVersion === undefined ? ANY_EXACT : [kubernetesVersion],
    options,
  );
  const binaries = {
    etcd: await findBinary('etcd', release, options),
    apiServer: await findBinary('kube-apiserver', release, options),
    controllers: options.aggregation ? await findBinary('kube-controller-manager', release, options) : undefined,
  };
  for (let tries = 1; ; tries++) {
    try {
      return await start(binaries, options);
    } catch (error) {
      // Another process may take a port between our choosing it and the server's binding it.
      if (tries === PORT_TRIES || !causeOf(error).includes('address already in use')) throw error;
    }
  }
}

async function start(
  binaries: { etcd: string; apiServer: string; controllers: string | undefined },
  { users = [], audit = true, apiServerArgs = [], serverEnv, signal }: ControlPlaneOptions,
): Promise<ControlPlane> {
  const [clientPort = 0, peerPort = 0, securePort = 0] = await freePorts(3);
  const workspace = await createWorkspace();
  const at = (name: string) => join(workspace.path, name);
  const write = (content: string, name = `kubeconfig-${randomBytes(4).toString('hex')}`) => {
    writeFileSync(at(name), content, { mode: 0o600 });
    return at(name);
  };

  const keyOf = ({ name, groups = [] }: ControlPlaneUser) => JSON.stringify([name, groups]);
  const tokens = new Map(
    [ADMIN, ...users].map((user) => [keyOf(user), { user, token: randomBytes(24).toString('hex') }]),
  );
  const tokenOf = (user: ControlPlaneUser) => tokens.get(keyOf(user))?.token;
  const csv = (...cells: string[]) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(',')}\n`;
  const tokenFile = [...tokens.values()].map(({ user: { name, groups = [] }, token }) =>
    csv(token, name, name, ...(groups.length ? [groups.join(',')] : [])),
  );
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = write(privateKey.export({ type: 'sec1', format: 'pem' }).toString(), 'service-accounts.key');

  const server = `https://127.0.0.1:${securePort}`;
  // The server signs its own certificate; trusting that one alone proves that the port is ours.
  const certificate = at('certs/apiserver.crt');
  const agent = new Agent({ keepAlive: true });
  let ca: Buffer | undefined;
  const clientFor = (token: string | undefined) =>
    new ApiClient({
      server,
      options: () => ({
        agent,
        ca: ca ?? readFileSync(certificate),
        headers: token ? { authorization: `Bearer ${token}` } : {},
      }),
    });
  const kubeconfigFor = (token: string | undefined) =>
    write(toYaml(kubeconfigOf({ server, 'certificate-authority': certificate }, token)));
  const admin = clientFor(tokenOf(ADMIN));
  const kubeconfig = kubeconfigFor(tokenOf(ADMIN));
  const answers = (path: string, waiting: AbortSignal) =>
    admin.request('GET', path, { signal: waiting }).catch(() => undefined);

  const supervisor = new Supervisor();
  const children = new Map<string, Child>();
  const run = (definition: Parameters<typeof processService>[0]) =>
    supervisor.start(
      processService({
        ...definition,
        env: { ...definition.env, ...serverEnv },
        cwd: workspace.path,
        onStart: (child) => children.set(definition.name, child),
      }),
    );

  const [clientUrl, peerUrl] = [`http://127.0.0.1:${clientPort}`, `http://127.0.0.1:${peerPort}`];
  let serving = false;
  const etcd = run({
    name: 'etcd',
    binary: binaries.etcd,
    args: [
      ...['--data-dir', at('etcd'), '--unsafe-no-fsync', '--heartbeat-interval=5', '--election-timeout=50'],
      ...['--listen-client-urls', clientUrl, '--advertise-client-urls', clientUrl, '--listen-peer-urls', peerUrl],
      ...['--initial-advertise-peer-urls', peerUrl, '--initial-cluster', `default=${peerUrl}`],
    ],
    env: ETCD_ENVIRONMENT,
    onLine: (line) => (serving ||= line.includes('ready to serve client requests')),
    isReady: () => serving,
  });

  const auditPolicy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [{ level: 'None', users: [ADMIN.name, 'system:apiserver'] }, { level: 'Metadata' }],
  };
  let last = run({
    name: 'kube-apiserver',
    after: [etcd],
    binary: binaries.apiServer,
    args: [
      ...[`--etcd-servers=${clientUrl}`, `--secure-port=${securePort}`, `--cert-dir=${at('certs')}`],
      ...['--bind-address=127.0.0.1', '--advertise-address=127.0.0.1', '--endpoint-reconciler-type=none'],
      ...['--authorization-mode=Node,RBAC', '--enable-admission-plugins=NodeRestriction', '--allow-privileged=true'],
      ...[`--token-auth-file=${write(tokenFile.join(''), 'tokens.csv')}`, '--service-cluster-ip-range=10.0.0.0/24'],
      ...[`--service-account-key-file=${signingKey}`, `--service-account-signing-key-file=${signingKey}`],
      '--service-account-issuer=https://schedkit.invalid',
      ...(audit
        ? [`--audit-policy-file=${write(toYaml(auditPolicy), 'audit.yaml')}`, `--audit-log-path=${at('audit.log')}`]
        : []),
      ...apiServerArgs,
    ],
    async isReady(waiting) {
      for (const path of ['/readyz', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-system']) {
        if (!existsSync(certificate) || !(await answers(path, waiting))?.ok) return false;
      }
      ca = readFileSync(certificate);
      return true;
    },
  });

  if (binaries.controllers) {
    last = run({
      name: 'kube-controller-manager',
      after: [last],
      binary: binaries.controllers,
      args: [
        `--kubeconfig=${kubeconfig}`,
        '--controllers=clusterrole-aggregation',
        '--leader-elect=false',
        '--secure-port=0',
        '--kube-api-qps=500',
        '--kube-api-burst=500',
      ],
      async isReady(waiting) {
        const role = await answers('/apis/rbac.authorization.k8s.io/v1/clusterroles/admin', waiting);
        // A rule of `view` has then come up through `edit`.
        return (
          role?.body.get('rules').items.some((rule) => rule.get('resources').texts.includes('namespaces')) ?? false
        );
      },
    });
  }

  const stop = async () => {
    signal?.removeEventListener('abort', stopSoon);
    await supervisor.stop();
    agent.destroy();
    await workspace.remove();
  };
  const stopSoon = () => void stop();
  signal?.addEventListener('abort', stopSoon);
  try {
    signal?.throwIfAborted();
    await last.ready;
  } catch (error) {
    await stop();
    throw error;
  }
  const directory = workspace.path;
  return {
    server,
    etcdUrl: clientUrl,
    directory,
    kubeconfig,
    admin,
    auditLog: at('audit.log'),
    pids: Object.fromEntries([...children].map(([name, { pid }]) => [name, pid])),
    supervisor,
    tokenOf,
    clientFor,
    kubeconfigFor,
    addNode: (name, options) => addNode(admin, name, options),
    addPod: (name, options) => addPod(admin, name, options),
    waitForBinding: (pod, options) =>
      waitForBinding(admin, typeof pod === 'string' ? { namespace: 'default', name: pod } : pod, options),
    stop,
    async keep() {
      signal?.removeEventListener('abort', stopSoon);
      agent.destroy();
      await Promise.all([workspace.keep(), ...[...children.values()].map((child) => child.release())]);
    },
  };
}
