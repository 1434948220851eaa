// The script of `simulate --format html`. It runs in a browser, on the report that stands in the page.
import { plural } from '../core/documents/suggest.js';
import type { SimulatedPod, Simulation } from '../core/simulation/simulation.js';
import {
  describePreemption,
  describeSpread,
  gaugesOf,
  headlineOf,
  keyOfPod,
  sharingTitle,
  summaryRows,
  verdictsOf,
} from '../core/simulation/wording.js';
import { Details } from './details.js';
import { element, listOf, paged, tableOf } from './elements.js';
import { PodFilter } from './filter.js';
import { NodeMap } from './node-map.js';

const simulation = JSON.parse(document.getElementById('simulation')?.textContent ?? '') as Simulation;
const { runs, notChecked } = simulation;
const gauges = gaugesOf(simulation);
const details = new Details(simulation);

const maps: NodeMap[] = [];
const columns = runs.map((run, index) => {
  const map = new NodeMap(run, gauges, (node) => details.showNode(run, node));
  maps.push(map);
  return element('section', { className: 'run' }, [
    element('h3', {}, [run.name]),
    map.view,
    ...listOf('Preempted', run.preemptions.map(describePreemption)),
    ...listOf(sharingTitle(index > 0), run.workloads.filter(({ shares }) => shares.length).map(describeSpread)),
  ]);
});

const byKey = runs.map(({ pods }) => new Map(pods.map((pod) => [keyOfPod(pod), pod])));
const inEachRun = (pod: SimulatedPod) => byKey.map((pods) => pods.get(keyOfPod(pod)));
const lackingNode = new Set(runs[0]?.pods.filter((pod) => inEachRun(pod).some((each) => each?.node === null)));
const pods = [...new Set([...lackingNode, ...(runs[0]?.pods ?? [])])];

function rowOf(pod: SimulatedPod): (HTMLElement | string)[] {
  const places = inEachRun(pod).map(
    (each) => each?.node ?? element('b', { className: 'pending' }, [each?.gone ? 'preempted' : 'pending']),
  );
  return [details.podLink(pod), pod.workload ?? '', ...places];
}

const [count, list] = [element('p', { role: 'status' }), element('div', { id: 'pods' })];
const filter = new PodFilter(pods, draw);

function draw(): void {
  const { isChosen } = filter;
  const chosen = pods.filter(isChosen);
  for (const map of maps) map.fill(isChosen);
  count.textContent = `${chosen.length} of ${plural(pods.length, 'pod')}, those without a node first. Select one for its reason or its scores.`;
  list.replaceChildren(
    paged(chosen, (some) => tableOf([['Pod', 'Workload', ...runs.map(({ name }) => name)], ...some.map(rowOf)])),
  );
}

draw();
const legend = [...gauges.map(({ label }) => [label, label]), ['others', 'pods outside the filter']].map(
  ([className, text = '']) => element('span', {}, [element('i', { className }), text]),
);
document.body.append(
  element('main', {}, [
    element('h1', {}, ['Where the pods go']),
    element('p', { className: 'quiet' }, [headlineOf(simulation)]),
    ...verdictsOf(simulation).map((verdict) => element('p', {}, [verdict])),
    tableOf([['', ...runs.map(({ name }) => name)], ...summaryRows(simulation)]),
    ...listOf(
      'Not simulated',
      notChecked.map(({ what, why }) => `${what}: ${why}`),
    ),
    element('h2', {}, ['Nodes']),
    filter.view,
    element('p', { className: 'legend quiet' }, [
      'Requested share of',
      ...legend,
      'Arrow keys move between nodes; Enter opens one.',
    ]),
    element('div', { className: 'runs' }, columns),
    element('h2', {}, ['Pods']),
    count,
    list,
  ]),
  details.dialog,
);
