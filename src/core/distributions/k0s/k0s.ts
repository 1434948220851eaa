import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { firstRoot } from '../../documents/parse.js';
import { releaseIn } from '../../releases/version.js';
import { isWithin, nodeView, withCreatedFiles } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import { kubeconfigFlags, namedArguments, overDefaults, ownArguments, settingAt } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { yamlFile, type Target } from '../plan.js';
import { unitsIn } from '../systemd/unit-file.js';

const DATA_DIR = '/var/lib/k0s';
const KUBECONFIG = 'pki/scheduler.conf';
const CONFIG = '/etc/k0s/scheduler-config.yaml';
const CLUSTER_CONFIG = { group: 'k0s.k0sproject.io', kind: 'ClusterConfig' };
const K0SCTL = { group: 'k0sctl.k0sproject.io', kind: 'Cluster' };

function recognise(spec: Field, survey: Survey, k0sctl?: Field): Launch {
  const scheduler = spec.get('scheduler');
  const files = nodeView(survey.node, spec.document.source);
  const command = unitsIn(survey)
    .find((unit) => /(^|\/)k0s$/.test(unit.command[0]?.text ?? ''))
    ?.command.map(({ text }) => text);
  const statedDir =
    /--data-dir[= ](\S+)/.exec(command?.join(' ') ?? '')?.[1] ?? k0sctl?.get('hosts', 0, 'dataDir').text;
  // The data directory is a flag of k0s. Where its command line is not in the input, the config's own word stands.
  const config = files(scheduler.get('extraArgs', 'config').text ?? CONFIG, 'config');
  const named =
    config.state === 'found' ? firstRoot(config.source).get('clientConnection', 'kubeconfig').text : undefined;
  const open = !command && !k0sctl && files(posix.join(DATA_DIR, KUBECONFIG), 'kubeconfig').state !== 'found';
  const ownKubeconfig =
    open && named?.startsWith('/') && named.endsWith(`/${KUBECONFIG}`)
      ? named
      : posix.join(statedDir ?? DATA_DIR, KUBECONFIG);

  const sqlite =
    spec.get('storage', 'type').text === 'kine' &&
    /^(sqlite|$)/.test(spec.get('storage', 'kine', 'dataSource').text ?? '');
  const single = sqlite || command?.some((word) => /^--single(=true)?$/.test(word));
  const defaults = {
    ...kubeconfigFlags(ownKubeconfig),
    'bind-address': '127.0.0.1',
    'leader-elect': 'true',
    profiling: 'false',
  };
  return {
    name: 'k0s controller',
    distribution: 'k0s',
    title: 'k0s',
    at: scheduler,
    args: [
      ...overDefaults(defaults, namedArguments(scheduler.get('extraArgs')), scheduler),
      ...ownArguments(single ? { 'leader-elect': 'false' } : {}, scheduler),
      ...scheduler.get('rawArgs').items.map((at) => ({ text: at.scalar ?? '', at, entry: at })),
    ],
    build: 'stock',
    release: releaseIn(k0sctl?.get('k0s', 'version').text),
    files: withCreatedFiles(files, 'k0s', (path) => isWithin(posix.dirname(ownKubeconfig), path)),
    ownKubeconfig,
    primary: true,
    onControlPlaneHost: true,
    isProcess: true,
    clusterDomain: settingAt(spec.get('network', 'clusterDomain')),
  };
}

const target: Target = {
  summary: 'The config, and a ClusterConfig that passes it',
  takes: ['dataDir', 'grants'],
  render(plan) {
    plan.useKubeconfig(posix.join(plan.dataDir(DATA_DIR), KUBECONFIG));
    const extraArgs = { config: CONFIG, 'leader-elect': plan.electionOff ? 'false' : undefined };
    const cluster = {
      apiVersion: 'k0s.k0sproject.io/v1beta1',
      kind: 'ClusterConfig',
      metadata: { name: 'k0s' },
      spec: { scheduler: { extraArgs } },
    };
    return plan.withUserRbac({
      files: [plan.configFile(CONFIG), yamlFile('k0s.yaml', cluster)],
      steps: [
        `Copy host${CONFIG} to every controller. The user kube-scheduler must be able to read it.`,
        'Merge spec.scheduler of k0s.yaml into /etc/k0s/k0s.yaml.',
        'Restart each controller: k0s stop && k0s start',
      ],
    });
  },
};

export const k0s: Distribution = {
  locations: ['/etc/k0s/k0s.yaml'],
  kinds: [CLUSTER_CONFIG, K0SCTL],
  kubeconfigs: /\/pki\/scheduler\.conf$/,
  creates: /^\/var\/lib\/k0s\/pki\//,
  recognise: (survey) => [
    ...survey.inventory
      .ofKind(CLUSTER_CONFIG.kind, CLUSTER_CONFIG.group)
      .map(({ field }) => recognise(field.get('spec'), survey)),
    ...survey.inventory
      .ofKind(K0SCTL.kind, K0SCTL.group)
      .map(({ field }) => recognise(field.get('spec', 'k0s', 'config', 'spec'), survey, field.get('spec'))),
  ],
  targets: { k0s: target },
};
