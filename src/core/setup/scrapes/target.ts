// A scheduler as a scraper's discovery sees it: a pod with labels, or a process of the control plane's nodes.
import { Field } from '../../documents/field.js';
import { describeObject, type KubeObject, type ObjectIndex } from '../../documents/objects.js';
import { hasLabels } from '../../documents/selector.js';
import type { Launch } from '../launch.js';
import {
  backendsOf,
  mayBeIn,
  numberedPort,
  podMetadataOf,
  servingContainers,
  statedNamespace,
  targetOf,
  type Neighbourhood,
} from '../network/services.js';
import { DEFAULT_PORT } from '../setup.js';
import type { Workload } from '../workload.js';
import { byScrapeLog, INSECURE_PORT, type LostScrape, type Stated } from './scrape.js';

export interface ScrapeTarget {
  /** Absent for the cluster's own scheduler when the input does not have it. */
  readonly launch?: Launch;
  readonly workload?: Workload;
  /** It is the scheduler of the cluster in which the scraper runs. */
  readonly isClusterOwn: boolean;
  readonly namespace?: string;
  /** Absent when it has no pod, or the labels are not known. */
  readonly labels?: Field;
  readonly port?: number;
}

export const UNSEEN_SCHEDULER: ScrapeTarget = { isClusterOwn: true, namespace: 'kube-system' };

export function scrapeTargetOf(launch: Launch, port: number | undefined, around: Neighbourhood): ScrapeTarget {
  const { pod, podLabels, primary, account } = launch;
  const isClusterOwn = primary && !account?.inManagementCluster;
  if (!pod) {
    const labels = podLabels && Field.of(podLabels, `the pod of ${launch.title}`, 'generated');
    return { launch, isClusterOwn, port, labels, namespace: isClusterOwn ? 'kube-system' : undefined };
  }
  const { workload } = pod;
  const [namespace, labels] = [statedNamespace(workload.object, around), podMetadataOf(workload).get('labels')];
  return { launch, isClusterOwn, port, workload, namespace, labels };
}

export const isSchedulerPort = (port: number | undefined, target: ScrapeTarget): boolean =>
  port !== undefined && [DEFAULT_PORT, INSECURE_PORT, target.port].includes(port);

/** Whether a selector asks for the cluster's own scheduler by its usual name. */
export const asksForOwnScheduler = (selector: Field): boolean =>
  selector.leaves.some(({ text }) => text === 'kube-scheduler');

export const hasNumber = (container: Field, port: number) =>
  container.leaves.some(({ scalar = '' }) => scalar.split(/\D+/).includes(String(port)));

/** Whether another program may answer at a port of the scheduler's pod or node, as a proxy does. */
export function isAnotherProgram(port: number | undefined, target: ScrapeTarget, around: Neighbourhood): boolean {
  const { launch, workload } = target;
  const sidecars = (workload ? servingContainers(workload) : []).filter(
    ({ value }) => value !== launch?.pod?.container.value,
  );
  if (port === undefined) return sidecars.length > 0;
  if (sidecars.length && !isSchedulerPort(port, target)) return true;
  // A sidecar that only calls the scheduler has its port in an argument too.
  const declares = (container: Field) => hasNumber(container.get('ports'), port);
  if (sidecars.some((each) => (port === target.port ? declares(each) : hasNumber(each, port)))) return true;
  if (launch && !launch.onControlPlaneHost) return false;
  return around.workloads.some(
    (other) =>
      other !== workload &&
      !other.staticPod &&
      other.spec.get('hostNetwork').value === true &&
      servingContainers(other).some(
        (each) =>
          declares(each) || (/proxy|prox\b|socat|nginx/.test(each.get('image').text ?? '') && hasNumber(each, port)),
      ),
  );
}

const mayBeScheduler = ({ object, spec }: Workload) =>
  object.kind === 'Pod' && spec.get('containers').named('kube-scheduler') !== undefined;

const serviceOfSlice = ({ field }: KubeObject) => field.get('metadata', 'labels', 'kubernetes.io/service-name').text;

/** The ports of the Endpoints and EndpointSlices that are written for a Service. */
function writtenPorts(service: KubeObject, around: Neighbourhood): Field[] {
  const { inventory } = around;
  const isBeside = (object: KubeObject) => mayBeIn(object, statedNamespace(service, around), around);
  const slices = inventory.ofKind('EndpointSlice').filter((slice) => serviceOfSlice(slice) === service.name);
  const endpoints = inventory.named('Endpoints', service.name).filter(isBeside);
  return [
    ...endpoints.flatMap(({ field }) => field.get('subsets').items),
    ...slices.filter(isBeside).map(({ field }) => field),
  ].flatMap((holder) => holder.get('ports').items);
}

