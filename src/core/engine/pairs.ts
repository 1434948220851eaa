// Makes one scheduler of a tool's settings and the pod that the tool wrote from them.
import { partition } from 'es-toolkit/array';
import posix from 'path-browserify';
import { pairing, type Lineage, type Scope } from '../diagnosis/scope.js';
import { isInFile } from '../documents/edit.js';
import { fileOf, sourceOf } from '../documents/locate.js';
import type { Argument } from '../setup/argv.js';
import { isWithin, type FileView, type NodeFiles } from '../setup/files.js';
import type { Amendment, Launch, Wiring } from '../setup/launch.js';
import { configSourceOf, resolveSetup, type SetupOptions } from '../setup/setup.js';

/** A generator's launch, and that of a pod which it wrote. Both have the pod's name. */
type LaunchPair = Lineage<Launch>;

export interface Launches {
  readonly launches: readonly Launch[];
  readonly pairs: readonly LaunchPair[];
}

/** Every cluster's static pod has the same name, so only their places show that it belongs to a generator. */
function areEvidentlyOne(pod: Launch, generator: Launch, node: NodeFiles): boolean {
  const files = [fileOf(pod.at), fileOf(generator.at)];
  const [one = '', other = ''] = files.map(({ path = '' }) => posix.dirname(path).replace(/\/(etc|var)\/.*/, ''));
  return (
    !pod.pod?.workload.staticPod ||
    files.some((file) => file.origin !== 'file' || node.pathOf(file) !== undefined) ||
    isWithin(other, one) ||
    isWithin(one, other)
  );
}

/** The generator knows what it creates, and how its user adds a mount. */
function filesOf(pod: Launch, generator: Launch): FileView {
  return (path, kind) => {
    const [own, generated] = [pod.files(path, kind), generator.files(path, kind)];
    const isUnmounted = [own, generated].every((lookup) => lookup.state === 'absent' && lookup.isUnmounted);
    const isCreated = generated.state === 'found' || (generated.state === 'unknown' && generated.provided);
    const isOpen = own.state === 'unknown' && [undefined, own.nodePath].includes(own.nodePath && generated.nodePath);
    return isUnmounted || (isOpen && isCreated) ? generated : own;
  };
}

/** A change is made to the generator, so that it lasts, and to the pod's file, so that it holds now. */
function both(generated: Amendment, own: Amendment | undefined): Amendment {
  const inFile = own?.edits?.every(isInFile) ? own.edits : [];
  return { ...generated, edits: generated.edits && [...generated.edits, ...inFile] };
}

function wiringOf({ wiring: own }: Launch, { wiring }: Launch): Wiring | undefined {
  if (!wiring) return undefined;
  const { flag, mount, mountKey } = wiring;
  return {
    flag: (...args) => both(flag(...args), own?.flag(...args)),
    mount: mount && ((...args) => both(mount(...args), own?.mount?.(...args))),
    mountKey: mountKey && ((...args) => both(mountKey(...args), own?.mountKey?.(...args))),
  };
}

/** The generator's words for one of the pod. It may list gates one by one, which the tool joins. */
function writtenBy({ args }: Launch, { text }: Argument): Argument[] | undefined {
  const wordFor = (wanted: string) => args.findLast((each) => each.text === wanted);
  const [, flag, gates = ''] = /^(--feature-gates=)(.*)$/.exec(text) ?? [];
  const words = (flag && !wordFor(text) ? gates.split(',').map((gate) => flag + gate) : [text]).map(wordFor);
  return words.every((word) => word !== undefined) ? words : undefined;
}

