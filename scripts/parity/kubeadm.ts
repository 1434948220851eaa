// Compares the pod that schedkit expects of a config and its patches with the one that the real kubeadm writes.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { load } from 'js-yaml';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { Field, isList, isMapping } from '../../src/core/documents/field.js';
import { survey } from '../../src/core/engine/survey.js';
import { patchIn } from '../../src/core/releases/version.js';
import { check } from '../../src/index.js';
import { launch } from '../../src/node/processes/process.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import { openSession } from '../../src/node/session.js';
import type { Comparison } from './comparison.js';
import { drawKubeadm, type KubeadmInput } from './kubeadm-inputs.js';

interface Answer {
  readonly accepted: boolean;
  /** That of the binary, since the order of flags depends on its patch release. */
  readonly version: string;
  readonly pod?: unknown;
  readonly refusal?: string;
}

/** The problems that leave kubeadm content, and stop the pod later. */
const LATER = ['pod-refused', 'own-volume-replaced'];

async function output(binary: string, args: readonly string[], folder: string): Promise<string> {
  const lines: string[] = [];
  const env = { KUBEADM_INIT_DRYRUN_DIR: folder, TMPDIR: folder };
  await launch(binary, args, { cwd: folder, env, onLine: (line) => lines.push(line) }).ended;
  return lines.join('\n');
}

/** With a version, an address and a runtime given, kubeadm looks at neither the network nor the machine. */
async function write({ apiVersion, cluster, patches }: KubeadmInput, version: string, folder: string): Promise<void> {
  const init = {
    apiVersion,
    kind: 'InitConfiguration',
    localAPIEndpoint: { advertiseAddress: '192.0.2.1' },
    nodeRegistration: { criSocket: `unix://${folder}/none.sock`, name: 'a' },
    ...(Object.keys(patches).length > 0 && { patches: { directory: 'patches' } }),
  };
  const own = { apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: `v${version}`, ...cluster };
  await writeFile(join(folder, 'kubeadm.yaml'), toYamlDocuments([own, init]));
  for (const [name, text] of Object.entries(patches)) {
    await mkdir(dirname(join(folder, 'patches', name)), { recursive: true });
    await writeFile(join(folder, 'patches', name), text);
  }
}

const versions = new Map<string, string>();

async function ask(binary: string, input: KubeadmInput, folder: string): Promise<Answer> {
  const version = versions.get(binary) ?? patchIn(await output(binary, ['version', '-o', 'short'], folder));
  if (!version) throw new Error(`${binary} does not state its version`);
  versions.set(binary, version);
  await write(input, version, folder);
  const phase = ['init', 'phase', 'control-plane', 'scheduler', '--dry-run', '--config', 'kubeadm.yaml'];
  const said = await output(binary, phase, folder);
  const files = await readdir(folder, { recursive: true });
  const manifest = files.find((name) => !name.startsWith('patches/') && name.endsWith('kube-scheduler.yaml'));
  if (!manifest) return { accepted: false, version, refusal: said.slice(-400) };
  return { accepted: true, version, pod: load(await readFile(join(folder, manifest), 'utf8')) };
}

/** A value without the given keys, and without what Go does not tell from nothing. */
function pruned(value: unknown, dropped: readonly unknown[]): unknown {
  if (isList(value)) return value.length ? value.map((item) => pruned(item, dropped)) : undefined;
  if (!isMapping(value)) return [null, '', false, 0, '0'].includes(value as never) ? undefined : value;
  const entries = Object.entries(value)
    .map(([key, item]) => [key, dropped.includes(key) ? undefined : pruned(item, dropped)] as const)
    .filter(([, item]) => item !== undefined);
  return entries.length ? Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b))) : undefined;
}

/** The pod that kubeadm has just written has no hand edit. */
async function falseDrift(pod: unknown, cwd: string): Promise<string | undefined> {
  const folder = join(cwd, 'etc/kubernetes/manifests');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'kube-scheduler.yaml'), toYamlDocuments([pod]));
  const { findings } = await check({ cwd, paths: ['.'], projectConfig: false });
  const drift = findings.find(({ rule }) => rule === 'hand-edit-lost');
  return drift && `false drift: ${drift.message}`;
}

async function differ(input: KubeadmInput, real: Answer, cwd: string): Promise<string | undefined> {
  await write(input, real.version, cwd);
  const { scopes } = survey(await openSession({ cwd, paths: ['.'], projectConfig: false }));
  const [own, ...others] = scopes.flatMap(({ setups }) => setups.map((setup) => setup.launch));
  if (!own || others.length) return `${others.length + Number(own !== undefined)} schedulers`;
  const { problems = [], args, mounts = [], generation } = own;
  const fatal = problems.filter(({ severity, code }) => severity === 'error' && !LATER.includes(code));
  if (!real.accepted) return fatal.length ? undefined : `missed: ${real.refusal ?? ''}`;
  if (fatal.length) return `false error: ${fatal.map(({ message }) => message).join(' ')}`;

  const unknown = problems.flatMap(({ code, at }) => (code === 'unknown-field' && at instanceof Field ? at.key : []));
  const dropped = ['$patch', ...unknown.filter((key) => key === 'volumemounts')];
  const containers = Field.of(real.pod, 'the pod', 'generated').get('spec', 'containers');
  const container = containers.named('kube-scheduler') ?? containers.get(0);
  const words = [...container.get('command').texts, ...container.get('args').texts];
  const pairs = {
    pod: [pruned(generation?.pod?.value, dropped), pruned(real.pod, [])],
    flags: [args.map(({ text }) => text), words[0]?.startsWith('-') ? words : words.slice(1)],
    mounts: [
      mounts.map(({ path }) => path),
      container.get('volumeMounts').items.flatMap((each) => each.get('mountPath').nonEmpty ?? []),
    ],
  };
  const [part, [expected, written] = []] = Object.entries(pairs).find(([, [a, b]]) => !isDeepStrictEqual(a, b)) ?? [];
  if (!part) return falseDrift(real.pod, cwd);
  return `${part}:\nschedkit ${JSON.stringify(expected)}\nkubeadm  ${JSON.stringify(written)}`;
}

export const KUBEADM: Comparison<KubeadmInput, Answer> = {
  draw: drawKubeadm,
  ask: (binary, input) => inWorkspace((folder) => ask(binary, input, folder)),
  differ: (_, input, answer) => inWorkspace((folder) => differ(input, answer, folder)),
  kept: ({ accepted, version, pod }) => ({ accepted, version, pod }),
};
