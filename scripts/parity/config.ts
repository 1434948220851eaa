// Compares schedkit's verdict and effective config with the real kube-scheduler's.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import { CONFIG_HEADER } from '../../src/core/config/schema.js';
import { toYaml } from '../../src/core/documents/emit.js';
import type { Field } from '../../src/core/documents/field.js';
import { toJson } from '../../src/core/documents/json-values.js';
import { firstRoot } from '../../src/core/documents/parse.js';
import { HIDDEN } from '../../src/core/documents/secrets/text.js';
import { gateFlags, withPrerequisites } from '../../src/core/releases/features.js';
import { releaseNamed } from '../../src/core/releases/release.js';
import { check } from '../../src/index.js';
import { launch } from '../../src/node/processes/process.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import { askBinary } from '../../src/sandbox/ask-binary.js';
import type { Comparison } from './comparison.js';
import { configText } from './config-text.js';
import { randomConfig } from './config-values.js';

interface Input {
  readonly text: string;
  readonly gates: Readonly<Record<string, boolean>>;
}

interface Answer {
  readonly accepted: boolean;
  readonly refusal?: string;
  readonly written?: unknown;
  /** Of what it has written. */
  readonly digest?: string;
}

const read = (text: string) => firstRoot({ name: 'config', origin: 'generated', text });

function sorted(at: Field): unknown {
  if (at.items.length) return at.items.map(sorted);
  const entries = at.entries.toSorted(([a], [b]) => Number(a > b) - Number(a < b));
  return entries.length ? Object.fromEntries(entries.map(([key, child]) => [key, sorted(child)])) : at.value;
}

const digestOf = (config: Field) =>
  createHash('sha256')
    .update(toJson(sorted(config)))
    .digest('hex')
    .slice(0, 12);

/** Lease timing is checked only when the election starts, so the binary is taken that far. */
async function electionStarts(binary: string, leaderElection: unknown, folder: string): Promise<boolean> {
  const path = join(folder, `election-${Math.random()}.json`);
  writeFileSync(path, JSON.stringify({ ...CONFIG_HEADER, leaderElection, delayCacheUntilActive: true }));
  let started = false;
  const child = launch(binary, [`--config=${path}`, '--master=https://127.0.0.1:1', '--secure-port=0'], {
    onLine(line) {
      started ||= /attempting to acquire/i.test(line);
      if (started) void child.stop(0);
    },
  });
  await child.ended;
  return started;
}

const elections = new Map<string, Promise<boolean>>();

async function ask(binary: string, { text, gates }: Input, folder: string): Promise<Answer> {
  const real = await askBinary(binary, text, folder, { args: gateFlags(new Map(Object.entries(gates))) });
  if (!real.accepted) return { accepted: false, refusal: real.message };
  const written = read(real.written.replace(/(?<=keyData: ).+/g, HIDDEN));
  const election = written.get('leaderElection');
  if (election.get('leaderElect').value === true) {
    const names = ['leaseDuration', 'renewDeadline', 'retryPeriod'];
    const timing = Object.fromEntries(names.map((name) => [name, election.get(name).value]));
    const key = JSON.stringify([binary, timing]);
    if (!elections.has(key)) elections.set(key, electionStarts(binary, timing, folder));
    if (!(await elections.get(key))) return { accepted: false, refusal: 'the election does not start' };
  }
  return { accepted: true, written: written.value, digest: digestOf(written) };
}

async function differ(release: string, { text, gates }: Input, real: Answer): Promise<string | undefined> {
  const { findings, schedulers } = await check({
    paths: ['-'],
    stdin: text,
    image: `registry.k8s.io/kube-scheduler:v${release}.0`,
    featureGates: gates,
    showConfig: true,
    projectConfig: false,
  });
  const effective = schedulers[0]?.config;
  const fatal = findings.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  if (!real.accepted) return fatal.length ? undefined : `missed: ${real.refusal ?? 'the binary refuses it'}`;
  if (fatal.length || !effective) return `false error: ${fatal.join(' ')}`;
  const ours = read(toYaml(effective));
  if (digestOf(ours) === real.digest) return undefined;
  return createPatch('effective', toYaml(real.written ?? null), toYaml(ours.value), 'real', 'ours');
}

export const CONFIGS: Comparison<Input, Answer> = {
  draw(random, name) {
    const release = releaseNamed(name);
    const { gates, gateEffects } = release.data;
    const turned = Object.entries(gateEffects)
      .filter(
        ([gate, { args, addsPlugins, dropsPlugins }]) => !gates[gate]?.locked && (args ?? addsPlugins ?? dropsPlugins),
      )
      .flatMap(([gate]) => (random.chance(0.12) ? [[gate, !gates[gate]?.default] as const] : []));
    const settings = random.chance(0.9) ? withPrerequisites(new Map(turned), release.data) : turned;
    return { gates: Object.fromEntries(settings), text: configText(random, randomConfig(random, release)) };
  },
  ask: (binary, input) => inWorkspace((folder) => ask(binary, input, folder)),
  differ,
  kept: ({ accepted, digest }) => ({ accepted, digest }),
};
