// Compares schedkit's merge of Talos patches, and its verdict on the result, with the real talosctl's. Nothing here
// asks a node: talosctl only generates, patches and validates files.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { rootsOf, SECTION } from '../../src/core/distributions/talos/documents.js';
import { refusalsOf } from '../../src/core/distributions/talos/judge.js';
import { settingsOf } from '../../src/core/distributions/talos/machine.js';
import { machineOf, withPatch } from '../../src/core/distributions/talos/patch.js';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { isMapping } from '../../src/core/documents/field.js';
import { cached } from '../../src/core/documents/objects.js';
import { runCommand, type CommandResult } from '../../src/node/processes/command.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import type { Comparison } from './comparison.js';
import type { Random } from './random.js';

interface Input {
  /** Talos 1.12 generates a config of several documents, and 1.11 one of a single document. */
  readonly contract: '1.11' | '1.12';
  readonly patches: readonly string[];
}

interface Answer {
  readonly accepted: boolean;
  /** The minor version of talosctl. */
  readonly minor: number;
  readonly scheduler?: unknown;
  readonly refusal?: string;
}

export const talosctl = (binary: string, folder: string, ...args: string[]): Promise<CommandResult> =>
  runCommand(binary, args, { cwd: folder, env: { HOME: folder, TALOSCONFIG: join(folder, 'talosconfig') } });

const IMAGE = 'registry.k8s.io/kube-scheduler:v1.34.1';
const generated = new Map<string, Promise<{ config: string; minor: number }>>();

/** Making the certificates takes a second, so each config is generated once. */
export const generatedConfig = (binary: string, contract: string): Promise<{ config: string; minor: number }> =>
  cached(generated, `${binary} ${contract}`, () =>
    inWorkspace(async (folder) => {
      const { ok, stderr } = await talosctl(
        binary,
        folder,
        ...['gen', 'config', 'lab', 'https://127.0.0.1:6443', '--output-types=controlplane', '--output=config'],
        ...[
          '--with-docs=false',
          '--with-examples=false',
          '--kubernetes-version=1.34.1',
          `--talos-version=v${contract}`,
        ],
      );
      if (!ok) throw new Error(stderr);
      const { stdout } = await talosctl(binary, folder, 'version', '--client', '--short');
      return { config: await readFile(join(folder, 'config'), 'utf8'), minor: Number(/v1\.(\d+)/.exec(stdout)?.[1]) };
    }),
  );

const read = (text: string) => rootsOf({ name: 'patch', origin: 'file', text });

async function ask(binary: string, { contract, patches }: Input, folder: string): Promise<Answer> {
  const { config, minor } = await generatedConfig(binary, contract);
  await writeFile(join(folder, 'config'), config);
  await Promise.all(patches.map((patch, index) => writeFile(join(folder, `patch${index}`), patch)));
  const flags = patches.map((_, index) => `--patch=@patch${index}`);
  const patched = await talosctl(binary, folder, 'machineconfig', 'patch', 'config', ...flags, '--output=patched');
  const last = patched.ok
    ? await talosctl(binary, folder, 'validate', '--config=patched', '--mode=container')
    : patched;
  if (!last.ok) return { accepted: false, minor, refusal: last.stderr.slice(0, 200) };
  const [main] = read(await readFile(join(folder, 'patched'), 'utf8'));
  return { accepted: true, minor, scheduler: main?.get(...SECTION).value };
}

/** Talos writes its typed settings as strings, and leaves out those that are empty. */
function normal(value: unknown, isTyped = true): unknown {
  if (Array.isArray(value)) return isTyped && !value.length ? undefined : value.map((item) => normal(item, isTyped));
  if (!isMapping(value))
    return !isTyped
      ? value
      : value == null || value === '' || value === false
        ? undefined
        : JSON.stringify(value).replaceAll('"', '');
  const entries = Object.entries(value)
    .map(([key, item]) => [key, normal(item, isTyped && key !== 'config')] as const)
    .filter(([, item]) => item !== undefined && !(isTyped && isDeepStrictEqual(item, {})));
  return isTyped && !entries.length ? undefined : Object.fromEntries(entries);
}

function differ({ contract, patches }: Input, real: Answer): string | undefined {
  const start = toYamlDocuments([
    { version: 'v1alpha1', machine: { type: 'controlplane' }, cluster: { scheduler: { image: IMAGE } } },
    ...(contract === '1.12' ? [{ apiVersion: 'v1alpha1', kind: 'HostnameConfig', auto: 'stable' }] : []),
  ]);
  const machine = patches.map(read).reduce(withPatch, machineOf(read(start), { minor: real.minor, patch: 0 }));
  const errors = refusalsOf(machine).filter(({ severity }) => severity === 'error');
  if (!real.accepted) return errors.length ? undefined : `missed: ${real.refusal ?? ''}`;
  if (errors.length) return `false error: ${errors.map(({ message }) => message).join(' ')}`;
  const [ours, theirs] = [normal(settingsOf(machine).value), normal(real.scheduler)];
  return isDeepStrictEqual(ours, theirs)
    ? undefined
    : `merged to ${JSON.stringify(ours)}, not ${JSON.stringify(theirs)}`;
}

