// Decides which readings of the units are checked: those that Flux or Argo CD installs, and the rest as they lie.
import { dirname, parse } from 'node:path';
import { addTo, cached, describeObject, distinct, groupBy } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { listed } from '../../core/documents/suggest.js';
import type { Unfollowed } from '../../core/gitops/delivery.js';
import { keyOfInstaller, mayLeadOn } from '../../core/gitops/installers.js';
import type { Gap } from '../../core/statement.js';
import { slashed } from './file-store.js';
import { Installations, type Installed } from './installations.js';
import type { Readings, UnitReading } from './readings.js';
import { RepositoryPaths } from './repository-paths.js';
import { Trails, type DeliveryTrail, type TrailStop } from './trails.js';
import type { InputUnit, Units } from './units.js';

export interface Applied {
  /** Each with the places from which it is applied, which are none if it is read as it lies. */
  readonly readings: ReadonlyMap<UnitReading, readonly string[] | undefined>;
  /** The files that went into something that is installed. */
  readonly used: ReadonlySet<Source>;
  readonly unfollowed: ReadonlyMap<string, readonly Unfollowed[]>;
  readonly gaps: readonly Gap[];
}

const folderOf = ({ kind, entry }: InputUnit) => (kind === 'file' ? dirname(entry.path) : entry.path);

const usedBy = ({ readings }: Installed) => readings.flatMap(({ output }) => output.uses);

const installationsOf = (trails: readonly DeliveryTrail[]) =>
  new Set(trails.flatMap(({ stops }) => stops.map(({ installation }) => installation)));

/** Trails that start in what another installs are dropped. Of some that install each other's starts, the first stays. */
function outermost(trails: readonly DeliveryTrail[]): DeliveryTrail[] {
  const starts = new Set(trails.map(({ root }) => root.unit.source));
  const startsIn = new Map<Installed, Source[]>();
  const coverers = new Map<Source, DeliveryTrail[]>();
  const covered = new Map<DeliveryTrail, Set<Source>>();
  for (const trail of trails) {
    const own = [...installationsOf([trail])].flatMap((each) =>
      cached(startsIn, each, () => usedBy(each).filter((source) => starts.has(source))),
    );
    covered.set(trail, new Set(own));
    for (const source of new Set(own)) addTo(coverers, source, trail);
  }
  return trails.filter((trail) => {
    const above = coverers.get(trail.root.unit.source) ?? [];
    return (above[0] ?? trail) === trail && above.every(({ root }) => covered.get(trail)?.has(root.unit.source));
  });
}

/** A path in a folder of its own for each cluster, for each file from which a trail starts, and for each Application. */
function placeOf({ root: { unit } }: DeliveryTrail, { cluster, through }: Omit<TrailStop, 'installation'>): string {
  const inCluster = cluster === undefined ? '' : `/${cluster.replace(/^\w+:\/\//, '').replaceAll('/', '-')}`;
  const { name, base } = parse(unit.source.name);
  return `${slashed(folderOf(unit))}${inCluster}/${name}${through}/${base}`;
}

/** Readings that are installed together share one list. */
function placesOfReadings(trails: readonly DeliveryTrail[]): Map<UnitReading, readonly string[]> {
  const places = new Map<Installed, Set<string>>();
  for (const trail of trails) {
    const plain = placeOf(trail, { through: '' });
    for (const stop of trail.stops)
      cached(places, stop.installation, () => new Set()).add(
        stop.through || stop.cluster ? placeOf(trail, stop) : plain,
      );
  }
  const lists = [...places.values()].map((each) => [...each]);
  const indexes = new Map<UnitReading, number[]>();
  for (const [index, { readings }] of [...places.keys()].entries())
    for (const each of readings) addTo(indexes, each, index);
  const shared = new Map<string, string[]>();
  return new Map(
    [...indexes].map(([reading, own]) => [
      reading,
      cached(shared, own.join(), () => [...new Set(own.flatMap((index) => lists[index] ?? []))]),
    ]),
  );
}

function outcomesOf(trails: readonly DeliveryTrail[]): Pick<Applied, 'unfollowed' | 'gaps'> {
  const steps = [...new Set(trails.flatMap((trail) => trail.steps))].flat();
  const gaps = steps.flatMap(({ object, followed }) => {
    const lacks = distinct(followed.flatMap(({ installation }) => installation.lacks));
    const why = `what it installs was checked without ${listed(lacks)}`;
    return lacks.length ? { code: 'left-out', what: describeObject(object), why } : [];
  });
  const same = groupBy(steps, ({ object }) => keyOfInstaller(object));
  return {
    gaps,
    unfollowed: new Map([...same].map(([key, own]) => [key, own.flatMap(({ unfollowed }) => unfollowed)])),
  };
}

const filesOf = ({ source, kustomization }: InputUnit) => kustomization?.manifests ?? [source];

/** `tops` are the units that are no part of another. */
export async function readApplied(tops: readonly InputUnit[], units: Units, readings: Readings): Promise<Applied> {
  const written = new Set([...new Set(tops.flatMap(filesOf))].filter(mayLeadOn));
  const paths = new RepositoryPaths(units, [...written]);
  const follower = new Trails(new Installations(units, readings, paths), readings, paths);
  const lying: UnitReading[] = [];
  let trails: DeliveryTrail[] = [];
  let used = new Set<Source>();
  // What is likeliest to lead on is read first, so that few tools run for a unit as it lies when it is installed otherwise.
  const waveOf = (unit: InputUnit): number =>
    unit.kind === 'file' ? 0 : filesOf(unit).some((file) => written.has(file)) ? 1 : 2;
  const waves = groupBy(tops, waveOf);
  const started: DeliveryTrail[] = [];
  const unread = new Set(tops);
  for (let wave = 0; wave < 3 || [...unread].some(({ source }) => !used.has(source)); wave++) {
    const due = (waves.get(wave) ?? (wave < 3 ? [] : [...unread])).filter(({ source }) => !used.has(source));
    const own = (await Promise.all(due.map((unit) => readings.asItLies(unit)))).flat();
    for (const unit of due) unread.delete(unit);
    for (const reading of own) lying.push(reading);
    const folders = [...groupBy(own, ({ unit }) => folderOf(unit)).values()];
    for (const trail of (await Promise.all(folders.map((roots) => follower.from(roots)))).flat()) started.push(trail);
    trails = outermost(started);
    used = new Set([...installationsOf(trails)].flatMap(usedBy));
  }
  const rest = lying.filter(({ unit }) => !used.has(unit.source)).map((reading) => [reading, undefined] as const);
  return { readings: new Map([...rest, ...placesOfReadings(trails)]), used, ...outcomesOf(trails) };
}
