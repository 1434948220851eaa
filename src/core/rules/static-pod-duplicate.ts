import posix from 'path-browserify';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { groupBy } from '../documents/objects.js';
import type { Workload } from '../setup/workload.js';

const pathOf = ({ spec }: Workload) => spec.document.source.path ?? '';

export const staticPodDuplicate = {
  name: 'static-pod-duplicate',
  summary: 'A backup in the static pod folder competes with the real manifest',
  about:
    'The kubelet reads every file in its folder whose name does not start with a dot, whatever its extension. Of two that define one pod, either may win, so an edit seems to have no effect.',
  check({ workloads }) {
    const read = workloads.filter((workload) => workload.staticPod?.inKubeletFolder);
    return [
      ...groupBy(
        read,
        (workload) => `${posix.dirname(pathOf(workload))} ${workload.namespace} ${workload.object.name}`,
      ).values(),
    ].flatMap((same) => {
      const [original, ...copies] = same.sort((a, b) => pathOf(a).length - pathOf(b).length);
      return copies.map((copy): Fault => ({
        code: 'same-pod',
        args: { pod: copy.object.name },
        assumes: copy.staticPod?.assumes,
        severity: 'warning',
        at: copy.object.field.get('metadata', 'name'),
        message: `${posix.basename(pathOf(copy))} defines the same pod as ${posix.basename(original ? pathOf(original) : '')}. The kubelet reads both, whatever their extension, and either may win.`,
        remedy: 'Move the copy out of this folder.',
      }));
    });
  },
} satisfies Rule;
