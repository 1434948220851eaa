import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { parseDuration } from '../documents/duration.js';
import { ELECTION_FLAGS, parseBoolean } from '../setup/flags.js';
import { configRootOf } from '../setup/setup.js';

const meaning = (text: string | undefined) => parseBoolean(text) ?? parseDuration(text ?? '') ?? text;

export const flagOverridesConfig = {
  name: 'flag-overrides-config',
  summary: 'A --leader-elect flag overrides the config file',
  about:
    'Unlike the connection flags, an explicit `--leader-elect*` flag wins over the file, and most distributions pass one. Where a distribution turns the election off because there is one server, this is only a note.',
  check: eachSetup(function* (setup) {
    for (const [key, name] of Object.entries(ELECTION_FLAGS)) {
      const [flag, at] = [setup.flags.get(name), configRootOf(setup)?.get('leaderElection', key)];
      if (!flag || flag.unresolved || !at?.scalar || meaning(at.scalar) === meaning(flag.value)) continue;
      const single = flag.byDistribution && flag.value === 'false';
      yield {
        code: 'overridden',
        args: { flag: name, path: `leaderElection.${key}` },
        values: [at.text, flag.value],
        severity: single ? 'info' : 'warning',
        at,
        message: `leaderElection.${key} is ${at.scalar} here, but ${flag.byDistribution ? `${setup.launch.title} passes` : 'the command line has'} --${name}=${flag.value ?? ''}, which wins.`,
        remedy: single ? 'Nothing to do while there is one server.' : 'Make the two agree.',
        chain: [{ at: flag.at, text: `--${name}=${flag.value ?? ''}` }],
      };
    }
  }),
} satisfies Rule;