const DELETE = { $patch: 'delete' };
const volume = (path: string) => ({ hostPath: path, mountPath: path, readonly: true });

/** A path below `cluster.scheduler`, with its usual values and its odd ones. */
const SETTINGS: readonly (readonly [string, readonly unknown[], readonly unknown[]])[] = [
  ['image', [IMAGE, 'example.com/kube-scheduler:v1.34.2', ''], [DELETE, null, { tag: 'v1' }]],
  ['extraArgs/v', ['2', 4, 0, ''], [DELETE, null, ['1', '2'], { a: 'b' }]],
  ['extraArgs/profiling', [true, 'false'], [DELETE]],
  ['extraArgs', [{}, { 'bind-address': '0.0.0.0' }, DELETE], [null, ['--v=2'], 'v=2']],
  ['env/GOGC', ['50', 80, ''], [DELETE, ['a']]],
  [
    'extraVolumes',
    [[volume('/a')], [volume('/b')], []],
    [DELETE, [{ hostPath: '/a', ...DELETE }], [{ readOnly: true }], {}],
  ],
  ['resources/requests/cpu', ['100m', '1'], [1, DELETE]],
  ['resources/limits', [{ memory: '1Gi' }], [DELETE, { pods: '1' }]],
  ['config', [DELETE, {}, { parallelism: 4 }], [null, 'text', { ...DELETE, parallelism: 2 }]],
  ['config/parallelism', [0, 8, 16], [DELETE, '8', null]],
  ['config/clientConnection/qps', [50, 100], [0.5, DELETE]],
  [
    'config/leaderElection',
    [{ leaderElect: false }, { leaderElect: true, resourceName: '' }, { resourceName: 'a' }],
    [DELETE, []],
  ],
  [
    'config/profiles',
    [[{ schedulerName: 'a' }], [{ schedulerName: 'b' }, {}], []],
    [DELETE, [{ schedulerName: 'a', ...DELETE }], [{ plugins: DELETE }]],
  ],
];
const STRAYS = ['enabled', 'extraArg', 'profiles', 'resources/claims'];

function drawSetting(random: Random): [string, unknown] {
  if (random.chance(0.015)) return [random.pick(STRAYS), true];
  const [path, usual, odd] = random.pick(SETTINGS);
  return [path, structuredClone(random.pick(random.chance(0.12) ? odd : usual))];
}

function drawDocument(random: Random): object {
  const scheduler: Record<string, unknown> = {};
  for (const [path, value] of random.several(1, 4, () => drawSetting(random))) {
    const keys = path.split('/');
    const last = keys.pop() ?? '';
    const parent = keys.reduce<unknown>((each, key) => (isMapping(each) ? (each[key] ??= {}) : each), scheduler);
    if (isMapping(parent) && !('$patch' in parent)) parent[last] = value;
  }
  return { cluster: { scheduler: random.chance(0.03) ? DELETE : scheduler } };
}

function drawOperation(random: Random): object {
  const [path, usual] = random.pick(SETTINGS);
  const value = random.pick(usual.filter((each) => each !== DELETE));
  const op = random.pick(['add', 'add', 'add', 'add', 'replace', 'remove', 'test']);
  const [item] = Array.isArray(value) && random.chance(0.5) ? (value as unknown[]) : [];
  const index = item === undefined ? '' : random.pick(op === 'add' ? ['/-', '/0', '/1'] : ['/0', '/1']);
  if (random.chance(0.06))
    return { op: random.pick(['move', 'copy']), from: '/cluster/scheduler/env', path: '/cluster/scheduler/extraArgs' };
  return { op, path: `/cluster/scheduler/${path}${index}`, value: op === 'remove' ? undefined : (item ?? value) };
}

function drawPatch(random: Random, ofOperations: number): string {
  if (random.chance(ofOperations)) return toYamlDocuments([random.several(1, 2, () => drawOperation(random))]);
  const before = random.chance(0.15) ? [{ cluster: { scheduler: { config: DELETE } } }] : [];
  const documents = [...before, ...random.several(1, random.chance(0.05) ? 2 : 1, () => drawDocument(random))];
  return toYamlDocuments(random.chance(0.5) ? documents : documents.toReversed());
}

export const TALOS: Comparison<Input, Answer> = {
  draw(random) {
    const contract = random.pick(['1.11', '1.12'] as const);
    const patches = random.several(1, 4, (index) => drawPatch(random, contract === '1.11' && index ? 0.35 : 0.03));
    return { contract, patches: random.chance(0.2) ? [...patches, ...patches.slice(-1)] : patches };
  },
  ask: (binary, input) => inWorkspace((folder) => ask(binary, input, folder)),
  differ: (_, input, answer) => Promise.resolve(differ(input, answer)),
  kept: ({ accepted, minor, scheduler }) => ({ accepted, minor, scheduler }),
};
