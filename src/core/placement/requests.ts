import type { Field } from '../documents/field.js';
import { amountsIn, mostOf, sumOf, type Amounts } from './amounts.js';

/** A limit stands for a request that is left out. */
const ofContainer = (container: Field): Amounts => ({
  ...amountsIn(container.get('resources', 'limits')),
  ...amountsIn(container.get('resources', 'requests')),
});

/** What a pod takes of its node, as the scheduler counts it. */
export function requestsOf(spec: Field): Amounts {
  // Each init container runs alone, but for the sidecars that were started before it.
  let sidecars: Amounts = {};
  let peak: Amounts = {};
  for (const container of spec.get('initContainers').items) {
    const running = sumOf([sidecars, ofContainer(container)]);
    if (container.get('restartPolicy').text === 'Always') sidecars = running;
    peak = mostOf([peak, running]);
  }
  const ofContainers = mostOf([peak, sumOf([sidecars, ...spec.get('containers').items.map(ofContainer)])]);
  return sumOf([{ ...ofContainers, ...amountsIn(spec.get('resources', 'requests')) }, amountsIn(spec.get('overhead'))]);
}
