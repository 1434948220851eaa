import { SchedkitError } from '../../errors.js';
import { yamlFile, type Plan, type Target } from '../plan.js';
import { DOCUMENT_HEADER } from './documents.js';
import { PROGRAM } from './launch.js';
import { patchOf } from './wiring.js';

const DELETION = { config: { $patch: 'delete' } };

function wantsDocument({ options: { kind }, notes }: Plan): boolean {
  if (kind === undefined) return false;
  if (kind.toLowerCase().replaceAll('-', '') === DOCUMENT_HEADER.kind.toLowerCase()) return true;
  // Like any option that is for another target, a control plane's kind is passed over.
  if (!kind.endsWith('ControlPlane'))
    throw new SchedkitError('usage', `--kind must be ${DOCUMENT_HEADER.kind}, or left out`);
  notes.push(`--kind ${kind} is not for this target, and is ignored.`);
  return false;
}

function complete(plan: Plan): void {
  plan.require(['clientConnection', 'kubeconfig'], undefined, 'Talos overwrites it');
  const { image } = plan.options;
  const binary = plan.contents?.binary ?? PROGRAM;
  if (binary !== PROGRAM)
    plan.notes.push(
      `Talos starts ${PROGRAM}, and this image has ${binary}: build an image that has it at the first path.`,
    );
  if (image !== undefined && !/:v1\.\d+\.\d+/.test(image))
    plan.notes.push('From 1.11 on, Talos refuses an image whose tag is not the Kubernetes version, such as v1.34.1.');
}

export const target: Target = {
  summary: 'A machine config patch with the config inline',
  takes: ['image', 'grants', 'kind'],
  render(plan) {
    const asDocument = wantsDocument(plan);
    complete(plan);
    plan.notes.push(
      asDocument
        ? 'This patch is for a machine config that has a KubeSchedulerConfig document, as those generated for Talos 1.14 or later do. For one that has cluster.scheduler, even after an upgrade to 1.14, leave out --kind.'
        : 'This patch is for a machine config that has cluster.scheduler, as those generated for Talos 1.13 or earlier do. For one that has a KubeSchedulerConfig document, give --kind KubeSchedulerConfig.',
      'Talos appends lists, so the first document deletes the scheduler config that the node has, and the patch can be applied again. That needs talosctl 1.8 or later. Under talhelper, write $$patch for $patch.',
    );
    const settings = {
      image: plan.options.image,
      config: plan.config.value,
      extraArgs: plan.electionOff ? { 'leader-elect': 'false' } : undefined,
    };
    return plan.withUserRbac({
      files: [yamlFile('talos-patch.yaml', patchOf(DELETION, asDocument), patchOf(settings, asDocument))],
      steps: [
        'Patch each control plane node; Talos restarts the scheduler by itself: talosctl --nodes NODE patch machineconfig --patch @talos-patch.yaml',
      ],
    });
  },
};
