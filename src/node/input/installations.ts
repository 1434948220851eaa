// Reads a folder in the way that a Flux or Argo CD object has it read.
import { dirname } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { toJson } from '../../core/documents/json-values.js';
import { cached, groupBy, objectsOfFile } from '../../core/documents/objects.js';
import { hasMarkedPlaceholder } from '../../core/documents/placeholders.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import type { Unfollowed, Delivery, FolderFilter } from '../../core/gitops/delivery.js';
import { writtenIn } from '../../core/gitops/overlay.js';
import { KUSTOMIZATION_NAMES } from './kustomization-reader.js';
import { impliedKustomization } from './kustomize.js';
import type { PathSettings } from './path-settings.js';
import type { ReadDelivery, Readings, UnitReading } from './readings.js';
import { fromTop, type RepositoryPaths } from './repository-paths.js';
import type { InputUnit, Units } from './units.js';
import { entryBelow } from './walk.js';

/** What one delivery gives. Deliveries that give the same share one. */
export interface Installed {
  readonly readings: readonly UnitReading[];
  readonly lacks: readonly string[];
  /** It is of a folder that has several manifests. */
  readonly isOfMany?: boolean;
}

interface FolderContents {
  readonly all: readonly InputUnit[];
  /** Those that may have variables, apart from the others. */
  readonly groups: readonly (readonly InputUnit[])[];
  implied?: InputUnit;
}

const verdicts = new WeakMap<InputUnit, boolean>();

function mayHaveVariables(unit: InputUnit): boolean {
  const { kind, source, kustomization } = unit;
  const files = () => (kustomization ? [...kustomization.manifests, ...kustomization.files] : [source]);
  const isRendered = kind === 'chart' || Boolean(kustomization?.charts.size);
  return cached(
    verdicts,
    unit,
    () => isRendered || files().some(({ text }) => text.includes('$') || hasMarkedPlaceholder(text)),
  );
}

const globOf = (glob: string) => picomatch(glob, { bash: true, dot: true, nonegate: true });

export class Installations {
  private readonly known = new Map<object, Map<string, Promise<Installed | Unfollowed>>>();
  private readonly contents = new Map<string, FolderContents>();

  constructor(
    private readonly units: Units,
    private readonly readings: Readings,
    private readonly paths: RepositoryPaths,
  ) {}

  /** `from` is the folder of the object, and `holder` its source. */
  async of(given: Delivery, from: Entry, holder: Source, inherited: PathSettings): Promise<(Installed | Unfollowed)[]> {
    const target = this.paths.locate(given, from);
    if (!('top' in target)) return [target];
    const { top, folder } = target;
    if (this.units.walk.isIgnored(folder.path)) return [];
    const names = [...(given.chart ? ['Chart.yaml'] : []), ...(given.overlay ? KUSTOMIZATION_NAMES : [])];
    const definition = names.map((name) => entryBelow(folder, name)).find((entry) => this.paths.has(entry, 'isFile'));
    const unit = definition && this.units.at(definition);
    const delivery = unit?.kind === 'chart' ? this.withValues(given, top) : { ...given, chart: undefined, values: [] };
    const { filter, overlay = {} } = delivery;
    if (unit) return [await this.install([unit], delivery, inherited)];
    if (!filter) return [{ why: 'its folder has no chart or kustomization of the kind that it names' }];
    const contents = cached(this.contents, toJson([folder.path, filter]), () => this.contentsOf(folder, filter));
    // Without a kustomization of its own, a file is read as it stands, and can then be fixed.
    if (!writtenIn(overlay).length)
      return Promise.all(contents.groups.map((units) => this.install(units, delivery, inherited, contents.all)));
    return [
      await this.install([(contents.implied ??= this.implied(folder, contents.all, holder))], delivery, inherited),
    ];
  }

