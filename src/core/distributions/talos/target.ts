import { yamlFile, type Target } from '../plan.js';
import { completeConfig, DELETION, wantsDocument } from './options.js';
import { sites } from './sites.js';
import { patchOf } from './wiring.js';

export const target: Target = {
  summary: 'A machine config patch with the config inline',
  takes: ['image', 'grants', 'kind'],
  sites,
  render(plan) {
    const asDocument = wantsDocument(plan);
    completeConfig(plan);
    plan.notes.push(
      asDocument
        ? 'This patch is for a machine config that has a KubeSchedulerConfig document, as those generated for Talos 1.14 or later do. For one that has cluster.scheduler, even after an upgrade to 1.14, leave out --kind.'
        : 'This patch is for a machine config that has cluster.scheduler, as those generated for Talos 1.13 or earlier do. For one that has a KubeSchedulerConfig document, give --kind KubeSchedulerConfig. For one with neither, put --patch "cluster: {scheduler: {}}" before it.',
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
