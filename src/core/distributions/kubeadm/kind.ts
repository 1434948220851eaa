import { isEqual } from 'es-toolkit/predicate';
import { Field } from '../../documents/field.js';
import { distinct } from '../../documents/objects.js';
import { isTemplate, parse } from '../../documents/parse.js';
import { minorOf, NEWEST_RELEASE, releaseIn } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import type { Launch } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { kindNodePatches, kindNodeView } from './kind-node.js';
import {
  GENERATED,
  generated,
  generatedFor,
  impliedFlags,
  patchesIn,
  patchTextsOf,
  type KindPatch,
} from './kind-patches.js';
import { forOlderNodes, judgePatches, kindRefusal, onJoiningNodes, refusedTexts } from './kind-problems.js';
import { kindSite, kindWiring } from './kind-site.js';
import { isKubeadmsOwn } from './manifest.js';
import { mappingAt, PatchRefusal } from '../../documents/assembled.js';
import type { PatchFile } from './patches/files.js';
import { kindTarget } from './render.js';
import { problemAt } from './section-problems.js';
import { launchByRelease, launchOf, type Section } from './section.js';

const KIND_CLUSTER = { group: 'kind.x-k8s.io', kind: 'Cluster' };

/** A control plane node of a cluster. */
interface KindPlane {
  readonly cluster: Field;
  readonly node: Field;
  /** The one that runs kubeadm init, and so gives all others their ClusterConfiguration. */
  readonly first: Field;
}

function planesOf(cluster: Field): KindPlane[] {
  const nodes = cluster
    .get('nodes')
    .items.filter((node) => (node.get('role').text ?? 'control-plane') === 'control-plane');
  const [first = cluster.get('nodes', cluster.get('nodes').items.length), ...others] = nodes;
  return [first, ...others].map((node) => ({ cluster, node, first }));
}

const patchesOf = (...holders: Field[]): KindPatch[] => holders.flatMap(patchTextsOf).flatMap(patchesIn);
const forScheduler = (patches: readonly KindPatch[]) => patches.filter(({ schedulerAt }) => schedulerAt);
const versionOf = (node: Field) => /:(v\d+\.\d+[\w.-]*)/.exec(node.get('image').text ?? '')?.[1];

/** Where no node image states the release, and every patch is for one API version: the releases that get that one. */
function releasesMeant({ cluster, first }: KindPlane) {
  const [only, other] = distinct(forScheduler(patchesOf(cluster, first)).map(({ apiVersion }) => apiVersion));
  return other === undefined && !first.get('image').exists
    ? GENERATED.find(({ apiVersion }) => apiVersion === only)
    : undefined;
}

/** The patches of the pod, from the folder that the node's Init- or JoinConfiguration names. */
function podPatches({ cluster, node, first }: KindPlane, apiVersion: string, survey: Survey) {
  const kind = node === first ? 'InitConfiguration' : 'JoinConfiguration';
  const config = generated(cluster, patchesOf(cluster, node), kind, apiVersion);
  const at = config instanceof Field ? config.get('patches', 'directory') : undefined;
  if (!at?.nonEmpty) return { problems: [] };
  const patches = kindNodePatches(node, at.nonEmpty, survey);
  const message = `No extraMounts entry brings ${at.nonEmpty} into the node, and kubeadm fails without its folder of patches.`;
  const remedy = "Add it to the node's extraMounts.";
  return { patches, problems: patches ? [] : [problemAt(at, 'no-patch-folder', message, remedy)] };
}

