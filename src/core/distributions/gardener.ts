import { CONFIG_HEADER } from '../config/schema.js';
import { Field } from '../documents/field.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import { boolean, map, string, struct, type ShapeFault } from '../documents/shape.js';
import { didYouMean } from '../documents/suggest.js';
import { serviceAccountUser } from '../rbac/request.js';
import { minorOf, releaseIn } from '../releases/version.js';
import type { Argument } from '../setup/argv.js';
import type { Launch, Problem } from '../setup/launch.js';
import { DEFAULT_SCHEDULER } from '../setup/setup.js';
import { ownArguments } from './arguments.js';
import type { Distribution } from './distribution.js';

const SHOOT = { group: 'core.gardener.cloud', kind: 'Shoot' };
const KUBECONFIG = '/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/kubeconfig';
const FLAGS = { 'authentication-kubeconfig': KUBECONFIG, 'authorization-kubeconfig': KUBECONFIG };
const SETTINGS = struct({ featureGates: map(boolean), kubeMaxPDVols: string, profile: string });
const PROFILES = ['balanced', 'bin-packing'];
const VOLUME_LIMIT_REFUSED_SINCE = 35;
/** Gardener validates gates by a list of its own, which leaves out these of client-go and of logging. */
const UNLISTED_GATES = /^(Clients(Allow|Prefer)CBOR|InOrderInformers(BatchProcess)?|Logging(Alpha|Beta)Options)$/;

/** A webhook of Gardener's hands the pods that name no other scheduler to the second of these. */
const BIN_PACKING = [
  { schedulerName: DEFAULT_SCHEDULER },
  {
    schedulerName: 'bin-packing-scheduler',
    pluginConfig: [{ name: 'NodeResourcesFit', args: { scoringStrategy: { type: 'MostAllocated' } } }],
    plugins: { score: { disabled: [{ name: 'NodeResourcesBalancedAllocation' }] } },
  },
];

function refusal(code: string, at: Field, fault: string, remedy: string): Problem {
  const message = `Gardener refuses this Shoot: ${fault}.`;
  return { code, args: {}, severity: 'error', at, message, remedy, values: [at.text] };
}

function judgeVolumeLimit(at: Field, release: string | undefined): Problem[] {
  if (at.text === undefined) return [];
  const remedy = 'Remove it: the CSI driver of each node sets the limit.';
  const edits = [{ op: 'remove', at }] as const;
  const fault = `kubeMaxPDVols is forbidden from Kubernetes 1.${VOLUME_LIMIT_REFUSED_SINCE}`;
  const removed = { ...refusal('removed', at, fault, remedy), edits, values: [], since: VOLUME_LIMIT_REFUSED_SINCE };
  if (release && minorOf(release) >= VOLUME_LIMIT_REFUSED_SINCE) return [removed];
  if (!/^\+?0*[1-9]\d*$/.test(at.text))
    return [refusal('volume-limit', at, 'kubeMaxPDVols is no positive whole number', remedy)];
  const message = 'Gardener does not pass kubeMaxPDVols on, so it has no effect.';
  return [removed, { code: 'dropped', args: {}, severity: 'warning', at, message, remedy, edits }];
}

function judgeSettings(kubernetes: Field, release: string | undefined): Problem[] {
  const settings = kubernetes.get('kubeScheduler');
  const faults: ShapeFault[] = [];
  const { profile } = SETTINGS.decode(settings, faults) ?? {};
  string.decode(kubernetes.get('version'), faults);
  const problems: Problem[] = [...faults, ...judgeVolumeLimit(settings.get('kubeMaxPDVols'), release)];
  if (profile !== undefined && !PROFILES.includes(profile)) {
    const fault = `there is no scheduling profile ${JSON.stringify(profile)}`;
    const remedy = `Use ${PROFILES.join(' or ')}.${didYouMean(profile, PROFILES)}`;
    problems.push(refusal('unknown-profile', settings.get('profile'), fault, remedy));
  }
  for (const [name, at] of settings.get('featureGates').entries)
    if (UNLISTED_GATES.test(name))
      problems.push(refusal('unlisted-gate', at, `it does not know the feature gate ${name}`, 'Remove it.'));
  return problems;
}

/** A Shoot that does not name its provider is a patch or an excerpt, whose workers are not known. */
function isWorkerless(provider: Field): boolean {
  const workers = provider.get('workers');
  return provider.get('type').exists && !workers.items.length && workers.text === undefined;
}

/** Gardener joins them into one flag. One for each gate means the same, and leads back to its line. */
const gateArguments = (gates: Field): Argument[] =>
  gates.entries.flatMap(([name, entry]) =>
    typeof entry.value === 'boolean' ? { text: `--feature-gates=${name}=${entry.value}`, at: entry, entry } : [],
  );

function recognise(shoot: KubeObject): Launch[] {
  const kubernetes = shoot.field.get('spec', 'kubernetes');
  const settings = kubernetes.get('kubeScheduler');
  const workerless = isWorkerless(shoot.field.get('spec', 'provider'));
  if (!kubernetes.exists || (workerless && !settings.exists)) return [];
  const at = settings.exists ? settings : shoot.field.get('kind');
  const release = releaseIn(kubernetes.get('version').text);
  const profiles = settings.get('profile').text === 'bin-packing' ? { profiles: BIN_PACKING } : {};
  const project = shoot.namespace?.replace(/^garden-/, '') ?? '';
  const fault = 'it has no workers, and so no scheduler to configure';
  return [
    {
      name: describeObject(shoot),
      distribution: 'gardener',
      title: 'Gardener',
      at,
      args: [...ownArguments(FLAGS, at), ...gateArguments(settings.get('featureGates'))],
      build: 'stock',
      release,
      files: () => ({ state: 'unknown', why: 'Gardener creates it', provided: true }),
      ownKubeconfig: KUBECONFIG,
      givenConfig: { inline: Field.of({ ...CONFIG_HEADER, ...profiles }, "Gardener's config", 'built-in') },
      // The pod runs in a seed cluster, and mounts no token of that one.
      account: {
        user: serviceAccountUser(`shoot--${project}--${shoot.name}`, 'default'),
        at,
        disabledAt: at,
        inManagementCluster: true,
      },
      primary: true,
      onControlPlaneHost: false,
      mayHaveCertificate: true,
      problems: workerless
        ? [refusal('workerless', settings, fault, 'Remove kubeScheduler, or add spec.provider.workers.')]
        : judgeSettings(kubernetes, release),
    },
  ];
}

export const gardener: Distribution = {
  recognise: ({ inventory }) => inventory.ofKind(SHOOT.kind, SHOOT.group).flatMap(recognise),
  kinds: [SHOOT],
};
