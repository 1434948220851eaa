// The dialog that a click on a node or a pod opens.
import type { SimulatedNode, SimulatedPod, SimulatedRun, Simulation } from '../core/simulation/simulation.js';
import { describeAmounts, describeFate, keyOfPod, scoreRows } from '../core/simulation/wording.js';
import { element, link, paged, tableOf, type Content } from './elements.js';

export class Details {
  readonly dialog = element('dialog');

  constructor(private readonly simulation: Simulation) {
    this.dialog.setAttribute('aria-labelledby', 'subject');
  }

  private show(title: string, contents: readonly Content[]): void {
    const close = element('button', { onclick: () => this.dialog.close() }, ['Close']);
    this.dialog.replaceChildren(element('header', {}, [element('h2', { id: 'subject' }, [title]), close]), ...contents);
    if (!this.dialog.open) this.dialog.showModal();
    close.focus();
  }

  podLink(pod: SimulatedPod): HTMLElement {
    return link(keyOfPod(pod), () => this.showPod(pod));
  }

  private showPod(pod: SimulatedPod): void {
    const ofRuns = this.simulation.runs.flatMap(({ name, pods }) => {
      const own = pods.find((other) => other.name === pod.name && other.namespace === pod.namespace);
      const scores = own?.scoring?.scored ? [tableOf(scoreRows(own.scoring))] : [];
      return own ? [element('h3', {}, [name]), element('p', {}, [describeFate(own)]), ...scores] : [];
    });
    const about = `It requests ${describeAmounts(pod.requests)}${pod.workload ? `, and belongs to ${pod.workload}` : ''}.`;
    this.show(keyOfPod(pod), [element('p', {}, [about]), ...ofRuns]);
  }

  showNode(run: SimulatedRun, { name, requested, allocatable }: SimulatedNode): void {
    const about = `Under ${run.name}, its pods request ${describeAmounts(requested)} of ${describeAmounts(allocatable)}.`;
    const rowOf = (pod: SimulatedPod) => [this.podLink(pod), pod.workload ?? '', describeAmounts(pod.requests)];
    const pods = run.pods.filter(({ node }) => node === name);
    const list = pods.length
      ? [paged(pods, (some) => tableOf([['Pod', 'Workload', 'Requests'], ...some.map(rowOf)]))]
      : [];
    this.show(name, [element('p', {}, [about]), ...list]);
  }
}
