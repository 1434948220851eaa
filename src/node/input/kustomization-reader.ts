// Follows every path of a kustomization, and decides what kustomize may be given of it.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import type { Field } from '../../core/documents/field.js';
import { spanOf } from '../../core/documents/locate.js';
import { cached, objectsOfFile } from '../../core/documents/objects.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import { embeddedSource, type Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import {
  fieldsAt,
  isBuiltInPlugin,
  isInline,
  isRemote,
  layersFrom,
  loadsOf,
  loadsOfPlugin,
  mayBeFolder,
  pluginEntries,
  type Layer,
  type Load,
} from '../../core/origins/layer.js';
import type { FileStore } from './file-store.js';
import type { RenderContext } from './generator.js';
import { chartEntriesOf, chartEntryOf, type ChartEntry } from './kustomization-charts.js';
import { isAtOrUnder } from './repository.js';
import { entryBelow, folderOfEntry } from './walk.js';

export const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export type BuildObstacle = Pick<FailedRender, 'code' | 'why' | 'at'>;

/** An entry that only adds objects, so that the rest can be built without it. */
export interface Omission {
  readonly at: Field;
  readonly kind: 'remote' | 'plugin' | 'secret' | 'missing';
  /** Why the kustomization was not checked, should the rest not build. */
  readonly obstacle: BuildObstacle;
}

const REMOTE: BuildObstacle = { code: 'remote', why: 'kustomize would load a base or a file from the network' };
const OUTSIDE: BuildObstacle = {
  code: 'outside-file',
  why: 'kustomize refuses to load a file from outside the folder of a kustomization, and this one is outside the input too',
};
const PLUGIN: BuildObstacle = { code: 'tool-failed', why: 'it needs a plugin of kustomize, and no plugin is run.' };
/** With any other key, a folder of plugin configs could rewrite the paths in them. */
const PLAIN_KEYS = /^(apiVersion|kind|metadata|resources|bases|namespace|namePrefix|nameSuffix|commonLabels)$/;

/** The same file or folder, by a way through no link below the place from which its name starts. */
function withoutLinks(real: string, from: Entry): Entry {
  const base = realpathSync.native(from.path);
  const last = basename(from.name);
  if (base !== from.path && last && last === basename(from.path)) return withoutLinks(real, folderOfEntry(from));
  return entryBelow(from, relative(base, real));
}

const layersByFolder = new WeakMap<FileStore, Map<string, LayerOnDisk | 'reading'>>();

/** Reads the kustomization in a folder once, however many others use it. Nothing, if the way to it starts there. */
export function layerIn(folder: Entry, source: Source, context: RenderContext): LayerOnDisk | undefined {
  const layers = cached(layersByFolder, context.store, () => new Map<string, LayerOnDisk | 'reading'>());
  const key = realpathSync.native(folder.path);
  const known = layers.get(key);
  if (known) return known === 'reading' ? undefined : known;
  layers.set(key, 'reading');
  try {
    const layer = new LayerOnDisk(folder, source, firstRoot(source), context);
    layers.set(key, layer);
    return layer;
  } catch (error) {
    layers.delete(key);
    throw error;
  }
}

export class LayerOnDisk implements Layer {
  readonly files = new Map<string, Source>();
  readonly folders = new Map<string, LayerOnDisk>();
  /** Those of its files that are read as YAML. */
  readonly manifests: Source[] = [];
  /** The built-in plugins that each entry of `generators`, `transformers` and `validators` configures. */
  readonly configs = new Map<string | undefined, Field[]>();
  readonly charts: ChartEntry[] = [];
  readonly omissions: Omission[] = [];
  /** Why kustomize must not be run on it. */
  readonly obstacles: BuildObstacle[] = [];
  /** It loads a file from outside its folder. */
  reachesOut = false;
  /** kustomize follows a link to a folder first, and then takes each `..` as written. */
  readonly realFolder: string;

  constructor(
    readonly folder: Entry,
    readonly source: Source,
    readonly root: Field,
    private readonly context: RenderContext,
  ) {
    this.realFolder = realpathSync.native(folder.path);
    if (root.document.source === source) this.requireYaml(source);
    for (const load of loadsOf(root)) this.follow(load);
    for (const entry of pluginEntries(root)) this.configure(entry);
    for (const chart of chartEntriesOf(root)) this.inflate(chart);
  }

  get plugins(): Field[] {
    return [...this.configs.values()].flat();
  }

  /** Where a path of it leads. */
  entryAt(path: string): Entry {
    const target = resolve(this.realFolder, path);
    return withoutLinks(existsSync(target) ? realpathSync.native(target) : target, this.folder);
  }

  /** What cannot be read here might hide a load. */
  private requireYaml(source: Source): void {
    if (parse(source).problems.length)
      this.obstacles.push({ code: 'tool-failed', why: `${source.name} is a template, or is not valid YAML.` });
  }

