import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { sourceOf } from '../documents/locate.js';

export const configUnused: Rule = {
  name: 'config-unused',
  summary: 'A config that no scheduler reads',
  about:
    'A KubeSchedulerConfiguration is a file for `--config`. It has no effect by lying on the node or in a ConfigMap, and it is no API object that `kubectl apply` could send.',
  check: eachSetup(function* ({ launch }, { setups, inventory }) {
    if (!launch.bare) return;
    const { givenConfig, at } = launch;
    const file = givenConfig && 'file' in givenConfig ? givenConfig.file : undefined;
    const source = sourceOf(at);
    if (
      inventory.objects.some(
        ({ field, name }) => name && field.document.source === source && field.document.start > 0,
      ) ||
      !file
    ) {
      const applied = inventory.objects.some(({ field, name }) => name && field.document.source === source);
      const message = applied
        ? 'This config stands among API objects, but it is none: kubectl apply fails on it with "no matches for kind".'
        : 'A scheduler reads only the first document of its file, so this one has no effect.';
      yield {
        severity: 'warning',
        at,
        message,
        remedy: 'Give it a file of its own, or a ConfigMap, and pass that with --config.',
      };
      return;
    }
    const started = setups.filter((setup) => !setup.launch.bare);
    const idle = started.find(({ configLookup, launch: other }) => !configLookup && !other.givenConfig);
    if (!idle || started.some(({ configLookup }) => configLookup && configLookup.state !== 'found')) return;
    yield {
      severity: 'warning',
      at,
      message: `No scheduler in the input reads this config: ${idle.launch.name} is started without --config.`,
      remedy: 'Pass it with --config, and mount it if the scheduler runs in a pod.',
      chain: [{ at: idle.launch.at, text: 'no --config here' }],
    };
  }),
  signals: {
    'config-applied': () => ({
      severity: 'error',
      message:
        'A KubeSchedulerConfiguration was sent to the API server. It is no API object, and no CRD exists for it: it is a file that kube-scheduler reads.',
      remedy:
        'Pass the file with --config. schedkit render writes the wiring for each distribution, or a second scheduler where the control plane is managed.',
    }),
  },
};
