import { cached } from '../../core/documents/objects.js';
import { describePlace } from '../../core/documents/locate.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import { culpritInChart } from '../../core/engine/failed-renders.js';
import type { Entry } from '../../core/engine/session.js';
import { onPath } from '../binaries/executables.js';
import { writtenInChart } from './chart-origins.js';
import { ChartRender } from './chart-render.js';
import { secretsInSet, type ChartSettings } from './chart-settings.js';
import { chartsIn, findInChart, readChart, sourceIn, type ChartTree } from './chart-tree.js';
import type { FileStore } from './file-store.js';
import type { RenderContext, Renderer } from './generator.js';
import { folderOfEntry } from './walk.js';

export type { ChartSettings };

/** One chart may be installed many times. */
const trees = new WeakMap<FileStore, Map<string, ChartTree>>();

/** Nothing for a library chart, which has no manifests of its own. */
export function helmRenderer(file: Entry, settings: ChartSettings, context: RenderContext): Renderer | undefined {
  const { store, env } = context;
  const folder = folderOfEntry(file);
  const definition = store.read(file.path, file.name);
  if (firstRoot(definition).get('type').text === 'library') return undefined;
  const known = cached(trees, store, () => new Map<string, ChartTree>());
  const chart = cached(known, folder.path, () => readChart(folder, context));
  const binary = onPath('helm', env);
  const render = binary ? new ChartRender(binary, folder, chart, settings, context) : undefined;
  const read = (named: string) => {
    const found = findInChart(chart, named);
    return found?.chart.origin === 'packed' ? undefined : found && sourceIn(found.chart, found.path, context);
  };
  return {
    tool: 'helm',
    folder,
    definition,
    files: () => [definition, sourceIn(chart, 'values.yaml', context) ?? []].flat(),
    values: () => [
      ...settings.values,
      ...chartsIn(chart).flatMap((each) => sourceIn(each, 'values.yaml', context) ?? []),
    ],
    secrets: secretsInSet(settings),
    command: render ?? { code: 'missing-tool', why: 'helm is not on PATH' },
    get gaps() {
      return render?.gaps;
    },
    readFailure(output) {
      if (output.includes('missing in charts/ directory'))
        return { code: 'missing-dependency', why: 'the charts that Chart.yaml depends on are not downloaded' };
      // helm names its temporary copy of the values.
      const values = settings.values[Number(/failed to parse \S*values-(\d+)\.yaml/.exec(output)?.[1])];
      const [problem] = values ? parse(values).problems : [];
      if (!values) return { culprit: culpritInChart(output, read) };
      return {
        why: `the values in ${problem ? `${describePlace(problem.at)} cannot be read: ${problem.cause}` : `${values.name} are no mapping`}.`,
      };
    },
    writtenAt: writtenInChart(chart, settings.values, context),
  };
}
