import posix from 'path-browserify';
import { withSetting } from '../config/presets.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import { shownArgument } from '../documents/secrets/text.js';
import { SchedkitError } from '../errors.js';
import { serviceAccountUser } from '../rbac/request.js';
import { own } from '../releases/release.js';
import { releaseIn } from '../releases/version.js';
import { imageView, mountedView, nodeView, type Mount } from '../setup/files.js';
import type { Launch, Problem } from '../setup/launch.js';
import { DEFAULT_PORT } from '../setup/setup.js';
import { volumeMounts } from '../setup/volumes.js';
import { kubeconfigFlags, nameOfArgument, ownArguments } from './arguments.js';
import type { Distribution, Survey } from './distribution.js';
import { yamlFile, type Target } from './plan.js';

const KUBECONFIG = '/etc/kubernetes/scheduler.conf';
const FORCED = { ...kubeconfigFlags(KUBECONFIG), 'bind-address': '0.0.0.0', 'leader-elect': 'true' };

/** Where each kind keeps the same settings, under `spec`. */
const KINDS = {
  TenantControlPlane: {
    apiVersion: 'kamaji.clastix.io/v1alpha1',
    args: 'controlPlane.deployment.extraArgs.scheduler',
    mounts: 'controlPlane.deployment.additionalVolumeMounts.scheduler',
    volumes: 'controlPlane.deployment.additionalVolumes',
    image: 'controlPlane.deployment.registrySettings.schedulerImage',
    deployment: 'controlPlane.deployment',
    version: 'kubernetes.version',
  },
  KamajiControlPlane: {
    apiVersion: 'controlplane.cluster.x-k8s.io/v1alpha2',
    args: 'scheduler.extraArgs',
    mounts: 'scheduler.extraVolumeMounts',
    volumes: 'deployment.extraVolumes',
    image: 'scheduler.containerImageName',
    deployment: 'deployment',
    version: 'version',
  },
};
type Layout = (typeof KINDS)[keyof typeof KINDS];

const credentials: Mount = {
  path: '/etc/kubernetes',
  read: (relative) =>
    relative === 'scheduler.conf'
      ? { state: 'unknown', why: 'Kamaji creates it', provided: true, nodePath: KUBECONFIG }
      : {
          state: 'absent',
          why: 'Kamaji mounts a Secret over /etc/kubernetes that holds only scheduler.conf',
          remedy: 'Mount it under another folder.',
        },
};

function recognise(object: KubeObject, layout: Layout, { inventory, node, namespace: fallback }: Survey): Launch {
  const field = (key: keyof Layout) => object.field.get('spec', ...layout[key].split('.'));
  const namespace = object.namespace ?? fallback;
  const at = field('args').exists ? field('args') : object.field.get('kind');
  const problems: Problem[] = [];
  const given = field('args').items.flatMap((entry) => {
    const argument = { text: entry.scalar ?? '', at: entry, entry };
    const forced = own(FORCED, nameOfArgument(argument));
    if (forced !== undefined && ![`=${forced}`, ''].includes(argument.text.replace(/^[^=]*/, ''))) {
      const message = `Kamaji silently overwrites --${nameOfArgument(argument)} with ${forced}.`;
      problems.push({
        code: 'overwritten',
        args: { flag: nameOfArgument(argument) },
        values: [argument.text],
        severity: 'warning',
        at: entry,
        message,
        remedy: 'Remove it.',
        edits: [{ op: 'remove', at: entry }],
      });
    }
    return forced === undefined ? argument : [];
  });
  for (const [index, word] of given.entries()) {
    const before = given[index - 1];
    if (word.text.startsWith('-') || !before?.text.startsWith('--') || before.text.includes('=')) continue;
    const value = `${before.text}=${word.text}`;
    const edits = [
      { op: 'set', at: before.entry, value },
      { op: 'remove', at: word.entry },
    ] as const;
    const message = `Kamaji sorts the arguments, which parts ${before.text} from its value, so the scheduler exits at start.`;
    problems.push({
      code: 'split-flag',
      args: { flag: nameOfArgument(before) },
      values: shownArgument(value) === value ? [word.text] : [],
      signal: 'flag',
      severity: 'error',
      at: before.at,
      message,
      remedy: `Write one item: ${shownArgument(value)}`,
      edits,
    });
  }
  const stock = (field('image').nonEmpty ?? 'kube-scheduler') === 'kube-scheduler';
  const sources = { inventory, namespace, node: nodeView(node, object.field.document.source) };
  const mounts = [credentials, ...volumeMounts(field('mounts'), field('volumes'), sources)];
  const [account, token] = [
    field('deployment').get('serviceAccountName'),
    field('deployment').get('automountServiceAccountToken'),
  ];
  return {
    name: describeObject({ ...object, namespace }),
    distribution: 'kamaji',
    title: 'Kamaji',
    at,
    args: [...given, ...ownArguments(FORCED, at)],
    build: stock ? 'stock' : 'unknown',
    release: releaseIn(field('version').scalar),
    files: mountedView(
      mounts,
      imageView(stock, mounts, `Add a volume to spec.${layout.volumes}, and a mount to spec.${layout.mounts}.`),
    ),
    mounts,
    workingDirectory: '/',
    ownKubeconfig: KUBECONFIG,
    account: {
      user: serviceAccountUser(namespace, account.nonEmpty ?? 'default'),
      at: account,
      disabledAt: token.value === false ? token : undefined,
      inManagementCluster: true,
    },
    primary: true,
    onControlPlaneHost: false,
    probedPort: DEFAULT_PORT,
    problems,
  };
}

