// Where the values of vcluster's chart stand: in a file, in an object that installs the chart, or in what it renders.
import type { Field } from '../../documents/field.js';
import { describeObject, type KubeObject } from '../../documents/objects.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { embeddedSource } from '../../documents/source.js';
import { keysOf } from '../../setup/volumes.js';
import type { Gap } from '../../statement.js';
import type { Survey } from '../distribution.js';

export interface VclusterValues {
  readonly root: Field;
  /** For a report. */
  readonly name: string;
  /** The name and the namespace of the Helm release, and the version of its chart, where they are known. */
  readonly releaseName?: string;
  readonly namespace?: string;
  readonly chartVersion?: string;
  /** They are the chart's config Secret, and so hold its defaults and every values file. */
  readonly isRendered?: boolean;
  /** Further values may be merged with them. */
  readonly hasMore?: boolean;
}

interface ChartInstallation extends Pick<VclusterValues, 'releaseName' | 'namespace' | 'chartVersion' | 'hasMore'> {
  /** Each is a mapping, or a text that holds one. The first that is set counts. */
  readonly values: readonly Field[];
}

const ofHelmRelease = (at: Field, more: Partial<ChartInstallation>): ChartInstallation => ({
  values: [at.get('valuesObject'), at.get('values')],
  chartVersion: at.get('chart', 'version').scalar,
  ...more,
});

/** The kinds that install nothing but vcluster. */
export const OWN_KINDS = [
  ...['infrastructure', 'controlplane'].map((part) => ({ group: `${part}.cluster.x-k8s.io`, kind: 'VCluster' })),
  ...['management.loft.sh', 'storage.loft.sh'].flatMap((group) =>
    ['VirtualClusterInstance', 'VirtualClusterTemplate'].map((kind) => ({ group, kind })),
  ),
];
const CHART_INSTALLERS = [
  { group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease' },
  { group: 'argoproj.io', kind: 'Application' },
];

function installationsIn({ kind, name, namespace, field }: KubeObject): ChartInstallation[] {
  const spec = field.get('spec');
  switch (kind) {
    case 'VCluster':
      return [ofHelmRelease(spec.get('helmRelease'), { releaseName: name, namespace })];
    case 'HelmRelease':
      return [
        {
          values: [spec.get('values')],
          releaseName:
            spec.get('releaseName').text ?? [spec.get('targetNamespace').nonEmpty ?? [], name].flat().join('-'),
          namespace: spec.get('targetNamespace').nonEmpty ?? namespace,
          chartVersion: spec.get('chart', 'spec', 'version').scalar,
          hasMore: spec.get('valuesFrom').exists,
        },
      ];
    case 'Application':
      return [spec.get('source'), ...spec.get('sources').items].map((source) =>
        ofHelmRelease(source.get('helm'), {
          releaseName: source.get('helm', 'releaseName').text ?? name,
          namespace: spec.get('destination', 'namespace').nonEmpty,
          chartVersion: source.get('chart').exists ? source.get('targetRevision').scalar : undefined,
          hasMore: source.get('helm', 'valueFiles').exists,
        }),
      );
    default:
      return [spec, ...spec.get('versions').items].map((holder) =>
        ofHelmRelease(holder.get('template', 'helmRelease'), {
          releaseName:
            kind === 'VirtualClusterInstance' ? (spec.get('clusterRef', 'virtualCluster').text ?? name) : undefined,
          namespace: spec.get('clusterRef', 'namespace').nonEmpty,
        }),
      );
  }
}

export const persistenceOf = (root: Field): Field => root.get('controlPlane', 'statefulSet', 'persistence');

/** Other charts have a `controlPlane` too, but none of these below it. */
function isVclusterValues(root: Field): boolean {
  const controlPlane = root.get('controlPlane');
  return (
    ['k8s', 'k3s', 'k0s'].some((distro) => controlPlane.get('distro', distro).entries.length > 0) ||
    controlPlane.get('advanced', 'virtualScheduler').exists ||
    (controlPlane.exists && root.get('privateNodes', 'enabled').value === true)
  );
}

/** A chart that depends on vcluster's has its values under its name. */
const ownPartOf = (root: Field): Field | undefined => [root, root.get('vcluster')].find(isVclusterValues);

function valuesOfObject(object: KubeObject, isOwnKind: boolean): (VclusterValues | Gap)[] {
  const name = describeObject(object);
  return installationsIn(object).flatMap(({ values, ...release }, index, all): VclusterValues | Gap | [] => {
    const at = values.find(({ exists }) => exists);
    if (!at || (at.text !== undefined && !/scheduler|privateNodes/i.test(at.text))) return [];
    const source = at.text === undefined ? undefined : embeddedSource(at);
    const root = ownPartOf(source ? firstRoot(source) : at);
    if (root)
      return {
        root,
        name: all.length > 1 && index && isOwnKind ? `${name}, versions[${index - 1}]` : name,
        ...release,
      };
    if (!isOwnKind || !source || !/scheduler/i.test(source.text)) return [];
    const what = `the values of ${name}`;
    if (parse(source).problems.length)
      return { code: 'scheduler-template', what, why: 'they are a template, or no YAML' };
    const isOld = /enableScheduler|enable-scheduler|kube-scheduler-arg|^scheduler:/m.test(source.text);
    return isOld ? { code: 'unknown-launcher', what, why: 'they have the form of vcluster before v0.20' } : [];
  });
}

function valuesOfSecret(secret: KubeObject): VclusterValues | [] {
  const releaseName = /^vc-config-(.+)/.exec(secret.name)?.[1];
  const held = releaseName === undefined ? undefined : keysOf(secret.field).get('config.yaml');
  const root = held && firstRoot(embeddedSource(held.field, held.base64));
  if (!root || !isVclusterValues(root)) return [];
  const chartVersion = secret.field.get('metadata', 'labels', 'chart').text?.replace(/^vcluster-/, '');
  return {
    root,
    name: describeObject(secret),
    releaseName,
    namespace: secret.namespace,
    chartVersion,
    isRendered: true,
  };
}

export function valuesIn({ sources, inventory }: Survey): (VclusterValues | Gap)[] {
  const objectsOf = (kinds: typeof OWN_KINDS) =>
    kinds.flatMap(({ group, kind }) => inventory.ofKind(kind).filter((object) => object.group === group));
  const roots = sources
    .filter(({ origin, name }) => origin === 'stdin' || /\.(ya?ml|json)$/i.test(name))
    .map(firstRoot);
  const hasMore = roots.some((root) =>
    [root, root.get('vcluster')].some((each) => persistenceOf(each).get('addVolumeMounts').exists),
  );
  const files = roots.flatMap((each) => {
    const root = ownPartOf(each);
    return root ? { root, name: `vcluster of ${root.document.source.name}`, hasMore } : [];
  });
  return [
    ...files,
    ...objectsOf(OWN_KINDS).flatMap((object) => valuesOfObject(object, true)),
    ...objectsOf(CHART_INSTALLERS).flatMap((object) => valuesOfObject(object, false)),
    ...inventory.ofKind('Secret', '').flatMap(valuesOfSecret),
  ];
}
