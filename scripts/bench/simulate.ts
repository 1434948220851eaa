import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Simulation } from '../../src/index.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { binFolder } from './cluster.js';
import { clusterOf } from './inputs.js';
import { CLI, schedkit, seconds, timesOf, type Row } from './measure.js';

const [NODES, PODS] = [500, 5000];

/** The resident memory of a process and its children, in bytes. */
function memoryOf(pid: string): number {
  try {
    const own = 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    return children.reduce((sum, child) => sum + memoryOf(child), own);
  } catch {
    return 0;
  }
}

/** The time and the peak memory of one simulation, which must place every pod. */
async function sampled(input: string, pods: number, bin: string): Promise<{ ms: number; megabytes: number }> {
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, 'simulate', input, '--bin-dir', bin, '--format=json'], {
    env: {},
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, memoryOf(String(child.pid)))), 500);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const ms = performance.now() - started;
  clearInterval(timer);
  if ((JSON.parse(output) as Simulation).runs[0]?.placed !== pods) throw new Error(`not all of ${input} was placed`);
  return { ms, megabytes: Math.round(peak / 1e6) };
}

function inputOf(folder: string, pods: number): string {
  const path = join(folder, `cluster-${pods}.json`);
  writeFileSync(path, JSON.stringify(clusterOf(NODES, pods)));
  return path;
}

export async function simulate(folder: string): Promise<Row[]> {
  const [bin, input] = [await binFolder(folder), inputOf(folder, PODS)];
  const script = {
    argv: [
      process.execPath,
      join(import.meta.dirname, 'place-pods.js'),
      bin,
      input,
      ...(await freePorts(3)).map(String),
    ],
  };
  const [ours = 0, theirs = 0] = timesOf([schedkit(0, 'simulate', input, '--bin-dir', bin), script], 3, folder);
  const [single, tenfold] = [
    await sampled(input, PODS, bin),
    await sampled(inputOf(folder, 10 * PODS), 10 * PODS, bin),
  ];
  return [
    {
      work: 'simulate, 500 nodes, 5,000 pods',
      measured: `${seconds(ours)}; script ${seconds(theirs)}`,
      ratio: `${(ours / theirs).toPrecision(2)}×`,
      target: '≤ 0.7×',
      met: ours <= 0.7 * theirs,
    },
    {
      work: 'simulate, ten times the pods',
      measured: `${seconds(tenfold.ms)}; one time ${seconds(ours)}`,
      ratio: `${(tenfold.ms / ours).toPrecision(2)}×`,
      target: '≤ 12×',
      met: tenfold.ms <= 12 * ours,
    },
    {
      work: 'its peak memory, with the servers',
      measured: `${tenfold.megabytes} MB; one time ${single.megabytes} MB`,
      ratio: `${(tenfold.megabytes / single.megabytes).toPrecision(2)}×`,
      target: '',
    },
  ];
}