const target: Target = {
  summary: "A ConfigMap with the tenant's kubeconfig set, and the control plane's argument, volume and mount",
  takes: ['name', 'namespace', 'kind', 'grants'],
  render(plan) {
    const { name = 'tenant', namespace = 'default', kind: written = 'TenantControlPlane' } = plan.options;
    const [kind, layout] =
      Object.entries(KINDS).find(([known]) => known.toLowerCase() === written.toLowerCase().replaceAll('-', '')) ?? [];
    if (!kind || !layout) throw new SchedkitError('usage', `--kind must be ${Object.keys(KINDS).join(' or ')}`);
    plan.useKubeconfig(KUBECONFIG);
    if (plan.electionOff)
      plan.require(['leaderElection', 'leaderElect'], true, 'Kamaji always passes --leader-elect=true');
    const configMap = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `${name}-scheduler`, namespace },
      data: { 'config.yaml': plan.configText() },
    };
    const spec = Object.entries({
      [layout.args]: ['--config=/etc/kube-scheduler/config.yaml'],
      [layout.mounts]: [{ name: 'scheduler-config', mountPath: '/etc/kube-scheduler', readOnly: true }],
      [layout.volumes]: [{ name: 'scheduler-config', configMap: { name: configMap.metadata.name } }],
    }).reduce<unknown>((value, [path, setting]) => withSetting(value, path.split('.'), setting), {});
    if (kind === 'KamajiControlPlane')
      plan.notes.push('Before v0.20 of the Cluster API provider, the apiVersion ends in v1alpha1.');
    const files = [
      yamlFile('configmap.yaml', configMap),
      yamlFile('control-plane.yaml', { apiVersion: layout.apiVersion, kind, metadata: { name, namespace }, spec }),
    ];
    const steps = [
      'In the management cluster: kubectl apply -f configmap.yaml',
      `Merge the spec of control-plane.yaml into your ${kind}, adding to any lists that it already has. Kamaji then restarts the pods.`,
      `After a change to the config alone, restart them yourself: kubectl -n ${namespace} rollout restart deployment/${name}`,
    ];
    return plan.withUserRbac({ files, steps }, ', in the tenant cluster');
  },
};

export const kamaji: Distribution = {
  recognise: (survey) =>
    Object.entries(KINDS).flatMap(([kind, layout]) =>
      survey.inventory.ofKind(kind).map((object) => recognise(object, layout, survey)),
    ),
  targets: { kamaji: target },
  kinds: Object.entries(KINDS).map(([kind, { apiVersion }]) => ({ group: posix.dirname(apiVersion), kind })),
  liveKinds: [
    {
      apiVersion: KINDS.TenantControlPlane.apiVersion,
      kind: 'TenantControlPlane',
      definition: 'tenantcontrolplanes.kamaji.clastix.io',
    },
  ],
  volumes({ kind, field }) {
    const layout = own(KINDS, kind);
    return layout && field.get('spec', ...layout.volumes.split('.'));
  },
};
