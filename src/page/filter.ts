import type { SimulatedPod } from '../core/simulation/simulation.js';
import { element } from './elements.js';

/** The controls that choose pods by namespace, workload and name. */
export class PodFilter {
  readonly view: HTMLElement;
  private readonly namespace = element('select');
  private readonly workload = element('select');
  private readonly name = element('input', { type: 'search' });

  constructor(pods: readonly SimulatedPod[], onChange: () => void) {
    const offer = (select: HTMLSelectElement, values: readonly string[]) => {
      const options = [...new Set(values)].sort().map((value) => element('option', { value }, [value]));
      select.replaceChildren(element('option', { value: '' }, ['All']));
      for (const option of options) select.append(option);
    };
    const offerWorkloads = () =>
      offer(
        this.workload,
        pods.filter(this.isChosen).flatMap(({ workload }) => workload ?? []),
      );
    offer(
      this.namespace,
      pods.map(({ namespace }) => namespace),
    );
    offerWorkloads();
    this.namespace.oninput = () => {
      this.workload.value = this.name.value = '';
      offerWorkloads();
    };
    const controls = { Namespace: this.namespace, Workload: this.workload, 'Pod name': this.name };
    const labels = Object.entries(controls).map(([text, control]) => element('label', {}, [text, control]));
    this.view = element('div', { className: 'filter', role: 'search', oninput: onChange }, labels);
  }

  /** The test that the controls stand for now. */
  get isChosen(): (pod: SimulatedPod) => boolean {
    const [namespace, workload, name] = [this.namespace.value, this.workload.value, this.name.value.trim()];
    return (pod) =>
      ['', pod.namespace].includes(namespace) && ['', pod.workload].includes(workload) && pod.name.includes(name);
  }
}
