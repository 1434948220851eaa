import { CONFIG_KIND } from '../config/schema.js';
import { symptom } from '../diagnosis/failure.js';
import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { togetherAssumed } from '../diagnosis/scope.js';
import { sourceOf } from '../documents/locate.js';

export const configUnused = {
  name: 'config-unused',
  summary: 'A config that no scheduler reads',
  about:
    'A KubeSchedulerConfiguration is a file for `--config`. Putting it on the node or into a ConfigMap has no effect until that flag names it, and it is no API object that `kubectl apply` could send.',
  check: eachSetup(function* ({ launch }, scope) {
    const { setups, inventory } = scope;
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
        code: 'among-objects',
        args: {},
        predicts: symptom('config-applied'),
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
      code: 'not-passed',
      args: { scheduler: idle.launch.name },
      assumes: togetherAssumed(scope, at, idle.launch.at),
      severity: 'warning',
      at,
      message: `No scheduler in the input reads this config: ${idle.launch.name} is started without --config.`,
      remedy: 'Pass it with --config, and mount it if the scheduler runs in a pod.',
      chain: [{ at: idle.launch.at, text: 'no --config here' }],
    };
  }),
  signals: {
    'config-applied': () => ({
      message:
        'A KubeSchedulerConfiguration was sent to the API server. It is no API object, and no CRD exists for it: it is a file that kube-scheduler reads.',
      remedy:
        'Pass the file with --config. schedkit render writes the wiring for each distribution, or a second scheduler where the control plane is managed.',
    }),
  },
} satisfies Rule;
