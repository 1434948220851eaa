// Random kubeadm configs and patches for the scheduler.
import { toYaml } from '../../src/core/documents/emit.js';
import { minorOf } from '../../src/core/releases/version.js';
import type { Random } from './random.js';

export interface KubeadmInput {
  readonly apiVersion: string;
  readonly cluster: object;
  /** The text of each file in the folder of patches. */
  readonly patches: Readonly<Record<string, string>>;
}

const CONTAINER = '/spec/containers/0';
const FLAGS: readonly (readonly [string, ...string[]])[] = [
  ['v', '2', '4', '10'],
  ['bind-address', '0.0.0.0', '::', '::1', '192.0.2.7', ''],
  ['secure-port', '10260'],
  ['config', '/etc/own/a.yaml'],
  ['kubeconfig', '/etc/own/b.conf'],
  ['leader-elect', 'false', 'true'],
  ['leader-elect-lease-duration', '30s'],
  ['feature-gates', 'B=true', 'A=false'],
  ['--profiling', 'false'],
];

/** Each key is there by chance. */
const some = (random: Random, chance: number, fields: object): object =>
  Object.fromEntries(Object.entries(fields).filter(() => random.chance(chance)));

/** The usual value, and now and then a slip. */
const mostly = (random: Random, usual: unknown, ...slips: unknown[]): unknown =>
  random.chance(0.025) ? random.pick(slips) : usual;

const volumeName = (random: Random) => random.pick(['a', 'b', 'own', 'z', 'kubeconfig']);
const path = (random: Random) =>
  random.pick(['/etc/own', '/etc/own/a.yaml', '/var/b', '/etc/kubernetes/scheduler.conf']);
const variable = (random: Random) => ({
  name: random.pick(['A', 'B', 'C']),
  value: mostly(random, random.pick(['x', 'y']), 1, null),
});

function section(random: Random, asList: boolean, release: string): unknown {
  const flags = random.several(0, 4, () => {
    const [name, ...values] = random.pick(FLAGS);
    return { name: mostly(random, name, ''), value: mostly(random, random.pick(values), 3, true, null, ['a']) };
  });
  const [list, map] = [flags, Object.fromEntries(flags.map(({ name, value }) => [String(name), value]))];
  const volume = () => ({
    name: volumeName(random),
    hostPath: mostly(random, path(random), { path: '/a' }, undefined),
    mountPath: path(random),
    ...some(random, 0.5, {
      readOnly: mostly(random, random.chance(0.7), 'true'),
      pathType: random.pick(['File', 'Directory']),
    }),
    ...some(random, 0.03, { readonly: true, type: 'File' }),
  });
  // 1.31 writes extraEnvs in the random order of a Go map.
  const variables = release === '1.31' ? 1 : 3;
  const fields = {
    ...some(random, 0.75, {
      extraArgs: mostly(random, asList ? list : map, list, map, '--v=2', ['--v=2'], null),
      extraVolumes: mostly(random, random.several(0, 3, volume), volume(), ['/a'], null),
    }),
    ...some(random, 0.25, {
      extraEnvs: mostly(
        random,
        random.several(0, variables, () => variable(random)),
        { A: 'x' },
      ),
    }),
    ...some(random, 0.03, { extraargs: map, image: 'a' }),
  };
  return mostly(random, fields, null, [], 'a');
}

function partOfPod(random: Random, isStrategic: boolean): object {
  const directive = (chance: number) =>
    isStrategic ? some(random, chance, { $patch: random.pick(['delete', 'delete', 'replace']) }) : {};
  const mount = () => ({
    name: volumeName(random),
    mountPath: mostly(random, path(random), undefined),
    ...directive(0.15),
  });
  const volume = () => ({
    name: mostly(random, volumeName(random), undefined),
    hostPath: { path: path(random) },
    ...directive(0.15),
  });
  const container = {
    name: mostly(random, 'kube-scheduler', 'scheduler', undefined),
    ...some(random, 0.25, {
      image: mostly(random, 'example.com/own:1', 1, null),
      args: mostly(random, ['--v=7'], '--v=7', [7]),
      env: random.several(1, 3, () => ({ ...variable(random), ...directive(0.1) })),
      volumeMounts: random.several(1, 3, mount),
      resources: { requests: { cpu: random.pick(['200m', null]), memory: '1Gi' } },
      livenessProbe: random.pick([null, { httpGet: { port: 10260 } }, { periodSeconds: mostly(random, 5, '5') }]),
      securityContext: { runAsUser: mostly(random, 1000, 'root'), ...directive(0.1) },
    }),
    ...some(random, 0.08, {
      command: ['/bin/kube-scheduler', '--v=1'],
      volumemounts: [],
      ports: [{ containerPort: 10260 }],
    }),
  };
  const sidecar = random.several(0, Number(random.chance(0.2)), () => ({ name: 'side', image: 'example.com/side:1' }));
  return {
    ...some(random, 0.2, {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { labels: { own: mostly(random, 'a', 1), tier: null } },
    }),
    spec: {
      ...some(random, isStrategic ? 0.9 : 0.3, {
        containers: random.chance(0.5) ? [container, ...sidecar] : [...sidecar, container],
      }),
      ...some(random, 0.3, {
        volumes: random.several(1, 3, volume),
        dnsPolicy: 'ClusterFirstWithHostNet',
        priority: null,
      }),
    },
  };
}

