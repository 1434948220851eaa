import { eachSetup, fromProblem, type Rule } from '../diagnosis/rule.js';

export const launcherSetting: Rule = {
  name: 'launcher-setting',
  summary: "The distribution refuses, overwrites or drops one of the scheduler's settings",
  about:
    'Each distribution has its own form for flags and its own that it forces: a map where a list is needed, a drop-in that replaces an earlier list, a flag that is silently overwritten.',
  check: eachSetup(({ launch }) => (launch.problems ?? []).map(fromProblem)),
};
