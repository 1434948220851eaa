import { CONFIG_KIND } from '../config/schema.js';
import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { sourceOf } from '../documents/locate.js';

export const configUnused: Rule = {
  name: 'config-unused',
  summary: 'A config that no scheduler reads',
  about:
    'A KubeSchedulerConfiguration is a file for `--config`. It has no effect by lying on the node or in a ConfigMap, and it is no API object that `kubectl apply` could send.',
  check: eachSetup(function* ({ launch }, { setups, inventory }) {
    if (!launch.bare) return;
    const { at } = launch;
    if (
      inventory.objects.some(
        ({ field, name, kind }) => name && kind !== CONFIG_KIND && field.document.source === sourceOf(at),
      )
    ) {
      const message =
        'This config stands among API objects, but it is none: kubectl apply fails on it with "no matches for kind".';
      yield {
        severity: 'warning',
        at,
        message,
        remedy: 'Put it in a ConfigMap, mount that, and pass the file with --config.',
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
