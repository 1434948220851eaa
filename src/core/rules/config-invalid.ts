import { configFaults, eachSetup, type Rule } from '../diagnosis/rule.js';

export const configInvalid: Rule = {
  name: 'config-invalid',
  summary: 'The scheduler would refuse its config',
  about:
    "The config is decoded strictly, defaulted and validated as the release's binary does, with each in-tree plugin's args and the extenders. All faults are reported at once. What the binary accepts but is unlikely to be meant is a warning.",
  accountsFor: ['exited'],
  check: eachSetup((setup, { skip }) => {
    if (setup.loaded?.partial)
      skip({
        what: `the fields of the config of ${setup.launch.name}`,
        why: 'versions before v1beta2 are not described',
      });
    return configFaults(setup, 'invalid', 'doubtful');
  }),
  signals: {
    'config-refused': ({ subject }) => ({
      severity: 'error',
      message: `The config was refused, and the program exited: ${subject}`,
      remedy:
        'Correct that field. For a scheduler, schedkit check on the file shows every fault at once, with its line.',
    }),
  },
};
