// Observes all the facts of one kube-scheduler and the API server of its release.
import { difference, union } from 'es-toolkit/array';
import { extensionPointsIn } from '../../core/config/schema.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { ANY_EXTENDER, type ReleaseData } from '../../core/releases/data-format.js';
import { REMOVED_PLUGINS } from '../../core/releases/history.js';
import { knownReleases } from '../../core/releases/release.js';
import { inWorkspace } from '../../node/processes/workspace.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../control-plane.js';
import { readServers } from './api-server.js';
import { Asker, type Learnee } from './asker.js';
import { startAuthorizer } from './authorizer.js';
import { readFields } from './fields.js';
import { readGateEffects } from './gate-effects.js';
import { readGates } from './gates.js';
import type { OwnInput } from './own-input.js';
import { readOwnPlugins } from './own-plugins.js';
import { alone, bodyOf, pluginDefaults, probePlugin } from './plugins.js';
import { readRequests } from './requests.js';
import { EXTENDERS } from './scenarios.js';
import { Watcher } from './watcher.js';

const EVERYTHING_ON = ['--runtime-config=api/all=true', '--feature-gates=AllAlpha=true,AllBeta=true'];

/** What is known before any control plane runs. */
export interface Lesson extends Pick<ReleaseData, 'version' | 'flags' | 'flagValues'> {
  readonly release: string;
  readonly learnee: Omit<Learnee, 'signal'>;
  /** Present for a build of the user's own. */
  readonly input?: OwnInput;
}

interface Bench {
  readonly asker: Asker;
  /** On a server with its defaults. */
  readonly usual: Watcher;
  /** On a server with every gate and API on. */
  readonly full: Watcher;
  readonly step: (name: string) => void;
}

/** The binary cannot list its plugins, so each name that it enables or that any release has is tried. */
async function readPlugins({ asker }: Bench, enabled: readonly string[], points: readonly string[]) {
  const known = knownReleases().flatMap(({ data }) => Object.keys(data.plugins));
  const others = union(known, [...REMOVED_PLUGINS.keys()]).sort();
  const plugins: Record<string, readonly string[]> = {};
  const retiredPlugins: string[] = [];
  for (const name of union(enabled, others)) {
    const verdict = await probePlugin(name, points, (sets) => asker.refusal({ profiles: [{ plugins: sets }] }));
    if (verdict.state === 'built') plugins[name] = verdict.points;
    if (verdict.isRetired) retiredPlugins.push(name);
  }
  return { plugins, retiredPlugins };
}

async function readInformers({ full }: Bench, plugins: ReleaseData['plugins']) {
  const withOnly = (...names: string[]) => full.informers({ config: { profiles: [{ plugins: alone(names) }] } });
  const informers = await withOnly();
  const extended = await full.informers({ config: { profiles: [{ plugins: alone([]) }], extenders: EXTENDERS } });
  const more = await Promise.all(
    Object.keys(plugins).map(async (name) => [name, difference(await withOnly(name), informers)] as const),
  );
  return {
    informers,
    pluginInformers: Object.fromEntries(
      [...more, [ANY_EXTENDER, difference(extended, informers)] as const].filter(([, listed]) => listed.length),
    ),
  };
}

async function observeOn(bench: Bench, lesson: Lesson): Promise<ReleaseData> {
  const { asker, usual, full, step } = bench;
  const { release, version, flags, flagValues, input } = lesson;
  const ofServers = await readServers(usual.plane.admin, full.plane.admin);

  step('the fields of the config');
  const defaults = bodyOf(await asker.written({}), 'profiles');
  const { fields, argFieldsOf } = await readFields(asker);

  step('the feature gates, and what each changes');
  const gateFacts = await readGates(asker, full, difference(flagValues['emulated-version'] ?? [], [release]));
  const { multiPoint: byDefault } = await pluginDefaults(asker, []);
  const points = extensionPointsIn(fields);
  const usualNames = byDefault.map(({ name }) => name);
  const first = await readPlugins(bench, usualNames, points);
  const {
    gateEffects,
    multiPoint,
    notObserved: unturned,
  } = await readGateEffects(
    gateFacts,
    (given) => pluginDefaults(asker, Object.keys(first.plugins), given),
    (given) => full.informers({ flags: given }),
  );

  step('the plugins, their args and their informers');
  const names = multiPoint.map(({ name }) => name);
  const { plugins, retiredPlugins } = names.every((name) => name in first.plugins)
    ? first
    : await readPlugins(bench, names, points);
  const { args } = await pluginDefaults(asker, Object.keys(plugins));
  const listed = await readInformers(bench, plugins);

  step('the requests for each kind of work');
  const { notObserved: unplayed, ...requests } = await readRequests(usual, full, gateFacts);

  if (input) step('the plugins of its own');
  const own = input && (await readOwnPlugins(input, { asker, watcher: usual, points, stock: Object.keys(plugins) }));
  const ofConfig = { fields, argFields: await argFieldsOf(Object.keys(plugins)), defaults };
  const ofPlugins = { plugins: { ...plugins, ...own?.points }, retiredPlugins, multiPoint, args };
  const observed = { version, flags, flagValues, ...gateFacts, gateEffects, ...ofConfig, ...ofPlugins, ...listed };
  const notObserved = [...unturned, ...unplayed, ...(own?.notObserved ?? [])];
  return { ...observed, ...requests, ...ofServers, notObserved, custom: own?.custom };
}

export function observe(lesson: Lesson, options: ControlPlaneOptions): Promise<ReleaseData> {
  const steps = lesson.input ? 6 : 5;
  let done = 0;
  const step = (name: string) => options.progress?.(`[${++done}/${steps}] Learning ${name}`);
  return inWorkspace(async (folder) => {
    const authorizer = await startAuthorizer(folder);
    const planes: ControlPlane[] = [];
    const ended = new AbortController();
    const start = async (...args: string[]) => {
      const apiServerArgs = [...authorizer.apiServerArgs, ...args];
      const plane = await startControlPlane({ ...options, audit: false, apiServerArgs });
      planes.push(plane);
      return plane;
    };
    try {
      step("the API server's resources and built-in roles");
      const [usual, full] = [await start(), await start(...EVERYTHING_ON)];
      const failures = planes.map(({ supervisor }) => supervisor.failed);
      const signal = AbortSignal.any([ended.signal, ...failures, ...(options.signal ? [options.signal] : [])]);
      const learnee = { ...lesson.learnee, signal };
      const watcherOn = (plane: ControlPlane) => new Watcher(learnee, plane, authorizer);
      const bench = { asker: new Asker(learnee, folder), usual: watcherOn(usual), full: watcherOn(full), step };
      return await observeOn(bench, lesson);
    } catch (error) {
      if (options.signal?.aborted) throw new SchedkitError('process', 'interrupted; nothing was written');
      const failed = planes.find(({ supervisor }) => supervisor.failed.aborted)?.supervisor.failed;
      throw failed ? new SchedkitError('process', `the control plane failed: ${causeOf(failed.reason)}`) : error;
    } finally {
      ended.abort();
      await Promise.all(planes.map((plane) => plane.stop()));
      authorizer.stop();
    }
  });
}