/** A Service that is meant for a scheduler. */
export interface Front {
  readonly service: KubeObject;
  /** Each port by its name, with the number that it leads to. */
  readonly ports: readonly { readonly name?: string; readonly leadsTo?: Stated<number> }[];
  /** Why it has no endpoints. */
  readonly lost?: LostScrape;
}

export const statedNumber = (at: Field | undefined): Stated<number> | undefined =>
  at?.number === undefined ? undefined : { value: at.number, at };

/** Why a selector that is meant for a scheduler does not find it. */
export function missedBy(selector: Field, name: string, { launch, labels, namespace }: ScrapeTarget): LostScrape {
  const shared = { name, at: selector, values: selector.leaves.map(({ text }) => text) };
  if (!labels)
    return {
      ...shared,
      code: 'no-pod',
      message: `it selects pods, but the scheduler of ${launch?.name ?? 'the cluster'} is a process of the node, and has no pod`,
      remedy:
        "List the addresses of the control plane's nodes in place of the selector: in the Endpoints of a Service without one, or in kubeScheduler.endpoints of kube-prometheus-stack.",
    };
  const own = labels.entries.map(([key, { scalar = '' }]) => `${key}=${scalar}`).join(', ');
  return {
    ...shared,
    code: 'selects-no-pod',
    message: `it does not select the scheduler's pod, which ${namespace ? `is in ${namespace} and ` : ''}has ${own ? `the labels ${own}` : 'no labels'}`,
    remedy: 'Select the pod by its own labels, in its own namespace.',
    assumes: [byScrapeLog('no other pod of the cluster is meant')],
    values: [...shared.values, own],
  };
}

/** Whether the input shows which selectors find it. */
export const isPodKnown = ({ labels, launch }: ScrapeTarget): boolean =>
  labels !== undefined || launch?.isProcess === true;

function frontOf(service: KubeObject, target: ScrapeTarget, around: Neighbourhood): Front | undefined {
  const { labels, workload, isClusterOwn, namespace } = target;
  const spec = service.field.get('spec');
  const selector = spec.get('selector');
  const portsOf = (list: readonly Field[], number: (port: Field) => Field | undefined) =>
    list.map((port) => ({ name: port.get('name').text, leadsTo: statedNumber(number(port)) }));
  const ports = portsOf(spec.get('ports').items, (port) => numberedPort(targetOf(port), workload));
  const isSelected = labels && hasLabels(selector, labels) && mayBeIn(service, namespace, around);
  if (selector.entries.length && isSelected) return { service, ports };

  const written = portsOf(writtenPorts(service, around), (port) => port.get('port'));
  if (!selector.entries.length || written.length) {
    const all = written.length ? written : ports;
    const isMeant = all.some(({ leadsTo }) => isSchedulerPort(leadsTo?.value, target));
    return isClusterOwn && isMeant && !backendsOf(service, around).length ? { service, ports: all } : undefined;
  }
  const isMeant = isClusterOwn
    ? asksForOwnScheduler(selector) && (mayBeIn(service, namespace, around) || isPodKnown(target))
    : [workload?.object.name, `${workload?.object.name ?? ''}-metrics`].includes(service.name) &&
      ports.some(({ leadsTo }) => isSchedulerPort(leadsTo?.value, target));
  if (!isMeant || backendsOf(service, around).some((other) => !mayBeScheduler(other) || target.launch))
    return undefined;
  return { service, ports, lost: isPodKnown(target) ? missedBy(selector, describeObject(service), target) : undefined };
}

/** What may make a Service a front: its name, a label that it selects, or a selector that is absent or names the scheduler. */
const clueIndex: ObjectIndex = ({ name, field }) => {
  const selector = field.get('spec', 'selector');
  const isOpen = !selector.entries.length || asksForOwnScheduler(selector);
  const labels = selector.entries.map(([key, { text }]) => (text === undefined ? '' : `${key}=${text}`));
  return [`/${name}`, ...labels, ...(isOpen ? [''] : [])];
};

export function frontsOf(target: ScrapeTarget, around: Neighbourhood): Front[] {
  const { inventory } = around;
  const own = target.workload?.object.name ?? '';
  const withEndpoints = [
    ...inventory.ofKind('Endpoints').map(({ name }) => name),
    ...inventory.ofKind('EndpointSlice').map(serviceOfSlice),
  ];
  const clues = [
    '',
    ...[own, `${own}-metrics`, ...withEndpoints].map((name = '') => `/${name}`),
    ...(target.labels?.entries ?? []).map(([key, { text = '' }]) => `${key}=${text}`),
  ];
  return inventory
    .lookUp('Service', clueIndex, clues)
    .flatMap((service) => (service.group ? [] : (frontOf(service, target, around) ?? [])));
}
