import posix from 'path-browserify';
import type { Fault, Rule } from '../diagnosis/rule.js';
import { groupBy } from '../documents/objects.js';
import { isStaticPodFile, type Workload } from '../setup/workload.js';

const fileOf = ({ spec }: Workload) => spec.document.source.path ?? '';

export const staticPodDuplicate: Rule = {
  name: 'static-pod-duplicate',
  summary: 'A backup in the static pod folder competes with the real manifest',
  about:
    'The kubelet reads every file in its folder whose name does not start with a dot, whatever its extension. Of two that define one pod, either may win, so an edit seems to have no effect.',
  check({ workloads }) {
    const read = workloads.filter((workload) => workload.isStatic && isStaticPodFile(fileOf(workload)));
    return [
      ...groupBy(
        read,
        (workload) => `${posix.dirname(fileOf(workload))} ${workload.namespace} ${workload.object.name}`,
      ).values(),
    ].flatMap((same) => {
      const [original, ...copies] = same.sort((a, b) => fileOf(a).length - fileOf(b).length);
      return copies.map((copy): Fault => ({
        severity: 'warning',
        at: copy.object.field.get('metadata', 'name'),
        message: `${posix.basename(fileOf(copy))} defines the same pod as ${posix.basename(original ? fileOf(original) : '')}. The kubelet reads both, whatever their extension, and either may win.`,
        remedy: 'Move the copy out of this folder.',
      }));
    });
  },
};
