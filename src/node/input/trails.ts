// Follows Flux and Argo CD objects from one folder, through all that they install, to the objects that are found there.
import { toJson } from '../../core/documents/json-values.js';
import { addTo, cached, objectsOfFile, type KubeObject } from '../../core/documents/objects.js';
import type { Unfollowed, Delivery, Lookups } from '../../core/gitops/delivery.js';
import { isInstaller, leadsOf, mayLeadOn } from '../../core/gitops/installers.js';
import type { Installed, Installations } from './installations.js';
import type { PathSettings } from './path-settings.js';
import type { Readings, UnitReading } from './readings.js';
import type { RepositoryPaths } from './repository-paths.js';
import { folderOfEntry } from './walk.js';

/** An installer, with where each of its parts leads. */
export interface TrailStep {
  readonly object: KubeObject;
  readonly followed: readonly { readonly delivery: Delivery; readonly installation: Installed }[];
  readonly unfollowed: readonly Unfollowed[];
}

/** An installation, as one trail comes to it. */
export interface TrailStop {
  readonly installation: Installed;
  /** The cluster that it goes to, if that is another than the one where the trail starts. */
  readonly cluster?: string;
  /** The Applications through which it comes, as a path. */
  readonly through: string;
}

/** All that follows from one object of a unit as it lies. */
export interface DeliveryTrail {
  readonly root: UnitReading;
  readonly stops: readonly TrailStop[];
  readonly steps: readonly (readonly TrailStep[])[];
}

type Query = Parameters<Lookups['find']>;

/** The steps from some readings, which hold for every cluster that answers these queries in the same way. */
interface Expansion {
  readonly inherited: string;
  readonly answers: ReadonlyMap<string, { readonly query: Query; readonly answer: string }>;
  readonly steps: Promise<TrailStep[]>;
}

/** A ConfigMap that one Kustomization installs may give the variables of another, whose own may give a third's. */
const MAX_PASSES = 4;

const objectsOfReading = new WeakMap<UnitReading, KubeObject[]>();

function objectsOf(reading: UnitReading): KubeObject[] {
  const { source, namespace } = reading;
  return cached(objectsOfReading, reading, () =>
    (source ? objectsOfFile(source) : []).map((object) => ({ ...object, namespace: object.namespace ?? namespace })),
  );
}

const installersIn = (reading: UnitReading) =>
  reading.source && mayLeadOn(reading.source) ? objectsOf(reading).filter(isInstaller) : [];

/** The objects to which an installer may refer. One that names no namespace may be in any. */
class ReferredObjects {
  private readonly byKind = new Map<string, Map<string, KubeObject[]>>();

  constructor(private readonly groups: readonly (readonly UnitReading[])[]) {}

  find(...[kind, namespace, name]: Query): KubeObject | undefined {
    const named = cached(this.byKind, kind, () => this.index(kind)).get(name) ?? [];
    return (
      named.find((object) => object.namespace === namespace) ??
      named.find((object) => object.namespace === undefined || namespace === undefined)
    );
  }

  private index(kind: string): Map<string, KubeObject[]> {
    const index = new Map<string, KubeObject[]>();
    for (const object of this.groups.flatMap((readings) => ofKind(readings, kind))) {
      // A generator of artifacts is looked for by what it makes.
      const artifacts = object.field.get('spec', 'artifacts').items.flatMap((each) => each.get('name').text ?? []);
      for (const name of artifacts.length ? artifacts : [object.name]) addTo(index, name, object);
    }
    return index;
  }
}

const kinds = new WeakMap<readonly UnitReading[], Map<string, KubeObject[]>>();

const ofKind = (readings: readonly UnitReading[], kind: string) =>
  cached(
    cached(kinds, readings, () => new Map<string, KubeObject[]>()),
    kind,
    () =>
      readings.flatMap((each) =>
        each.source?.text.includes(kind) ? objectsOf(each).filter((object) => object.kind === kind) : [],
      ),
  );

const answerOf = (object: KubeObject | undefined) =>
  object ? toJson(['data', 'stringData', 'spec'].map((key) => object.field.get(key).value ?? null)) : '';

export class Trails {
  private readonly expansions = new Map<Installed, Expansion[]>();

  constructor(
    private readonly installations: Installations,
    private readonly readings: Readings,
    private readonly paths: RepositoryPaths,
  ) {}

