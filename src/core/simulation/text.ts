import { chunk } from 'es-toolkit/array';
import colors from 'picocolors';
import { groupBy } from '../documents/objects.js';
import { printable } from '../report/printable.js';
import { groupedByReason } from '../report/summary.js';
import { table } from '../report/table.js';
import type { TextStyle } from '../report/text.js';
import { isPending, type SimulatedNode, type SimulatedRun, type Simulation } from './simulation.js';
import {
  byZoneAndName,
  describeFate,
  describePreemption,
  describeSpread,
  gaugesOf,
  headlineOf,
  keyOfPod,
  percent,
  scoreRows,
  shareOf,
  sharingTitle,
  summaryRows,
  verdictsOf,
  type Gauge,
} from './wording.js';

const BAR = 6;
const LEVELS = '▁▂▃▄▅▆▇█';
/** Without `--verbose`, more nodes than this get a strip in place of a line each, and longer lists are cut. */
const [MAX_NODES, MAX_ITEMS] = [30, 10];

function bar(share: number | undefined): string {
  if (share === undefined) return '-';
  const filled = Math.min(BAR, share ? Math.max(1, Math.round(share * BAR)) : 0);
  return `${'█'.repeat(filled)}${'·'.repeat(BAR - filled)}${percent(share).padStart(5)}`;
}

/** The nodes from the fullest to the emptiest, with as many to a character as the width needs. */
function strip(gauge: Gauge, nodes: readonly SimulatedNode[], width: number): string {
  const shares = nodes.flatMap((node) => shareOf(gauge, node) ?? []).sort((a, b) => b - a);
  return chunk(shares, Math.max(1, Math.ceil(shares.length / width)))
    .map((some) => some.reduce((a, b) => a + b) / some.length)
    .map((share) => (share ? LEVELS.charAt(Math.min(LEVELS.length, Math.ceil(share * LEVELS.length)) - 1) : '·'))
    .join('');
}

class SimulationText {
  private readonly bold: (text: string) => string;
  private readonly width: number;
  private readonly gauges: readonly Gauge[];

  constructor(
    private readonly simulation: Simulation,
    private readonly style: TextStyle,
  ) {
    this.bold = colors.createColors(style.color ?? false).bold;
    this.width = style.width ?? 120;
    this.gauges = gaugesOf(simulation);
  }

  private section(title: string, items: readonly string[], isWhole = this.style.verbose): string[] {
    const shown = isWhole ? items : items.slice(0, MAX_ITEMS);
    const rest = items.length > shown.length ? [`and ${items.length - shown.length} more, which --verbose shows`] : [];
    const lines = [...shown, ...rest].map((line) => `  ${printable(line)}\n`);
    return items.length ? [`${this.bold(printable(title))}\n${lines.join('')}`] : [];
  }

  private nodes(): string[] {
    const { gauges, width } = this;
    const { runs } = this.simulation;
    const nodes = runs[0]?.nodes ?? [];
    if (nodes.length > MAX_NODES && !this.style.verbose) {
      const rows = gauges.flatMap((gauge) =>
        runs.map((run, index) => [index ? '' : gauge.label, run.name, strip(gauge, run.nodes, 60)]),
      );
      return this.section(
        'Requested share of each node, fullest first; --verbose lists them',
        table(rows).trimEnd().split('\n'),
        true,
      );
    }
    const order = [...nodes.entries()].sort(([, a], [, b]) => byZoneAndName(a, b));
    const hasZones = nodes.some(({ zone }) => zone);
    const labels = [
      hasZones ? ['node', 'zone'] : ['node'],
      ...order.map(([, { name, zone = '' }]) => (hasZones ? [name, zone] : [name])),
    ];
    const taken = table(labels)
      .split('\n')
      .reduce((most, { length }) => Math.max(most, length), 0);
    const cells = (texts: readonly string[]) => `${texts.map((text) => text.padEnd(BAR + 5)).join('  ')}  `;
    const across = Math.max(1, Math.floor((width - taken) / (cells(gauges.map(({ label }) => label)).length + 2)));
    return chunk(runs, across).map((some) => {
      const barsOf = (index: number) =>
        some.map(({ nodes: own }) => cells(gauges.map((gauge) => bar(own[index] && shareOf(gauge, own[index])))));
      const rows = [some.map(() => cells(gauges.map(({ label }) => label))), ...order.map(([index]) => barsOf(index))];
      const names = [...(labels[0] ?? []).map(() => ''), ...some.map(({ name }) => name)];
      return table([names, ...rows.map((row, index) => [...(labels[index] ?? []), ...row])]);
    });
  }

  private ofRun({ name, pods, preemptions, workloads }: SimulatedRun, isCandidate: boolean): string[] {
    const under = this.simulation.runs.length > 1 ? ` under ${name}` : '';
    const pending = [...groupBy(pods.filter(isPending), ({ reason }) => reason)].map(([reason = '', same]) => {
      const names = same.slice(0, this.style.verbose ? Infinity : 3).map(keyOfPod);
      return `${names.join(', ')}${same.length > names.length ? ` and ${same.length - names.length} more` : ''}: ${reason}`;
    });
    return [
      ...this.section(`Pending${under}`, pending),
      ...this.section(`Preempted${under}`, preemptions.map(describePreemption)),
      ...this.section(
        sharingTitle(isCandidate) + under,
        workloads.filter(({ shares }) => shares.length).map(describeSpread),
      ),
    ];
  }

  private explanations(): string[] {
    const { explained, runs } = this.simulation;
    return explained.flatMap((key) =>
      runs.flatMap((run) => {
        const pod = run.pods.find((each) => keyOfPod(each) === key);
        const scores = pod?.scoring?.scored ? table(scoreRows(pod.scoring)).trimEnd().split('\n') : [];
        return this.section(
          `${key} under ${run.name}`,
          [pod ? describeFate(pod) : 'The API server refused it.', ...scores],
          true,
        );
      }),
    );
  }

  toString(): string {
    const { simulation } = this;
    const { runs, notChecked } = simulation;
    return [
      `${headlineOf(simulation)}\n`,
      ...this.nodes(),
      table([['', ...runs.map(({ name }) => name)], ...summaryRows(simulation)]),
      ...runs.flatMap((run, index) => this.ofRun(run, index > 0)),
      ...this.explanations(),
      ...this.section('Not simulated', groupedByReason(notChecked, this.style.verbose)),
      verdictsOf(simulation)
        .map((line) => `${printable(line)}\n`)
        .join(''),
    ]
      .filter(Boolean)
      .join('\n');
  }
}

export const simulationText = (simulation: Simulation, style: TextStyle = {}): string =>
  new SimulationText(simulation, style).toString();
