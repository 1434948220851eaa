import { eachSetup, fromProblem, type Rule } from '../diagnosis/rule.js';

export const launcherSetting = {
  name: 'launcher-setting',
  summary: "The distribution refuses, overwrites or drops one of the scheduler's settings",
  about:
    'Each distribution takes flags in its own form, and sets some flags itself. This rule finds, for example, a map where a list is needed, a drop-in that replaces an earlier list, and a flag that is silently overwritten.',
  traits: { ofLauncher: true },
  check: eachSetup(({ launch, release }) =>
    (launch.problems ?? []).filter(({ since = 0 }) => release.minor >= since).map(fromProblem),
  ),
} satisfies Rule;