  private mayRead(path: string): boolean {
    const real = realpathSync.native(resolve(this.realFolder, path));
    if (isAtOrUnder(real, this.realFolder)) return true;
    this.reachesOut = true;
    if (this.context.isInside(real)) return true;
    this.obstacles.push(OUTSIDE);
    return false;
  }

  private follow(load: Load): void {
    const { at, role, path } = load;
    const [key = '', index = ''] = this.root.pathTo(at);
    const generator =
      role === 'data' && /^(configMap|secret)Generator$/.test(String(key)) ? this.root.get(key, index) : undefined;
    if (isRemote(load)) {
      // Without a generator that changes an object of a base, that object would be misread.
      const entry = role === 'resource' ? at : generator?.get('behavior').exists ? undefined : generator;
      if (entry?.exists) this.omissions.push({ at: entry, kind: 'remote', obstacle: REMOTE });
      else this.obstacles.push(REMOTE);
      return;
    }
    const entry = this.entryAt(path);
    if (!existsSync(entry.path)) {
      const obstacle: BuildObstacle = {
        code: 'missing-file',
        why: `a kustomization lists ${entry.name}, which does not exist`,
        at: spanOf(at),
      };
      // The files of a Secret are kept out of a repository on purpose.
      if (generator && key === 'secretGenerator') this.omissions.push({ at: generator, kind: 'secret', obstacle });
      else if (role === 'resource') this.omissions.push({ at, kind: 'missing', obstacle });
      else this.obstacles.push(obstacle);
    } else if (statSync(entry.path).isDirectory()) {
      if (mayBeFolder(role)) this.descend(path, entry);
    } else if (this.mayRead(path)) {
      const file = this.context.store.read(entry.path, entry.name);
      this.files.set(path, file);
      if (role !== 'data') this.manifests.push(file);
    }
  }

  private descend(path: string, folder: Entry): void {
    const name = KUSTOMIZATION_NAMES.find((each) => existsSync(join(folder.path, each)));
    if (name === undefined) {
      this.obstacles.push({
        code: 'missing-file',
        why: `a kustomization lists the folder ${folder.name}, which has no kustomization`,
      });
      return;
    }
    const real = realpathSync.native(join(folder.path, name));
    if (!isAtOrUnder(real, realpathSync.native(folder.path)) && !this.mayRead(real)) return;
    const file = withoutLinks(real, folder);
    const layer = layerIn(folder, this.context.store.read(file.path, file.name), this.context);
    if (layer) this.folders.set(path, layer);
    else this.obstacles.push({ code: 'tool-failed', why: `the bases of ${folder.name} lead back to it.` });
  }

  private configure(entry: Field): void {
    const [file, folder] = [this.files.get(entry.text ?? ''), this.folders.get(entry.text ?? '')];
    const layers = folder ? layersFrom(folder) : [];
    if (layers.some(({ root }) => root.entries.some(([key]) => !PLAIN_KEYS.test(key))))
      this.obstacles.push({ code: 'tool-failed', why: 'the configs of its plugins are themselves transformed.' });
    this.obstacles.push(...layers.flatMap(({ omissions }) => omissions.map(({ obstacle }) => obstacle)));
    const own = file ?? (isInline(entry) ? embeddedSource(entry) : []);
    const sources = [own, ...layers.flatMap(({ manifests }) => manifests)].flat();
    for (const source of sources) this.requireYaml(source);

    const isGenerator = fieldsAt(this.root, 'generators').some(({ value }) => value === entry.parent?.value);
    const kept: Field[] = [];
    for (const { field, kind } of sources.flatMap(objectsOfFile)) {
      if (!isBuiltInPlugin(field)) {
        if (isGenerator) this.omissions.push({ at: field, kind: 'plugin', obstacle: PLUGIN });
        else this.obstacles.push(PLUGIN);
      } else if (kind === 'HelmChartInflationGenerator') this.inflate(chartEntryOf(field, field));
      else kept.push(field);
    }
    for (const load of kept.flatMap(loadsOfPlugin)) this.follow(load);
    this.configs.set(entry.text, kept);
  }

  private inflate(chart: ChartEntry): void {
    const isPulled = chart.hasRepository && !existsSync(resolve(this.realFolder, chart.folder));
    if (isPulled) this.omissions.push({ at: chart.at, kind: 'remote', obstacle: REMOTE });
    else if (existsSync(resolve(this.realFolder, chart.folder)) && !this.mayRead(chart.folder)) return;
    else this.charts.push(chart);
    const paths = isPulled ? chart.valuesFiles : [...chart.valuesFiles, join(chart.folder, 'Chart.yaml')];
    for (const path of paths) {
      const load: Load = { at: chart.at, role: 'data', path };
      // The values of a chart that is left out are still no manifests.
      if (!isPulled || (existsSync(resolve(this.realFolder, path)) && this.context.isInside(this.entryAt(path).path)))
        this.follow(load);
    }
  }
}