function sectionOf(plane: KindPlane, survey: Survey, readAs?: string, isAssumed = false): Section {
  const { cluster, node, first } = plane;
  const patches = patchesOf(cluster, first);
  const own = forScheduler(patches);
  const releases = releasesMeant(plane);
  const release = readAs ?? releaseIn(versionOf(first));
  const newest = generatedFor(minorOf(NEWEST_RELEASE));
  const apiVersion = release ? generatedFor(minorOf(release)) : (releases?.apiVersion ?? newest);
  const result = generated(cluster, patches, 'ClusterConfiguration', apiVersion);
  const config = result instanceof Field ? result : Field.of({}, 'the config that kind generates', 'generated');
  const scheduler = config.get('scheduler');
  const elsewhere = cluster.get('nodes').items.filter(({ key }) => key !== first.key);
  const joining = forScheduler(patchesOf(...elsewhere)).filter(
    ({ body }) => !own.some((each) => isEqual(each.body.value, body.value)),
  );
  const place = [...own, ...joining].at(0)?.schedulerAt ?? cluster.get('kubeadmConfigPatches');
  const ofPod = podPatches(plane, apiVersion, survey);
  const ofPatches = judgePatches(own, apiVersion);
  const isOnlyMeant = isAssumed && !ofPatches.length && apiVersion === releases?.apiVersion;
  const asList = apiVersion === newest;
  return {
    name: `kind cluster ${cluster.get('name').text ?? 'kind'}`,
    distribution: 'kind',
    scheduler: isKubeadmsOwn(scheduler) || !scheduler.exists ? mappingAt(place, scheduler.entries) : scheduler,
    cluster: config,
    version: versionOf(node),
    releases,
    form: [asList ? 'list' : 'map', `The ${apiVersion.replace(/.*\//, '')} that kind generates`],
    lacksEnv: !asList,
    node: kindNodeView(node, survey),
    patched: false,
    patches: ofPod.patches,
    survey,
    wiring: kindWiring(cluster, scheduler),
    generation: { when: 'the next kind create cluster', rewrite: 'Delete the cluster, and create it again.' },
    problems: [
      ...(result instanceof PatchRefusal ? [kindRefusal(result.at, result.message, result.remedy)] : []),
      ...(isOnlyMeant ? forOlderNodes(own, newest) : ofPatches),
      ...onJoiningNodes(joining),
      ...ofPod.problems,
    ],
  };
}

function launchFrom(plane: KindPlane, survey: Survey): Launch {
  const implied = impliedFlags(plane.cluster).map(([, { path }]) => path);
  // A flag that follows from another setting is not one that an edit could remove or rewrite.
  const asWritten = (flag: Argument): Argument =>
    flag.entry?.document === plane.cluster.document && implied.some((path) => isEqual(path, flag.entry?.path))
      ? { text: flag.text, at: flag.at }
      : flag;
  return launchByRelease(
    (release, isAssumed) => sectionOf(plane, survey, release, isAssumed),
    (section) => {
      const launch = launchOf(section);
      return { ...launch, args: launch.args.map(asWritten) };
    },
  );
}

const clustersIn = ({ inventory }: Survey): Field[] =>
  inventory.ofKind(KIND_CLUSTER.kind, KIND_CLUSTER.group).map(({ field }) => field);

const filesOf = (plane: KindPlane, survey: Survey): readonly PatchFile[] =>
  GENERATED.flatMap(({ apiVersion }) => podPatches(plane, apiVersion, survey).patches?.files ?? []);

/** The files that some kind cluster gives to kubeadm as patches. */
export const kindPatchFiles = (survey: Survey): PatchFile[] =>
  clustersIn(survey)
    .flatMap(planesOf)
    .flatMap((plane) => filesOf(plane, survey));

/** The first patch for the scheduler that is no YAML. */
function unreadPatch(cluster: Field) {
  const texts = [cluster, ...cluster.get('nodes').items].flatMap(patchTextsOf);
  return texts.find((each) => each.text.includes('scheduler') && parse(each).problems.length);
}

function launchesOf(cluster: Field, survey: Survey): (Launch | Gap)[] {
  const planes = planesOf(cluster);
  const unread = unreadPatch(cluster);
  if (unread && isTemplate(unread)) {
    const what = `the scheduler of the kind cluster in ${cluster.document.source.name}`;
    return [{ code: 'patches', what, why: 'a patch that changes it is a template' }];
  }
  const isChanged = forScheduler(patchesOf(cluster, ...cluster.get('nodes').items)).length > 0;
  const refusals = refusedTexts(cluster, unread);
  // Nodes that are alike run the same scheduler.
  const unlike = distinct(planes, ({ node, first }) =>
    JSON.stringify([
      node.get('image').value,
      node.get('extraMounts').value,
      filesOf({ cluster, node, first }, survey).length,
    ]),
  );
  return unlike.flatMap((plane) => {
    if (!isChanged && !refusals.length && !filesOf(plane, survey).length) return [];
    const launch = launchFrom(plane, survey);
    return refusals.length ? { ...launch, onRelease: undefined, problems: refusals } : launch;
  });
}

const sites = (survey: Survey) =>
  clustersIn(survey).flatMap((cluster) => {
    const planes = planesOf(cluster);
    const [plane] = planes;
    if (!plane || unreadPatch(cluster)) return [];
    const nodes = planes.map(({ node }) => node);
    return kindSite(cluster, nodes, launchFrom(plane, survey), forScheduler(patchesOf(cluster, plane.first)));
  });

export const kind: Distribution = {
  recognise: (survey) => clustersIn(survey).flatMap((cluster) => launchesOf(cluster, survey)),
  kinds: [KIND_CLUSTER],
  targets: { kind: { ...kindTarget, sites } },
};
