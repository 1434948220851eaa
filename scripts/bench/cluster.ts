import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { resourcePath } from '../../src/node/cluster/api-client.js';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { Field } from '../../src/core/documents/field.js';
import { objectsIn } from '../../src/core/documents/objects.js';
import { findBinary, render, run, startControlPlane, writeRendering, type PodName } from '../../src/index.js';
import { PACKAGED_RELEASE } from '../../src/node/binaries/obtainable.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { NAMESPACES, rbacOf, reviewOf, writePieces } from './inputs.js';
import { median, schedkit, seconds, timesOf, type Row } from './measure.js';

const binaries = { env: process.env, progress: console.error };
const CONNECTIONS = 16;

async function inParallel(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  await Promise.all(
    Array.from({ length: CONNECTIONS }, async () => {
      while (next < count) await work(next++);
    }),
  );
}

export async function reviews(folder: string): Promise<Row[]> {
  const [bindings, asked, answered] = [5000, 10_000, 1_000_000];
  const plane = await startControlPlane({ ...binaries, audit: false });
  let theirs: number;
  try {
    await inParallel(NAMESPACES, (index) =>
      plane.admin.expect('POST', '/api/v1/namespaces', { body: { metadata: { name: `team-${index}` } } }),
    );
    await inParallel(bindings, async (index) => {
      for (const { apiVersion, kind, namespace, field } of objectsIn(
        Field.of(rbacOf(index), 'rbac', 'generated').document,
      )) {
        await plane.admin.expect('POST', resourcePath({ apiVersion, resource: `${kind.toLowerCase()}s`, namespace }), {
          body: field.value,
        });
      }
    });
    const started = performance.now();
    await inParallel(asked, (index) =>
      plane.admin.expect('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
        body: reviewOf(index, bindings),
      }),
    );
    theirs = (1000 * asked) / (performance.now() - started);
  } finally {
    await plane.stop();
  }
  const policy = writePieces(join(folder, 'rbac.yaml'), (index) => `---\n${toYamlDocuments(rbacOf(index))}`, {
    count: bindings,
  });
  const lines = writePieces(
    join(folder, 'reviews.jsonl'),
    (index) => `${JSON.stringify(reviewOf(index, bindings))}\n`,
    { count: answered },
  );
  const [ms = 0] = timesOf([schedkit(0, 'can-i', '--reviews', lines, '-f', policy)], 3, folder);
  const ours = (1000 * answered) / ms;
  const measured = `${Math.round(ours)} a second; API server ${Math.round(theirs)}`;
  return [
    {
      work: 'can-i --reviews, 5,000 bindings',
      measured,
      ratio: `${Math.round(ours / theirs)}×`,
      target: '≥ 100×',
      met: ours >= 100 * theirs,
    },
  ];
}

/** A folder with etcd, the API server and the scheduler. */
export async function binFolder(folder: string): Promise<string> {
  const [etcd, scheduler] = [
    await findBinary('etcd', PACKAGED_RELEASE, binaries),
    await findBinary('kube-scheduler', PACKAGED_RELEASE, binaries),
  ];
  const bin = join(folder, 'bin');
  execFileSync('sh', [
    '-c',
    'mkdir "$0" && ln -s "$1" "$2"/kube-apiserver "$2"/kube-scheduler "$0"',
    bin,
    etcd,
    dirname(scheduler),
  ]);
  return bin;
}

export async function verify(folder: string): Promise<Row[]> {
  const bin = await binFolder(folder);
  writeRendering(render('deployment'), join(folder, 'setup'));
  const script = {
    argv: ['bash', join(import.meta.dirname, 'start-binaries.sh'), bin, ...(await freePorts(4)).map(String)],
  };
  const [ours = 0, theirs = 0] = timesOf([schedkit(0, 'verify', 'setup', '--bin-dir', bin), script], 9, folder);
  return [
    {
      work: 'verify, a rendered Deployment',
      measured: `${seconds(ours)}; script ${seconds(theirs)}`,
      ratio: `${(ours / theirs).toPrecision(3)}×`,
      target: '≤ 1.25×',
      met: ours <= 1.25 * theirs,
    },
  ];
}

/** Pods fail for 18 to 26 s on a cluster without nodes; then one node comes. */
export async function firstBinding(): Promise<Row[]> {
  const user = { name: 'scheduler', groups: ['system:masters'] };
  const plane = await startControlPlane({ ...binaries, audit: false, users: [user] });
  const common = { ...binaries, kubeconfig: plane.kubeconfigFor(plane.tokenOf(user)), securePort: 0 };
  const schedulers = [
    run({ ...common, set: ['profiles[0].schedulerName=plain'] }),
    run({ ...common, presets: ['scale-from-zero'], set: ['profiles[0].schedulerName=tuned'] }),
  ];
  try {
    await Promise.all(schedulers.map(({ ready }) => ready));
    const pods = { plain: [] as PodName[], tuned: [] as PodName[] };
    for (let index = 0; index < 5; index++) {
      for (const [schedulerName, own] of Object.entries(pods))
        own.push(await plane.addPod(`${schedulerName}-${index}`, { schedulerName }));
      await sleep(index < 4 ? 2000 : 18_000);
    }
    await plane.addNode('first');
    const came = performance.now();
    const waitOf = (pod: PodName) => plane.waitForBinding(pod).then(() => performance.now() - came);
    const [plain = 0, tuned = 0] = (
      await Promise.all(Object.values(pods).map((own) => Promise.all(own.map(waitOf))))
    ).map(median);
    return [
      {
        work: 'first node to binding, with scale-from-zero',
        measured: `${seconds(tuned)}; without ${seconds(plain)}`,
        ratio: `${(tuned / plain).toPrecision(2)}×`,
        target: '',
      },
    ];
  } finally {
    await Promise.all(schedulers.map((scheduler) => scheduler.stop()));
    await plane.stop();
  }
}