/** The pod as it runs. An argument that the generator wrote is the generator's, so findings and fixes go there. */
function runningLaunch(pod: Launch, generator: Launch): Launch {
  const { distribution, title, primary, clusterDomain, ownKubeconfig, givenConfig } = generator;
  const args = pod.args.flatMap((own) => writtenBy(generator, own) ?? own);
  const launch: Launch = {
    ...pod,
    distribution,
    title,
    primary,
    clusterDomain,
    args,
    release: pod.release ?? generator.release,
    files: filesOf(pod, generator),
    ownKubeconfig: args.some(({ text }) => text.endsWith(`kubeconfig=${ownKubeconfig ?? ''}`))
      ? ownKubeconfig
      : undefined,
    account: pod.account && { ...pod.account, inManagementCluster: generator.account?.inManagementCluster },
    wiring: wiringOf(pod, generator),
  };
  const readsGiven = args.some(({ text, byDistribution }) => byDistribution && text.startsWith('--config='));
  return givenConfig && readsGiven && !configSourceOf(launch) ? { ...launch, givenConfig } : launch;
}

/** A copy of the settings that a node or the cluster keeps, as kubeadm does under Kubespray or kind. */
const isKeptCopy = ({ at }: Launch, node: NodeFiles) =>
  sourceOf(at).host !== undefined || fileOf(at).origin === 'cluster' || node.pathOf(fileOf(at)) !== undefined;

/** A second scheduler in the pod is not the one that the tool describes. */
function isSidecar({ pod }: Launch): boolean {
  const main = pod?.workload.spec.get('containers').named('kube-scheduler');
  return main !== undefined && main.key !== pod?.container.key;
}

function pairsOf(pod: Launch, generators: readonly Launch[], node: NodeFiles): Map<Launch, LaunchPair> {
  if (isSidecar(pod)) return new Map();
  // One tool may also write the settings of the next.
  const writers = generators.filter(
    ({ generation, distribution }) =>
      (pod.generation ? distribution === pod.distribution : pod.pod) && generation?.wrote(pod),
  );
  const evident = writers.filter((generator) => areEvidentlyOne(pod, generator, node));
  const [copies, own] = partition(evident, (generator) => isKeptCopy(generator, node));
  const shared = ({ args }: Launch) => args.filter(({ text }) => pod.args.some((word) => word.text === text)).length;
  const candidates = evident.length || writers.length > 1 ? own : writers;
  const chosen = [...candidates.toSorted((a, b) => shared(b) - shared(a)).slice(0, 1), ...copies];
  const [lead] = chosen;
  if (!lead) return new Map();
  const running = runningLaunch(pod, lead);
  return new Map(
    chosen.map((generator) => {
      const isEvident = copies.includes(generator) || own.length === 1;
      const release = generator.release ?? (isEvident ? pod.release : undefined);
      const assumes = isEvident ? [] : [pairing(fileOf(pod.at).name, fileOf(generator.at).name)];
      return [generator, { running, generated: { ...generator, name: pod.name, release }, assumes }];
    }),
  );
}

/** The launches, with each generator taken into the pods that it wrote. */
export function paired(all: readonly Launch[], node: NodeFiles): Launches {
  const generators = all.filter(({ generation }) => generation);
  const found = all.map((launch) => ({ launch, pairs: pairsOf(launch, generators, node) }));
  const taken = new Set(found.flatMap(({ pairs }) => [...pairs.keys()]));
  return {
    launches: found.flatMap(({ launch, pairs }) =>
      taken.has(launch) ? [] : ([...pairs.values()][0]?.running ?? launch),
    ),
    pairs: found.flatMap(({ pairs }) => [...pairs.values()]),
  };
}

/** Works out each launch. After an upgrade, a scheduler is what its generator writes. */
export function setupsOf(
  { launches, pairs }: Launches,
  optionsOf: (launch: Launch) => SetupOptions,
  isUpgraded: boolean,
): Pick<Scope, 'setups' | 'lineages'> {
  const lineages: Lineage[] = [];
  const setups = launches.map((launch) => {
    const options = optionsOf(launch);
    const running = resolveSetup(launch, options);
    const own = pairs
      .filter((pair) => pair.running === launch)
      .map(({ generated, assumes }) => {
        // Settings that state a release also take the API server there.
        const clusterRelease = options.release ?? generated.release ?? options.clusterRelease;
        return { running, generated: resolveSetup(generated, { ...options, clusterRelease }), assumes };
      });
    lineages.push(...own);
    return (isUpgraded ? own[0]?.generated : undefined) ?? running;
  });
  return { setups, lineages };
}
