// The manifests, charts and kustomizations on the disk, and what each gives under some settings.
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { limitAsync } from 'es-toolkit/promise';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { toJson } from '../../core/documents/json-values.js';
import { cached } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import { isWorthReading } from '../../core/engine/parts.js';
import type { Entry } from '../../core/engine/session.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { writtenIn, type Overlay } from '../../core/gitops/overlay.js';
import type { Gap } from '../../core/statement.js';
import { slashed } from './file-store.js';
import { generate, type RenderContext, type Renderer } from './generator.js';
import { helmRenderer, type ChartSettings } from './helm.js';
import { isKustomization, kustomizeRenderer, readKustomization, type Kustomization } from './kustomize.js';
import { entryBelow, folderOfEntry, targetOf, type Walk } from './walk.js';

/** What is read or rendered as one. */
export interface InputUnit {
  readonly kind: 'file' | 'chart' | 'kustomization';
  /** The file, or the folder of the chart or the kustomization. */
  readonly entry: Entry;
  /** The file, its Chart.yaml, or its kustomization. */
  readonly source: Source;
  readonly kustomization?: Kustomization;
}

export interface UnitOutput {
  /** Nothing for a library chart. */
  readonly result?: Source | FailedRender;
  readonly gaps: readonly Gap[];
  /** The files that went into it. */
  readonly uses: readonly Source[];
}

export class Units {
  private readonly bySource = new Map<Source, InputUnit>();
  private readonly outputs = new Map<InputUnit, Map<string, Promise<UnitOutput>>>();
  private renderInTurn: Units['render'] | undefined;

  constructor(
    readonly context: RenderContext,
    readonly walk: Walk,
    /** The paths that the user named. */
    readonly named: ReadonlySet<string>,
  ) {}

  /** Nothing for a file that cannot be read, or that is not worth it. */
  at(entry: Entry): InputUnit | undefined {
    const { path, name } = entry;
    const kind = basename(path) === 'Chart.yaml' ? 'chart' : isKustomization(path) ? 'kustomization' : 'file';
    if (kind === 'file' && !this.named.has(path) && !isWorthReading(slashed(path))) return undefined;
    return this.attempt(entry, () => {
      const source = this.context.store.read(path, name, targetOf(path, this.walk.root));
      return cached(this.bySource, source, () => ({
        kind,
        source,
        entry: kind === 'file' ? entry : folderOfEntry(entry),
        kustomization: kind === 'kustomization' ? readKustomization(entry, this.context) : undefined,
      }));
    });
  }

  isNamed({ kind, entry, source }: InputUnit): boolean {
    return this.named.has(entry.path) || (kind !== 'file' && this.named.has(join(entry.path, basename(source.name))));
  }

  /** A tool runs once for each unit and each set of settings that it heeds. */
  outputOf(unit: InputUnit, settings: ChartSettings, overlay: Overlay = {}): Promise<UnitOutput> {
    const { kind, entry, source, kustomization } = unit;
    if (kind === 'file') return Promise.resolve({ result: source, gaps: [], uses: [source] });
    const { kubernetesVersion, apiVersions = [] } = settings;
    const context = {
      ...this.context,
      ...(kubernetesVersion && { kubernetesVersion, isVersionAssumed: false }),
      apiVersions: [...this.context.apiVersions, ...apiVersions],
    };
    const heeded = kustomization
      ? [writtenIn(overlay), kustomization.charts.size && [kubernetesVersion, apiVersions]]
      : { ...settings, values: settings.values.map(({ text }) => text) };
    const known = cached(this.outputs, unit, () => new Map<string, Promise<UnitOutput>>());
    const render = (this.renderInTurn ??= limitAsync(this.render.bind(this), availableParallelism()));
    return cached(known, toJson(heeded), () =>
      render(unit, () =>
        kustomization
          ? kustomizeRenderer(kustomization, context, overlay)
          : helmRenderer(entryBelow(entry, 'Chart.yaml'), settings, this.context),
      ),
    );
  }

  private async render(unit: InputUnit, rendererOf: () => Renderer | undefined): Promise<UnitOutput> {
    const renderer = this.attempt(unit.entry, rendererOf);
    if (!renderer) return { gaps: [], uses: [unit.source] };
    const result = await generate(renderer, this.isNamed(unit), this.context.env);
    return { result, gaps: renderer.gaps ?? [], uses: [...renderer.files(), ...(renderer.values?.() ?? [])] };
  }

  /** A file that the user named and that cannot be read stops the command; one that was only met is listed. */
  attempt<T>(entry: Entry, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (error instanceof SchedkitError && error.code === 'limit') throw error;
      if (this.named.has(entry.path))
        throw new SchedkitError('unreadable', `cannot read ${entry.name}: ${causeOf(error)}`);
      this.walk.onUnreadable(entry, error);
      return undefined;
    }
  }
}
