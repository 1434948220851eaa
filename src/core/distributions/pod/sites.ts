// Where `render --into` changes a pod or a workload.
import type { Edit } from '../../documents/edit.js';
import { childOf } from '../../documents/field.js';
import { freeName } from '../../documents/names.js';
import type { KubeObject } from '../../documents/objects.js';
import { editsToward } from '../../documents/toward.js';
import { SchedkitError } from '../../errors.js';
import { isSchedulerProgram, quoted } from '../../setup/argv.js';
import { describePlace } from '../../documents/locate.js';
import type { Amendment, Launch } from '../../setup/launch.js';
import { valuesOfFlag } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { KUBEADM_CONFIG, KUBEADM_KUBECONFIG } from '../kubeadm/render.js';
import type { Insertion, Plan, Site } from '../plan.js';
import { ownLease, programOf } from './container.js';

export const CONFIG_FOLDER = '/etc/kube-scheduler';
export const RESTART_STATIC_POD =
  'The kubelet restarts the pod when its manifest changes. After a change to the config alone, move the manifest out of that folder and back.';

function editsOf({ at }: Launch, ...amendments: (Amendment | undefined)[]): Edit[] {
  return amendments.flatMap((amendment) => {
    if (amendment?.edits) return amendment.edits;
    throw new SchedkitError(
      'unwritable',
      `${describePlace(at)}: the flags stand in a script; add --config there first`,
    );
  });
}

/** A ConfigMap beside the object, its mount, and the flag. */
export function configMapEdits(plan: Plan, launch: Launch, owner: KubeObject, survey: Survey): Edit[] {
  const stem = owner.name.endsWith('scheduler') ? `${owner.name}-config` : `${owner.name}-scheduler`;
  const name = freeName(stem, (each) => survey.inventory.named('ConfigMap', each).length);
  const metadata = { name, namespace: owner.namespace };
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'config.yaml': plan.configText() } };
  const path = `${CONFIG_FOLDER}/config.yaml`;
  const { wiring } = launch;
  return [
    ...editsOf(launch, wiring?.flag('config', path), wiring?.mountKey?.(name, 'config.yaml', path)),
    { op: 'add-objects', at: owner.field, objects: [configMap] },
  ];
}

/** The kubeconfig that a flag gives, which only the config can give from now on. */
const kubeconfigOf = ({ args }: Launch) => valuesOfFlag(args, '--kubeconfig').at(-1)?.text;

function wireStaticPod(plan: Plan, launch: Launch, name: string, hasConfig: boolean): Insertion {
  const mounted = launch.mounts?.find(({ path }) => path === KUBEADM_KUBECONFIG)?.path;
  if (!kubeconfigOf(launch) && mounted) plan.suggest(['clientConnection', 'kubeconfig'], mounted);
  const steps = [
    RESTART_STATIC_POD,
    ...(launch.primary
      ? ["If a tool such as kubeadm wrote this pod, it will write it again: run render --into on that tool's file too."]
      : []),
  ];
  if (hasConfig) return { edits: [], steps };
  const path = launch.primary ? KUBEADM_CONFIG : `/etc/kubernetes/${name}-config.yaml`;
  const lookup = launch.files(path, 'config');
  const mount = lookup.nodePath === path ? [] : [launch.wiring?.mount?.(path, path, 'File')];
  return {
    edits: editsOf(launch, launch.wiring?.flag('config', path), ...mount),
    files: [plan.configFile(path)],
    steps,
  };
}

export function podSite(launch: Launch, survey: Survey): Site[] {
  if (!launch.pod) return [];
  const { container, workload } = launch.pod;
  const { object, namespace, staticPod } = workload;
  const wire: Site['wire'] = (plan, hasConfig) => {
    const [kubeconfig, { image }] = [kubeconfigOf(launch), plan.options];
    if (kubeconfig) plan.suggest(['clientConnection', 'kubeconfig'], kubeconfig);
    // An election that the change turns on needs a lease that is not the cluster's own.
    const before = plan.options.tuning.base?.document.value;
    const wasOff = childOf(childOf(before, 'leaderElection'), 'leaderElect') === false;
    if (wasOff && !launch.primary) ownLease(plan, object.name, namespace);
    const restart = `kubectl -n ${quoted(namespace)} rollout restart ${quoted(`${object.kind.toLowerCase()}/${object.name}`)}`;
    const insertion = staticPod
      ? wireStaticPod(plan, launch, object.name, hasConfig)
      : {
          edits: hasConfig ? [] : configMapEdits(plan, launch, object, survey),
          steps: [
            'Apply the changed files.',
            `The scheduler reads its config only at start, so ${object.kind === 'Pod' ? 'create the pod again.' : `restart it: ${restart}`}`,
          ],
        };
    if (image === undefined) return insertion;
    const user = staticPod && plan.asRoot ? editsToward(container.get('securityContext', 'runAsUser'), 0) : [];
    const program = container.get('command', 0);
    const moved = isSchedulerProgram(program.text ?? '') && plan.contents ? editsToward(program, programOf(plan)) : [];
    return {
      ...insertion,
      edits: [...insertion.edits, ...editsToward(container.get('image'), image), ...moved, ...user],
    };
  };
  return [{ launch, wire }];
}
