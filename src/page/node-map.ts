import { groupBy } from '../core/documents/objects.js';
import { plural } from '../core/documents/suggest.js';
import { sumOf } from '../core/placement/amounts.js';
import type { SimulatedNode, SimulatedPod, SimulatedRun } from '../core/simulation/simulation.js';
import { byZoneAndName, percent, shareOf, type Gauge } from '../core/simulation/wording.js';
import { element } from './elements.js';

/** With more nodes, each is a small tile without its name. */
const MAX_NAMED = 60;

/** One run's nodes as bars, by zone. It is one stop for the Tab key, and the arrow keys move within it. */
export class NodeMap {
  readonly view: HTMLElement;
  private readonly tiles = new Map<SimulatedNode, HTMLButtonElement>();

  constructor(
    private readonly run: SimulatedRun,
    private readonly gauges: readonly Gauge[],
    onOpen: (node: SimulatedNode) => void,
  ) {
    const zones = [...groupBy(run.nodes.toSorted(byZoneAndName), ({ zone }) => zone)].flatMap(
      ([zone = 'No zone', nodes]) => {
        const used = `${nodes.filter((node) => node.used).length} of ${plural(nodes.length, 'node')} used`;
        return [
          element('h4', {}, [`${zone}: ${used}`]),
          element(
            'div',
            { className: 'zone' },
            nodes.map((node) => this.tile(node, onOpen)),
          ),
        ];
      },
    );
    const className = run.nodes.length > MAX_NAMED ? 'map small' : 'map';
    this.view = element('div', { className, role: 'group', ariaLabel: `The nodes under ${run.name}` }, zones);
    const order = [...this.tiles.values()];
    order[0]?.removeAttribute('tabindex');
    this.view.onkeydown = (event) => moveFocus(order, event);
  }

  private tile(node: SimulatedNode, onOpen: (node: SimulatedNode) => void): HTMLElement {
    const shares = this.gauges.flatMap((gauge) => {
      const share = shareOf(gauge, node);
      return share === undefined ? [] : `${gauge.label} ${percent(share)}`;
    });
    const title = `${node.name}: ${[...shares, plural(node.requested.pods ?? 0, 'pod')].join(', ')}`;
    const bars = this.gauges.map((gauge) =>
      element('i', { className: gauge.label, hidden: !gauge.of(node.allocatable) }),
    );
    const properties = {
      className: node.used ? 'node' : 'node empty',
      title,
      ariaLabel: title,
      tabIndex: -1,
      onclick: () => onOpen(node),
    };
    const tile = element('button', properties, [...bars, element('span', {}, [node.name])]);
    this.tiles.set(node, tile);
    return tile;
  }

  /** Fills the bars, and colours the share of the chosen pods. */
  fill(isChosen: (pod: SimulatedPod) => boolean): void {
    const chosen = groupBy(this.run.pods.filter(isChosen), ({ node }) => node);
    for (const [node, { children }] of this.tiles) {
      const requested = sumOf((chosen.get(node.name) ?? []).map(({ requests }) => requests));
      for (const [index, gauge] of this.gauges.entries()) {
        const { style } = children[index] as HTMLElement;
        style.setProperty('--all', percent(shareOf(gauge, node) ?? 0));
        style.setProperty('--chosen', percent(shareOf(gauge, { ...node, requested }) ?? 0));
      }
    }
  }
}

function moveFocus(tiles: readonly HTMLElement[], event: KeyboardEvent): void {
  const index = tiles.findIndex((tile) => tile === event.target);
  const from = tiles[index];
  if (!from) return;
  const isInColumn = (tile: HTMLElement) => tile.offsetLeft === from.offsetLeft;
  const moves: Record<string, (() => HTMLElement | undefined) | undefined> = {
    ArrowLeft: () => tiles[index - 1],
    ArrowRight: () => tiles[index + 1],
    ArrowUp: () => tiles.slice(0, index).findLast(isInColumn),
    ArrowDown: () => tiles.slice(index + 1).find(isInColumn),
    Home: () => tiles[0],
    End: () => tiles.at(-1),
  };
  const to = moves[event.key]?.();
  if (!to) return;
  event.preventDefault();
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}