function operation(random: Random): object {
  const word = `${CONTAINER}/command/${random.pick(['-', '1', '2', '5', '6', '-1', '-2', '9'])}`;
  const usual = [
    { op: 'add', path: `${CONTAINER}/command/-`, value: mostly(random, '--v=8', 8) },
    { op: random.pick(['add', 'replace', 'remove']), path: word, value: '--v=9' },
    { op: random.pick(['add', 'replace']), path: `${CONTAINER}/image`, value: 'example.com/own:2' },
    { op: random.pick(['add', 'replace']), path: `${CONTAINER}/env`, value: [variable(random)] },
    { op: 'add', path: `${CONTAINER}/volumeMounts/-`, value: { name: 'own', mountPath: path(random) } },
    { op: 'add', path: '/spec/volumes/0', value: { name: 'own', hostPath: { path: path(random) } } },
    { op: 'replace', path: `${CONTAINER}/startupProbe/httpGet/port`, value: 10260 },
    { op: 'add', path: '/metadata/labels/a~1b', value: 'c' },
    { op: 'test', path: `${CONTAINER}/name`, value: mostly(random, 'kube-scheduler', 'other') },
    { op: random.pick(['copy', 'move']), from: `${CONTAINER}/livenessProbe`, path: `${CONTAINER}/readinessProbe` },
  ];
  const risky = [
    { op: 'add', path: `${CONTAINER}/${random.pick(['args', 'env'])}/-`, value: variable(random) },
    { op: 'remove', path: `${CONTAINER}/${random.pick(['readinessProbe', 'ports', 'args'])}` },
    { op: 'append', path: word, value: 'a' },
    { op: 'add', path: '/spec/containers/1/image', value: 'a' },
  ];
  return random.pick<object>(random.chance(0.1) ? risky : usual);
}

function patchFile(random: Random): [string, string] {
  const type = random.pick(['', '+strategic', '+strategic', '+merge', '+json', '+json']);
  const documents = random.several(1, 1 + Number(random.chance(0.3)), () =>
    type === '+json' ? random.several(1, 3, () => operation(random)) : partOfPod(random, type !== '+merge'),
  );
  const asJson = documents.length === 1 && random.chance(0.2);
  const name = [
    mostly(random, 'kube-scheduler', 'scheduler', '0-kube-scheduler', 'old/kube-scheduler'),
    random.pick(['', '', '0', '1', '10', '-own', '_a']),
    mostly(random, type, '+json', '', '+patch', '+', '+mergepatch'),
    mostly(random, asJson ? '.json' : '.yaml', '.yml', '.yaml.bak', '.1.yaml'),
  ].join('');
  const text = asJson ? JSON.stringify(documents[0]) : documents.map((each) => toYaml(each)).join('---\n');
  return [
    name,
    asJson
      ? text
      : String(mostly(random, text, `# a\n---\n${text}`, `---\n${text}`, `${text}---\n# a\n`, `${text}a: [\n`)),
  ];
}

export function drawKubeadm(random: Random, release: string): KubeadmInput {
  const current = minorOf(release) >= 31 && random.chance(0.7) ? 'v1beta4' : 'v1beta3';
  const version = String(mostly(random, current, 'v1beta2', 'v1beta4', 'v1beta4', 'v1beta5'));
  return {
    apiVersion: `kubeadm.k8s.io/${version}`,
    cluster: {
      ...some(random, 0.2, { imageRepository: 'example.com/mirror' }),
      scheduler: section(random, version === 'v1beta4', release),
    },
    patches: Object.fromEntries(random.several(0, 3, () => patchFile(random))),
  };
}
