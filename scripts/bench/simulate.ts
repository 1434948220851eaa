import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { CONFIG_HEADER } from '../../src/core/config/schema.js';
import type { Simulation } from '../../src/index.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { startBrowser } from '../browser.js';
import { binFolder } from './cluster.js';
import { clusterOf } from './inputs.js';
import { CLI, median, schedkit, seconds, timesOf, type Row } from './measure.js';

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
async function sampled(
  inputs: readonly string[],
  pods: number,
  bin: string,
): Promise<{ ms: number; megabytes: number }> {
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, 'simulate', ...inputs, '--bin-dir', bin, '--format=json'], {
    env: {},
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, memoryOf(String(child.pid)))), 500);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const ms = performance.now() - started;
  clearInterval(timer);
  if ((JSON.parse(output) as Simulation).runs[0]?.placed !== pods)
    throw new Error(`not all of ${pods} pods were placed`);
  return { ms, megabytes: Math.round(peak / 1e6) };
}

function inputOf(folder: string, pods: number, nodes = NODES, bound = 0): string {
  const path = join(folder, `cluster-${pods}.json`);
  writeFileSync(path, JSON.stringify(clusterOf(nodes, pods, bound)));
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
  return [
    {
      work: 'simulate, 500 nodes, 5,000 pods',
      measured: `${seconds(ours)}; script ${seconds(theirs)}`,
      ratio: `${(ours / theirs).toPrecision(2)}×`,
      target: '≤ 0.7×',
      met: ours <= 0.7 * theirs,
    },
  ];
}

export async function growth(folder: string): Promise<Row[]> {
  const [bin, unspread] = [await binFolder(folder), join(folder, 'unspread.json')];
  const pluginConfig = [{ name: 'PodTopologySpread', args: { defaultingType: 'List' } }];
  writeFileSync(unspread, JSON.stringify({ ...CONFIG_HEADER, profiles: [{ pluginConfig }] }));
  const rows: Row[] = [];
  for (const [work, pods, config] of [
    ['simulate, 5,000 pods', PODS, []],
    ['simulate, 50,000 pods', 10 * PODS, []],
    ['the same, without default spreading', 10 * PODS, [unspread]],
  ] as const) {
    const tenth = await sampled([inputOf(folder, pods / 10), ...config], pods / 10, bin);
    const { ms, megabytes } = await sampled([inputOf(folder, pods), ...config], pods, bin);
    rows.push({
      work,
      measured: `${seconds(ms)}, ${megabytes} MB; a tenth ${seconds(tenth.ms)}`,
      ratio: `${(ms / tenth.ms).toPrecision(2)}×`,
      target: '≤ 12×',
      met: ms <= 12 * tenth.ms,
    });
  }
  return rows;
}

/** The largest cluster that Kubernetes supports. */
export async function largest(folder: string): Promise<Row[]> {
  const { ms, megabytes } = await sampled([inputOf(folder, 150_000, 5000, 149_000)], 150_000, await binFolder(folder));
  return [
    { work: 'simulate, 5,000 nodes, 150,000 pods', measured: `${seconds(ms)}, ${megabytes} MB`, ratio: '', target: '' },
  ];
}

export async function page(folder: string): Promise<Row[]> {
  const [bin, browser] = [await binFolder(folder), await startBrowser()];
  const timeToOpen = async (nodes: number) => {
    const [input, html] = [inputOf(folder, 5 * nodes, nodes), join(folder, 'page.html')];
    const args = [CLI, 'simulate', input, '--bin-dir', bin, '--preset=bin-packing', '--format=html'];
    writeFileSync(html, execFileSync(process.execPath, args, { env: {}, maxBuffer: Infinity }));
    const times: number[] = [];
    while (times.length < 5) {
      const [tab, started] = [await browser.newPage(), performance.now()];
      await tab.goto(pathToFileURL(html).href);
      await tab.screenshot();
      times.push(performance.now() - started);
      await tab.close();
    }
    return median(times);
  };
  try {
    const [small, large] = [await timeToOpen(100), await timeToOpen(1000)];
    const measured = `${seconds(large)}; a tenth ${seconds(small)}`;
    return [
      { work: 'the page, 1,000 nodes, 5,000 pods', measured, ratio: `${(large / small).toPrecision(2)}×`, target: '' },
    ];
  } finally {
    await browser.close();
  }
}
