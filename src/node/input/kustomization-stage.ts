// A kustomization that cannot be built as it stands is written anew in the workspace. Its files stay where they are.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { unshared } from '../../core/documents/edit.js';
import { toYaml, toYamlDocuments } from '../../core/documents/emit.js';
import { Field, isList, setChild } from '../../core/documents/field.js';
import { cached } from '../../core/documents/objects.js';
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

export class Stage {
  private readonly places = new Map<StagedUse, string>();
  private readonly workspace: string;
  private count = 0;

  constructor(workspace: string) {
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
      return isMade || isMoved || layer.omissions.length || layer.charts.length ? this.write(build) : layer.realFolder;
    });
  }

  private write({ layer, folders, inflated }: StagedUse): string {
    const folder = join(this.workspace, String(++this.count));
    const pathOf = (path: string) => {
      const inner = folders.get(path);
      // kustomize takes an absolute path for a file, but not for a folder.
      return inner ? relative(folder, this.place(inner)) : resolve(layer.realFolder, path);
    };
    const omitted = new Set(layer.omissions.map(({ at }) => at.value));
    const itemsFor = (item: unknown) =>
      (typeof item === 'string' ? layer.configs.get(item) : undefined)?.map(({ value }) =>
        toYaml(withPaths(value, loadsOfPlugin, pathOf)),
      ) ?? (omitted.has(item) ? [] : [item]);
    const kept = layer.root.entries.flatMap(([key, { value }]) =>
      NOT_PASSED_ON.test(key) ? [] : [[key, isList(value) ? value.flatMap(itemsFor) : value] as const],
    );
    const moved = Field.of(withPaths(Object.fromEntries(kept), loadsOf, pathOf), '', 'generated');
    // The file is there even if it is empty, since kustomize refuses a kustomization that has nothing.
    const key = Object.keys(moved.mapping).find((each) => /^resources$/i.test(each)) ?? 'resources';
    const resources = [...moved.get(key).items.map(({ value }) => value), 'charts.yaml'];
    mkdirSync(folder);
    writeFileSync(join(folder, 'charts.yaml'), toYamlDocuments(inflated.map(markedAsOfChart)));
    writeFileSync(join(folder, 'kustomization.yaml'), toYaml({ ...moved.mapping, [key]: resources }));
    return folder;
  }
}
