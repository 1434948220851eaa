// The copy of a chart that helm is given when the chart cannot be rendered as it lies.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { callsIn, namedTemplatesIn, onlyDefinitionsOf } from '../../core/origins/go-template.js';
import { STAND_IN, withStandIns } from '../../core/origins/stand-ins.js';
import { bytesOf, chartsIn, type ChartFile, type ChartTree } from './chart-tree.js';

/** helm fetches what a schema refers to, which may be on the network or anywhere on the disk. */
const REFERS_ELSEWHERE = /"\$(?:dynamicRef|ref)"\s*:\s*"[^#"]|"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/)/;

export class ChartStage {
  /** The texts that stand in the place of files. */
  private readonly replaced = new Map<ChartFile, string>();
  private readonly written = new Map<string, ChartFile | string>();
  private readonly templates: [ChartFile, string][];
  private readonly charts: ChartTree[];

  constructor(private readonly top: ChartTree) {
    this.charts = chartsIn(top);
    this.templates = this.charts.flatMap(({ files }) =>
      [...files].flatMap(([path, file]): [ChartFile, string][] =>
        path.startsWith('templates/') ? [[file, bytesOf(file).toString()]] : [],
      ),
    );
    for (const { files } of this.charts) {
      const schema = files.get('values.schema.json');
      if (schema && REFERS_ELSEWHERE.test(bytesOf(schema).toString())) this.replaced.set(schema, '{}');
    }
  }

  /** Passes every template through a change. */
  rewrite(change: (text: string) => string): void {
    for (const [file, original] of this.templates) {
      const text = change(this.replaced.get(file) ?? original);
      if (text !== original) this.replaced.set(file, text);
    }
  }

  addStandIns(): void {
    const defined = new Set(this.templates.flatMap(([, text]) => namedTemplatesIn(text).map(({ name }) => name)));
    // Each file is a template too, under its path.
    const isDefined = (name: string) => defined.has(name) || name.includes('/templates/');
    this.rewrite((text) =>
      callsIn(text).every(([, name = '']) => isDefined(name)) ? text : withStandIns(text, isDefined),
    );
  }

  hasStandIns(file: ChartFile): boolean {
    return this.replaced.get(file)?.includes(STAND_IN) ?? false;
  }

  /** Says whether that changed anything. */
  leaveOut(file: ChartFile): boolean {
    const before = this.replaced.get(file) ?? bytesOf(file).toString();
    this.replaced.set(file, onlyDefinitionsOf(before));
    return this.replaced.get(file) !== before;
  }

  get isNeeded(): boolean {
    const isChanged = ({ origin, strayLinks }: ChartTree) =>
      origin === 'absent' || origin === 'supplied' || strayLinks.length > 0;
    return this.replaced.size > 0 || this.charts.some(isChanged);
  }

  /** Writes what the folder lacks of the present state. */
  async writeTo(folder: string, chart = this.top): Promise<void> {
    for (const [within, file] of chart.files) {
      const [path, content] = [join(folder, within), this.replaced.get(file) ?? file];
      if (this.written.get(path) === content) continue;
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, typeof content === 'string' ? content : bytesOf(content));
      this.written.set(path, content);
    }
    // helm takes a subchart's name from its Chart.yaml, so no text of the input has to become a path.
    for (const [index, subchart] of chart.subcharts.entries())
      await this.writeTo(join(folder, 'charts', `subchart-${index}`), subchart);
  }
}
