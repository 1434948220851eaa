// The copy of a chart that helm is given when the chart cannot be rendered as it lies.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { actionsIn, onlyDefinitionsOf } from '../../core/origins/go-template.js';
import { withStandIns } from '../../core/origins/stand-ins.js';
import { bytesOf, chartsIn, type ChartFile, type ChartTree } from './chart-tree.js';

export const SCHEMA = 'values.schema.json';
/** helm fetches what a schema refers to, which may be on the network or anywhere on the disk. */
const REFERS_ELSEWHERE = /"\$(?:dynamicRef|ref)"\s*:\s*"[^#"]|"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/)/;

export class ChartStage {
  /** The texts that stand in the place of files. */
  private readonly replaced = new Map<ChartFile, string>();
  private readonly written = new Map<string, ChartFile | string>();
  private readonly originals = new Map<ChartFile, string>();
  private readonly charts: ChartTree[];
  private readonly failing = new Set<string>();
  private readonly leftOut = new Set<ChartFile>();
  private lacksLibrary = false;

  /** Every template is passed through `adapt`. */
  constructor(
    private readonly top: ChartTree,
    private readonly adapt: (text: string) => string,
  ) {
    this.charts = chartsIn(top);
    for (const [path, file] of this.charts.flatMap(({ files }) => [...files])) {
      if (path.startsWith('templates/')) this.originals.set(file, bytesOf(file).toString());
      if (path === SCHEMA && REFERS_ELSEWHERE.test(bytesOf(file).toString())) this.replaced.set(file, '{}');
    }
    this.update();
  }

  /** This and the methods that call it say whether anything has changed. */
  private update(): boolean {
    const adapted = [...this.originals].map(([file, text]) =>
      this.adapt(this.leftOut.has(file) ? onlyDefinitionsOf(text) : text),
    );
    const texts =
      this.failing.size || this.lacksLibrary ? withStandIns(adapted, this.failing, this.lacksLibrary) : adapted;
    return [...this.originals.keys()].filter((file, index) => this.replace(file, texts[index] ?? '')).length > 0;
  }

  private replace(file: ChartFile, text: string): boolean {
    if (text === this.textOf(file)) return false;
    this.replaced.set(file, text);
    return true;
  }

  textOf(file: ChartFile): string {
    return this.replaced.get(file) ?? this.originals.get(file) ?? bytesOf(file).toString();
  }

  /** The code of the action at a place that helm names. Its columns count bytes, from 0. */
  codeAt(file: ChartFile, line: number, column: number): string | undefined {
    const text = this.textOf(file);
    const lines = text.split('\n', line);
    const last = Buffer.from(lines.pop() ?? '').toString('utf8', 0, column);
    const offset = [...lines, last].join('\n').length;
    return actionsIn(text).find(({ end }) => end > offset)?.code;
  }

  standInForLibrary(): boolean {
    this.lacksLibrary = true;
    return this.update();
  }

  standInFor(code: string): boolean {
    this.failing.add(code);
    return this.update();
  }

  leaveOut(file: ChartFile): boolean {
    this.leftOut.add(file);
    return this.update();
  }

  leaveOutSchemas(): boolean {
    return (
      this.charts.flatMap(({ files }) => files.get(SCHEMA) ?? []).filter((file) => this.replace(file, '{}')).length > 0
    );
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
