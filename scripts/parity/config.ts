// Compares schedkit's verdict and effective config with the real kube-scheduler's.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { createPatch } from 'diff';
import { CONFIG_HEADER } from '../../src/core/config/schema.js';
import { toYaml } from '../../src/core/documents/emit.js';
import { firstRoot } from '../../src/core/documents/parse.js';
import { check } from '../../src/index.js';
import { releaseNamed } from '../../src/core/releases/release.js';
import { HIDDEN } from '../../src/core/documents/secrets/text.js';
import { askBinary } from '../../src/sandbox/ask-binary.js';
import { launch } from '../../src/node/processes/process.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import { configText } from './config-text.js';
import { randomConfig } from './config-values.js';
import { Random } from './random.js';

export interface Tally {
  readonly compared: number;
  /** How many the real binary accepted or allowed: a run in which it is near 0 or near all shows little. */
  readonly accepted: number;
  readonly disagreements: readonly string[];
}

const read = (text: string) => firstRoot({ name: 'config', origin: 'generated', text });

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

/** Whether the binary accepts a config, and how schedkit disagrees, if it does. */
export async function compareConfig(
  binary: string,
  release: string,
  text: string,
  gates: ReadonlyMap<string, boolean>,
  folder: string,
) {
  const real = await askBinary(
    binary,
    text,
    folder,
    [...gates].map(([name, on]) => `--feature-gates=${name}=${on}`),
  );
  const written = real.accepted ? read(real.written.replace(/(?<=keyData: ).+/g, HIDDEN)) : undefined;
  let refusal = real.accepted ? undefined : real.message;
  if (written?.get('leaderElection', 'leaderElect').value === true) {
    const timing = Object.fromEntries(
      ['leaseDuration', 'renewDeadline', 'retryPeriod'].map((name) => [
        name,
        written.get('leaderElection', name).value,
      ]),
    );
    const key = JSON.stringify([binary, timing]);
    if (!elections.has(key)) elections.set(key, electionStarts(binary, timing, folder));
    if (!(await elections.get(key))) refusal = 'the election does not start';
  }
  const { findings, schedulers } = await check({
    paths: ['-'],
    stdin: text,
    image: `registry.k8s.io/kube-scheduler:v${release}.0`,
    featureGates: Object.fromEntries(gates),
    showConfig: true,
    projectConfig: false,
  });
  const effective = schedulers[0]?.config;
  const fatal = findings.filter(({ severity }) => severity === 'error').map(({ message }) => message);
  const accepted = refusal === undefined;
  if (!accepted) return { accepted, disagreement: fatal.length ? undefined : `missed: ${refusal}` };
  if (fatal.length || !effective) return { accepted, disagreement: `false error: ${fatal.join(' ')}` };
  const ours = read(toYaml(effective)).value;
  return {
    accepted,
    disagreement: isDeepStrictEqual(ours, written?.value)
      ? undefined
      : createPatch('effective', toYaml(written?.value), toYaml(ours), 'real', 'ours'),
  };
}

export function configParity(binary: string, release: string, count: number, seed: number): Promise<Tally> {
  const { data } = releaseNamed(release);
  const effective = Object.entries(data.gateEffects).flatMap(([name, effect]) =>
    (effect.args ?? effect.multiPoint) ? name : [],
  );
  return inWorkspace(async (folder) => {
    const disagreements: string[] = [];
    let [next, accepted] = [0, 0];
    const work = async () => {
      while (next < count) {
        const own = seed * 1_000_000 + next++;
        const random = new Random(own);
        const gates = new Map(
          effective.filter(() => random.chance(0.12)).map((name) => [name, !data.gates[name]?.default]),
        );
        const text = configText(random, randomConfig(random, releaseNamed(release)));
        const result = await compareConfig(binary, release, text, gates, folder);
        if (result.accepted) accepted++;
        if (result.disagreement)
          disagreements.push(
            `# ${release}, seed ${own}, gates ${JSON.stringify([...gates])}\n# ${result.disagreement}\n${text}`,
          );
      }
    };
    await Promise.all([work(), work()]);
    return { compared: count, accepted, disagreements };
  });
}
