// A plain script that places pods with the real scheduler. It starts the three binaries with their defaults, lifts the
// scheduler's rate limit, creates the objects over 16 connections, and waits until no pod is without a node.
// Usage: node place-pods.js BIN-DIR LIST.json CLIENT-PORT PEER-PORT API-PORT
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [bin, list, clientPort, peerPort, port] = process.argv.slice(2);
const { items } = JSON.parse(readFileSync(list, 'utf8'));
const cwd = mkdtempSync(join(tmpdir(), 'plain-'));
const children = [];
const start = (program, args) =>
  children.push(spawn(join(bin, program), args.split(' '), { cwd, env: {}, stdio: 'ignore' }));
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
});

const agent = new Agent({ keepAlive: true, rejectUnauthorized: false });
async function call(method, path, body) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const options = {
    host: '127.0.0.1',
    port,
    path,
    method,
    agent,
    headers: { authorization: 'Bearer token', 'content-type': type },
  };
  const response = await new Promise((resolve, reject) =>
    request(options, resolve).on('error', reject).end(JSON.stringify(body)),
  );
  const answer = await text(response);
  if (response.statusCode >= 300) throw new Error(answer);
  return answer;
}

async function each(kind, work) {
  const queue = items.filter((item) => item.kind === kind).values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

const kubeconfig = {
  clusters: [{ name: 'a', cluster: { server: `https://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true } }],
  users: [{ name: 'a', user: { token: 'token' } }],
  contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  'current-context': 'a',
};
writeFileSync(join(cwd, 'kubeconfig'), JSON.stringify(kubeconfig));
writeFileSync(join(cwd, 'tokens'), 'token,admin,admin,system:masters\n');
writeFileSync(
  join(cwd, 'key'),
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
);

const [client, peer] = [clientPort, peerPort].map((each) => `http://127.0.0.1:${each}`);
start(
  'etcd',
  `--data-dir etcd --listen-client-urls ${client} --advertise-client-urls ${client} --listen-peer-urls ${peer}`,
);
start(
  'kube-apiserver',
  `--etcd-servers ${client} --secure-port ${port} --cert-dir certs --bind-address 127.0.0.1 --advertise-address 127.0.0.1 ` +
    '--endpoint-reconciler-type none --authorization-mode RBAC --token-auth-file tokens --service-cluster-ip-range 10.0.0.0/24 ' +
    '--service-account-key-file key --service-account-signing-key-file key --service-account-issuer https://plain.invalid',
);
while (!(await call('GET', '/readyz').catch(() => false))) await sleep(50);
start(
  'kube-scheduler',
  '--kubeconfig kubeconfig --secure-port 0 --leader-elect=false --kube-api-qps 1000000 --kube-api-burst 1000000',
);

await each('Namespace', async (namespace) => {
  await call('POST', '/api/v1/namespaces', namespace);
  await call('POST', `/api/v1/namespaces/${namespace.metadata.name}/serviceaccounts`, {
    metadata: { name: 'default' },
  });
});
await each('Node', async (node) => {
  await call('POST', '/api/v1/nodes', node);
  await call('PATCH', `/api/v1/nodes/${node.metadata.name}`, { spec: { taints: null } });
});
await each('ReplicaSet', (set) => call('POST', `/apis/apps/v1/namespaces/${set.metadata.namespace}/replicasets`, set));
await each('Pod', (pod) => call('POST', `/api/v1/namespaces/${pod.metadata.namespace}/pods`, pod));
while (JSON.parse(await call('GET', '/api/v1/pods?limit=1&fieldSelector=spec.nodeName%3D')).items.length)
  await sleep(500);
process.exit();