  /** `among` is all that the units' folder has. What has no variables is shared by clusters that differ only in these. */
  private install(
    units: readonly InputUnit[],
    given: ReadDelivery,
    settings: PathSettings,
    among?: readonly InputUnit[],
  ): Promise<Installed | Unfollowed> {
    const [first] = units;
    const isFixed = first !== undefined && !mayHaveVariables(first) && !writtenIn(given.overlay ?? {}).length;
    const delivery = isFixed ? { ...given, variables: undefined } : given;
    const inherited = isFixed ? { ...settings, substitutions: {} } : settings;
    const { namespace, chart, overlay = {}, variables, lacks, values } = delivery;
    const heeded = [namespace, writtenIn(overlay), variables, lacks, inherited];
    const key = toJson([...heeded, chart && { ...chart, values: values.map(({ text }) => text) }]);
    const known = cached(
      this.known,
      among ? units : (first ?? units),
      () => new Map<string, Promise<Installed | Unfollowed>>(),
    );
    return cached(known, key, async () => {
      if (first && !among) return this.ofUnit(first, delivery, inherited);
      const readings = await Promise.all(units.map((unit) => this.readings.delivered(unit, delivery, inherited)));
      return { readings, lacks, isOfMany: among?.[1] !== undefined };
    });
  }

  private withValues(delivery: Delivery, top: Entry): ReadDelivery {
    const lacks = [...delivery.lacks];
    const values = (delivery.chart?.values ?? []).flatMap((each) => {
      if ('text' in each) return each;
      const source = this.paths.read(fromTop(top, each.file));
      if (!source && !each.isOptional) lacks.push(`the values file ${each.file}`);
      return source ?? [];
    });
    return { ...delivery, values, lacks };
  }

  /** A failure says nothing of the repository if it may come from what could not be filled in. */
  private async ofUnit(
    unit: InputUnit,
    delivery: ReadDelivery,
    inherited: PathSettings,
  ): Promise<Installed | Unfollowed> {
    const reading = await this.readings.delivered(unit, delivery, inherited);
    const { lacks, values, chart } = delivery;
    const { result } = reading.output;
    const isOpen = () =>
      lacks.length > 0 ||
      [...values.map(({ text }) => text), ...(chart?.set ?? [])].some((text) => hasMarkedPlaceholder(text));
    if (result && 'why' in result && (unit.kustomization?.isMade === true || isOpen()))
      return { why: `it could not be rendered with what the input has: ${result.why.replace(/\.$/, '')}` };
    return { readings: [reading], lacks };
  }

  /** The kustomization that Flux writes for a folder which has none. */
  private implied(folder: Entry, units: readonly InputUnit[], holder: Source): InputUnit {
    const listed = units.filter(({ kind, source }) => kind !== 'file' || objectsOfFile(source).length);
    const resources = listed.map(({ entry }) => entry);
    const kustomization = impliedKustomization(folder, resources, holder, this.units.context);
    return { kind: 'kustomization', entry: folder, source: holder, kustomization };
  }

  private contentsOf(folder: Entry, filter: FolderFilter): FolderContents {
    const all = this.unitsIn(folder, filter);
    return { all, groups: [...groupBy(all, mayHaveVariables).values()] };
  }

  private unitsIn(folder: Entry, { recurse, buildsFolders, include, exclude }: FolderFilter): InputUnit[] {
    const [isIncluded, isExcluded] = [globOf(include ?? '**'), exclude ? globOf(exclude) : () => false];
    const files = this.paths
      .filesIn(folder)
      .filter(([path]) => (recurse || !path.includes('/')) && isIncluded(path) && !isExcluded(path));
    const units = files.flatMap(([path, entry]) =>
      (buildsFolders ? /(\.ya?ml|\bKustomization)$/ : /\.(ya?ml|json)$/).test(path) ? (this.units.at(entry) ?? []) : [],
    );
    const built = new Set(
      units.flatMap(({ kind, entry }) => (buildsFolders && kind === 'kustomization' ? entry.path : [])),
    );
    const isInBuilt = (path: string): boolean =>
      path.length > folder.path.length && (built.has(dirname(path)) || isInBuilt(dirname(path)));
    return units.filter(
      ({ kind, entry, kustomization }) =>
        (kind === 'file' || (built.has(entry.path) && !kustomization?.isComponent)) && !isInBuilt(entry.path),
    );
  }
}
