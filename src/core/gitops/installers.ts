// The objects that have a controller render a chart, or a folder of some repository.
import type { KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { leadsOfApplicationSet } from './application-set.js';
import { leadsOfApplication } from './argo.js';
import type { Lead, Lookups } from './delivery.js';
import { leadsOfHelmRelease, leadsOfInstance, leadsOfKustomization } from './flux.js';

const ofRegistry = (): Lead[] => [{}];

const INSTALLERS = new Map<string, (object: KubeObject, lookups: Lookups) => Lead[]>([
  ['helm.toolkit.fluxcd.io/HelmRelease', leadsOfHelmRelease],
  ['kustomize.toolkit.fluxcd.io/Kustomization', leadsOfKustomization],
  ['fluxcd.controlplane.io/FluxInstance', leadsOfInstance],
  ['argoproj.io/Application', ({ field }) => leadsOfApplication(field)],
  ['argoproj.io/ApplicationSet', leadsOfApplicationSet],
  ['helm.fluxcd.io/HelmRelease', ofRegistry],
  ['helm.cattle.io/HelmChart', ofRegistry],
  ['addons.cluster.x-k8s.io/HelmChartProxy', ofRegistry],
  ['helm.crossplane.io/Release', ofRegistry],
]);

export const isInstaller = ({ group, kind }: KubeObject): boolean => INSTALLERS.has(`${group}/${kind}`);

export const leadsOf = (object: KubeObject, lookups: Lookups): Lead[] =>
  INSTALLERS.get(`${object.group}/${object.kind}`)?.(object, lookups) ?? [];

/** Whether a text may hold an object that leads to a folder. */
export const mayLeadOn = ({ text }: Source): boolean =>
  /kustomize\.toolkit\.fluxcd\.io\/v|\b(FluxInstance|GitRepository|HelmChart|Bucket|ExternalArtifact|Application(Set)?)\b/.test(
    text,
  );

/** Tells an installer from all others, also after its file is edited. */
export const keyOfInstaller = ({ field, kind, name }: KubeObject): string =>
  [field.document.source.path, kind, field.get('metadata', 'namespace').text, name].join('\0');

/** Its own name, and those of its charts. */
export const namesInstalledBy = ({ name, field }: KubeObject): string[] => [
  name,
  ...field.get('spec').leaves.flatMap(({ key, text = '' }) => (key === 'chart' ? text : [])),
];
