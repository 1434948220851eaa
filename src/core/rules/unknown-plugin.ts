import { pluginIn } from '../config/registry.js';
import { SCHEDULER_PLUGINS } from '../config/scheduler-plugins.js';
import { anyOf, symptom } from '../diagnosis/failure.js';
import { configFaults, eachSetup, type Rule } from '../diagnosis/rule.js';
import { listed } from '../documents/suggest.js';
import { REMOVED_PLUGINS } from '../releases/history.js';

export const unknownPlugin = {
  name: 'unknown-plugin',
  summary: 'The binary has no such plugin',
  about:
    'Plugins are compiled in. This is an error only on a stock image. A custom image may have any plugin, so there it is listed as not checked; declare it in the project file, or pass `--scheduler-binary`.',
  check: eachSetup(function* (setup) {
    const names = new Set(setup.config.profiles.flatMap(({ plugins }) => [...plugins.keys()]));
    const unknown = [...names].filter((name) => !pluginIn(setup.binary, name));
    if (unknown.length && setup.binary.build === 'unknown')
      yield {
        code: 'plugin',
        what: `the plugin ${listed(unknown)} of ${setup.launch.name}`,
        why: 'only the binary knows whether it is built in, and what it needs',
      };
    for (const fault of configFaults(setup, 'plugin')) {
      const name = String(fault.args.plugin);
      yield {
        ...fault,
        predicts: anyOf(symptom('unknown-plugin', name), symptom('config-refused', name)),
        disprovedByLoading: true,
      };
    }
  }),
  signals: {
    'unknown-plugin': ({ subject }) => ({
      message: `This kube-scheduler has no plugin ${subject}, so it exits at start.`,
      remedy:
        REMOVED_PLUGINS.get(subject)?.instead ??
        (SCHEDULER_PLUGINS.has(subject)
          ? 'It is one of scheduler-plugins: run registry.k8s.io/scheduler-plugins/kube-scheduler.'
          : 'Check its spelling, or run an image that is built with it.'),
    }),
  },
} satisfies Rule;
