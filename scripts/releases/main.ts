// Writes src/core/releases/data/<release>.json from the real binaries. Usage: npm run generate:releases [-- 1.34 …]
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { isList, isMapping } from '../../src/core/documents/field.js';
import type { GateEffect, ReleaseData } from '../../src/core/releases/data-format.js';
import { KNOWN_RELEASES } from '../../src/core/releases/version.js';
import { findBinary } from '../../src/node/binaries/binaries.js';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { runCommand } from '../../src/node/processes/command.js';
import { readRbac, readResources } from './ask-api-server.js';
import { Asker, HEADER, readFlags } from './ask-scheduler.js';
import { OBSERVED_USER, Watcher } from './watch-scheduler.js';

const DATA = new URL('../../src/core/releases/data/', import.meta.url);
const binaries = { env: process.env, progress: console.error };
const without = (all: readonly string[], some: readonly string[]) => all.filter((item) => !some.includes(item));

/** Every plugin that a release observed so far has. */
function knownPlugins(): string[] {
  const all = readdirSync(DATA).map((name) => JSON.parse(readFileSync(new URL(name, DATA), 'utf8')) as ReleaseData);
  return all
    .flatMap((data) => [data, ...Object.values(data.gateEffects)])
    .flatMap(({ plugins }) => Object.keys(plugins ?? {}));
}

async function allResources(kubernetesVersion: string) {
  const apiServerArgs = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];
  const plane = await startControlPlane({ ...binaries, kubernetesVersion, apiServerArgs });
  return readResources(plane.admin).finally(() => plane.stop());
}

async function observe(release: string): Promise<ReleaseData> {
  const binary = await findBinary('kube-scheduler', release, binaries);
  const plane = await startControlPlane({ ...binaries, kubernetesVersion: release, users: [OBSERVED_USER] });
  try {
    const [asker, watcher] = [new Asker(binary, plane.directory), new Watcher(binary, plane)];
    const written = await asker.written();
    if (typeof written === 'string') throw new Error(written);
    const sets = written.get('profiles', 0, 'plugins');
    const points = without(
      sets.entries.map(([point]) => point),
      ['multiPoint'],
    );
    const enabled = sets.get('multiPoint', 'enabled').items.map((item) => item.get('name').text ?? '');
    const { plugins, retired } = await asker.plugins(
      new Set([...enabled, ...knownPlugins(), 'CinderLimits', 'DynamicResources']),
      points,
    );
    const defaults = await asker.defaults(Object.keys(plugins));
    if (typeof defaults === 'string') throw new Error(defaults);

    const rbac = await readRbac(plane.admin);
    const served = await readResources(plane.admin);
    const unserved = (await allResources(release)).filter(
      ({ name, group }) => !served.some((other) => other.name === name && other.group === group),
    );

    const informers = await watcher.informers([]);
    const pluginInformers: Record<string, string[]> = {};
    for (const name of Object.keys(plugins)) {
      const more = without(await watcher.informers([name]), informers);
      if (more.length) pluginInformers[name] = more;
    }
    const usual = await watcher.informers(undefined);
    const { metrics, ...work } = await watcher.work(enabled.includes('DynamicResources'));

    const gates: ReleaseData['gates'] = {};
    const gateEffects: Record<string, GateEffect> = {};
    const turn = (name: string) => `${name}=${!gates[name]?.default}`;
    for (const [, name = '', stage = '', on] of metrics.matchAll(
      /^kubernetes_feature_enabled\{name="(\w+)",stage="(\w*)"\} (\d)/gm,
    )) {
      gates[name] = { default: on === '1', stage: stage || 'GA' };
      if (name.startsWith('All') && name.length <= 'AllAlpha'.length) continue;
      const effect = await asker.effectOf(turn(name), { plugins, ...defaults }, points);
      if (effect.refused?.includes('locked')) gates[name] = { ...gates[name], locked: true };
      else if (Object.keys(effect).length) gateEffects[name] = effect;
    }

    // Few gates change the informers, so they are turned in groups, and a group that changes nothing is not split.
    const narrow = async (names: string[]): Promise<void> => {
      const listed = await watcher.informers(undefined, names.map(turn)).catch(() => undefined);
      const [name] = names;
      if (name === undefined || isDeepStrictEqual(listed, usual)) return;
      if (names.length > 1) {
        await narrow(names.slice(0, names.length >> 1));
        await narrow(names.slice(names.length >> 1));
      } else if (listed) {
        gateEffects[name] = {
          ...gateEffects[name],
          addsInformers: without(listed, usual),
          dropsInformers: without(usual, listed),
        };
      }
    };
    const free = Object.keys(gates).filter(
      (name) => !gates[name]?.locked && !gateEffects[name]?.refused && !/^All(Alpha|Beta)$/.test(name),
    );
    await narrow(free.filter((name) => gates[name]?.default));
    await narrow(free.filter((name) => !gates[name]?.default));

    return {
      version: /v(\S+)/.exec((await runCommand(binary, ['--version'])).stdout)?.[1] ?? release,
      ...(await readFlags(binary)),
      gates,
      gateEffects,
      defaults: Object.fromEntries(
        written.entries
          .filter(([key]) => !(key in HEADER) && key !== 'profiles')
          .map(([key, { value }]) => [key, value]),
      ),
      plugins,
      retiredPlugins: retired.sort(),
      ...defaults,
      informers,
      pluginInformers,
      ...work,
      resources: [...served, ...unserved.map((resource) => ({ ...resource, versions: [] }))],
      rbac,
    };
  } finally {
    await plane.stop();
  }
}

/** One entry a line, so that a new release's diff can be read. */
function format(value: unknown, depth = 0): string {
  const indent = ' '.repeat(depth);
  const block = (open: string, lines: string[], close: string) =>
    `${open}\n${lines.map((line) => `${indent} ${line}`).join(',\n')}\n${indent}${close}`;
  if (depth < 2 && isList(value) && value.some(isMapping))
    return block(
      '[',
      value.map((item) => format(item, depth + 1)),
      ']',
    );
  if (depth < 2 && isMapping(value)) {
    return block(
      '{',
      Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${format(item, depth + 1)}`),
      '}',
    );
  }
  return JSON.stringify(value);
}

for (const release of process.argv.length > 2 ? process.argv.slice(2) : KNOWN_RELEASES) {
  console.error(`Observing ${release}`);
  writeFileSync(new URL(`${release}.json`, DATA), `${format(await observe(release))}\n`);
}
