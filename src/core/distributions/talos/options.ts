// What render does with its options, whether it writes a new patch or edits the user's files.
import { SchedkitError } from '../../errors.js';
import type { Plan } from '../plan.js';
import { DOCUMENT_HEADER } from './documents.js';
import { PROGRAM } from './launch.js';

/** Talos deletes this field whether or not it is set. For `profiles` alone, it fails where there are none. */
export const DELETION = { config: { $patch: 'delete' } };

export function wantsDocument({ options: { kind }, notes }: Plan): boolean {
  if (kind === undefined) return false;
  if (kind.toLowerCase().replaceAll('-', '') === DOCUMENT_HEADER.kind.toLowerCase()) return true;
  // Like any option that is for another target, a control plane's kind is passed over.
  if (!kind.endsWith('ControlPlane'))
    throw new SchedkitError('usage', `--kind must be ${DOCUMENT_HEADER.kind}, or left out`);
  notes.push(`--kind ${kind} has no effect on talos.`);
  return false;
}

export function completeConfig(plan: Plan): void {
  plan.require(['clientConnection', 'kubeconfig'], undefined, 'Talos overwrites it');
  const { image } = plan.options;
  if (image === undefined) return;
  const binary = plan.contents?.binary ?? PROGRAM;
  if (binary !== PROGRAM)
    plan.notes.push(
      `Talos starts ${PROGRAM}, and this image has ${binary}: build an image that has it at the first path.`,
    );
  if (!/:v1\.\d+\.\d+/.test(image))
    plan.notes.push('From 1.11 on, Talos refuses an image whose tag is not the Kubernetes version, such as v1.34.1.');
}
