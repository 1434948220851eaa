import { isList, type Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { didYouMean } from '../../documents/suggest.js';
import type { Problem } from '../../setup/launch.js';

/** The last two went in v0.25. */
const KEYS = ['enabled', 'command', 'extraArgs', 'image', 'imagePullPolicy'];

/** What is wrong with `controlPlane.distro.k8s.scheduler` as the chart's schema sees it, or under another distro. */
export function judgeSection(scheduler: Field, distro: string): Problem[] {
  return scheduler.entries.flatMap(([key, at]): Problem | [] => {
    const problem = { args: { key }, values: [key], at };
    const refused = (code: string, fact: string, remedy: string): Problem => ({
      ...problem,
      code,
      severity: 'error',
      message: `${fact}, so vcluster refuses these values.`,
      remedy,
    });
    if (!KEYS.includes(key)) {
      const remedy = didYouMean(key, KEYS).trim() || 'Pass flags in extraArgs, and a config as a mounted file.';
      return refused('unknown-field', `The scheduler has no setting ${key}`, remedy);
    }
    if (key !== 'command' && key !== 'extraArgs') return [];
    if (at.exists && !isList(at.value) && !hasPlaceholder(at.text))
      return refused('wrong-form', `${key} is not a list`, 'Write each flag as an item: --name=value');
    if (distro === 'k8s' || !at.items.length) return [];
    return {
      ...problem,
      code: 'other-distro',
      severity: 'warning',
      message: `This is for the distro k8s, and has no effect since ${distro} is enabled.`,
      remedy:
        distro === 'k3s'
          ? 'Pass each flag as --kube-scheduler-arg in controlPlane.distro.k3s.extraArgs.'
          : 'Put the flags into spec.scheduler.extraArgs of controlPlane.distro.k0s.config.',
    };
  });
}
