// A kustomization that cannot be built as it stands is written anew in the workspace. Its files stay where they are.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { unshared } from '../../core/documents/edit.js';
import { toYaml, toYamlDocuments } from '../../core/documents/emit.js';
import { Field, isList, setChild } from '../../core/documents/field.js';
import { cached } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { remainderOf, type Presence } from '../../core/origins/layer-remainder.js';
import { loadsOf, loadsOfPlugin, type LayerUse, type Load } from '../../core/origins/layer.js';
import { markedAsOfChart } from './kustomization-charts.js';
import type { LayerOnDisk } from './kustomization-reader.js';

type StagedUse = LayerUse<LayerOnDisk>;

const NOT_PASSED_ON = /^helm(Charts|Globals|ChartInflationGenerator)$/i;

function withPaths(value: unknown, loadsIn: (root: Field) => Load[], pathOf: (path: string) => string): unknown {
  const copy = unshared(value);
  for (const { at, path } of loadsIn(Field.of(copy, '', 'generated')))
    setChild(at.parent?.value as object, at.key ?? '', (at.text ?? '').slice(0, -path.length) + pathOf(path));
  return copy;
}

export class KustomizeStage {
  private readonly places = new Map<StagedUse, string>();
  private readonly workspace: string;
  private count = 0;

  /** `current` gives a file as a fix would leave it. `has` is given if something is left out of the build. */
  constructor(
    workspace: string,
    private readonly current: (file: Source) => Source,
    private readonly has?: Presence,
  ) {
    this.workspace = realpathSync.native(workspace);
  }

  get isUsed(): boolean {
    return this.count > 0;
  }

  /** The folder in which kustomize finds a kustomization. `isMade`: no file holds it as it is to be built. */
  place(build: StagedUse, isMade = false): string {
    return cached(this.places, build, () => {
      const { layer, folders } = build;
      const isMoved = [...folders.values()].some((inner) => this.place(inner) !== inner.layer.realFolder);
      const isEdited = [...layer.files.values()].some((file) => this.current(file) !== file);
      const isOther = isMade || isMoved || isEdited || this.has !== undefined || layer.charts.length;
      return isOther ? this.write(build) : layer.realFolder;
    });
  }

  private newFolder(): string {
    const folder = join(this.workspace, String(++this.count));
    mkdirSync(folder);
    return folder;
  }

  /** The copy of an edited file keeps its name, which a generator takes as a key. */
  private pathOfFile(layer: LayerOnDisk, path: string): string {
    const file = layer.files.get(path);
    if (!file || this.current(file) === file) return resolve(layer.realFolder, path);
    const copy = join(this.newFolder(), basename(path));
    writeFileSync(copy, this.current(file).text);
    return copy;
  }

  private write({ layer, folders, inflated }: StagedUse): string {
    const folder = this.newFolder();
    const pathOf = (path: string) => {
      const inner = folders.get(path);
      // kustomize takes an absolute path for a file, but not for a folder.
      return inner ? relative(folder, this.place(inner)) : this.pathOfFile(layer, path);
    };
    const omitted = new Set(layer.omissions.map(({ at }) => at.value));
    const itemsFor = (item: Field): unknown[] => {
      const configs = item.text === undefined ? undefined : layer.configs.get(item.text);
      if (configs) return configs.map(({ value }) => toYaml(withPaths(value, loadsOfPlugin, pathOf)));
      return omitted.has(item.value) ? [] : this.has ? remainderOf(item, layer, this.has) : [item.value];
    };
    const kept = layer.root.entries.flatMap(([key, { value, items }]) =>
      NOT_PASSED_ON.test(key) ? [] : [[key, isList(value) ? items.flatMap(itemsFor) : value] as const],
    );
    const moved = Field.of(withPaths(Object.fromEntries(kept), loadsOf, pathOf), '', 'generated');
    // The file is there even if it is empty, since kustomize refuses a kustomization that has nothing.
    const key = Object.keys(moved.mapping).find((each) => /^resources$/i.test(each)) ?? 'resources';
    const resources = [...moved.get(key).items.map(({ value }) => value), 'charts.yaml'];
    writeFileSync(join(folder, 'charts.yaml'), toYamlDocuments(inflated.map(markedAsOfChart)));
    writeFileSync(join(folder, 'kustomization.yaml'), toYaml({ ...moved.mapping, [key]: resources }));
    return folder;
  }
}