  /** `roots` lie in one folder, and are taken to be for one cluster. */
  async from(roots: readonly UnitReading[]): Promise<DeliveryTrail[]> {
    const starts = roots.flatMap((root) => installersIn(root).map((object) => ({ root, object })));
    let known = new ReferredObjects([roots]);
    for (let pass = 1; starts.length; pass++) {
      const asked = new Map<string, Query>();
      const earlier = known;
      const find = (...query: Query) => {
        asked.set(query.join('/'), query);
        return earlier.find(...query);
      };
      const trails = await Promise.all(starts.map(({ root, object }) => this.follow(root, object, find)));
      const reached = new Set(trails.flatMap(({ stops }) => stops.map(({ installation }) => installation.readings)));
      const later = (known = new ReferredObjects([...reached, roots]));
      const isSettled = [...asked.values()].every(
        (query) => answerOf(later.find(...query)) === answerOf(earlier.find(...query)),
      );
      if (isSettled || pass === MAX_PASSES) return trails;
    }
    return [];
  }

  private async follow(root: UnitReading, object: KubeObject, find: Lookups['find']): Promise<DeliveryTrail> {
    const inherited = this.readings.inheritedFrom(root.unit);
    const stops: TrailStop[] = [];
    const steps: TrailStep[][] = [];
    const seen = new Map<string | undefined, Set<Installed>>();
    let level: [Omit<TrailStop, 'installation'>, TrailStep[]][] = [
      [{ through: '' }, [await this.stepOf(object, root, find, inherited)]],
    ];
    while (level.length) {
      const next: TrailStop[] = [];
      for (const [from, own] of level) {
        steps.push(own);
        for (const { delivery, installation } of own.flatMap(({ followed }) => followed)) {
          const cluster = delivery.cluster ?? from.cluster;
          const here = cached(seen, cluster, () => new Set<Installed>());
          // The files of an Application's folder stay together when they are told from those of a rival.
          const isFolder = !delivery.filter?.buildsFolders && installation.isOfMany;
          const through = isFolder ? `${from.through}/${delivery.name}` : from.through;
          if (here.size < here.add(installation).size) next.push({ installation, cluster, through });
        }
      }
      for (const stop of next) stops.push(stop);
      const leading = next.filter(({ installation }) =>
        installation.readings.some((each) => installersIn(each).length),
      );
      level = await Promise.all(
        leading.map(async (stop) => [stop, await this.stepsFrom(stop.installation, find, inherited)]),
      );
    }
    return { root, stops, steps };
  }

  private stepsFrom(installation: Installed, find: Lookups['find'], settings: PathSettings): Promise<TrailStep[]> {
    const inherited = toJson(settings);
    const known = cached(this.expansions, installation, () => []);
    const same = known.find(
      (each) =>
        each.inherited === inherited &&
        [...each.answers.values()].every(({ query, answer }) => answerOf(find(...query)) === answer),
    );
    if (same) return same.steps;
    const answers = new Map<string, { query: Query; answer: string }>();
    const own = new ReferredObjects([installation.readings]);
    const nearest = (...query: Query) => {
      const beside = own.find(...query);
      if (beside) return beside;
      const found = find(...query);
      cached(answers, query.join('/'), () => ({ query, answer: answerOf(found) }));
      return found;
    };
    const steps = Promise.all(
      installation.readings.flatMap((reading) =>
        installersIn(reading).map((object) => this.stepOf(object, reading, nearest, settings)),
      ),
    );
    known.push({ inherited, answers, steps });
    return steps;
  }

  private async stepOf(
    object: KubeObject,
    { unit }: UnitReading,
    find: Lookups['find'],
    inherited: PathSettings,
  ): Promise<TrailStep> {
    const from = unit.kind === 'file' ? folderOfEntry(unit.entry) : unit.entry;
    const parts = await Promise.all(
      leadsOf(object, { find, ...this.paths.globsFrom(from) }).map(async (delivery) => {
        if (!('path' in delivery)) return [delivery];
        const results = await this.installations.of(delivery, from, unit.source, inherited);
        return results.map((installation) => ('readings' in installation ? { delivery, installation } : installation));
      }),
    );
    const ends = parts.flat();
    return {
      object,
      followed: ends.flatMap((end) => ('installation' in end ? end : [])),
      unfollowed: ends.flatMap((end) => ('installation' in end ? [] : end)),
    };
  }
}
