import { anyOf, denialsOf, symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Rule } from '../diagnosis/rule.js';
import { togetherAssumed } from '../diagnosis/scope.js';
import { isDnsSubdomain } from '../documents/names.js';
import { rewriteArgument } from '../setup/argv.js';
import { configRootOf, DEFAULT_SCHEDULER, profileNames, type SchedulerSetup } from '../setup/setup.js';
import { assuming } from '../statement.js';
import { missingPermission } from './missing-permission.js';

const leaseOf = ({ config: { leaderElection } }: SchedulerSetup) =>
  `${leaderElection.resourceNamespace}/${leaderElection.resourceName}`;
const elects = (setup: SchedulerSetup) =>
  setup.electionKnown && setup.config.leaderElection.leaderElect && !setup.launch.bare;

const DEFAULT_LEASE = 'kube-system/kube-scheduler';

export const sharedLease = {
  name: 'shared-lease',
  summary: 'A second scheduler competes for the lease of another',
  about:
    "Leader election is on by default, on the lease `kube-system/kube-scheduler`. A second scheduler that keeps this waits for ever behind the cluster's own; if it ever wins, the cluster's own stops. Neither logs an error.",
  supersedes: [missingPermission],
  check: eachSetup(function* (setup, scope) {
    const { setups } = scope;
    if (!elects(setup) || setup.launch.primary) return;
    const names = profileNames(setup);
    const rival = setups
      .slice(0, setups.indexOf(setup))
      .find(
        (other) =>
          elects(other) &&
          leaseOf(other) === leaseOf(setup) &&
          other.connection.cluster === 'own' &&
          !profileNames(other).some((name) => names.includes(name)),
      );
    const standsIn =
      names.includes(DEFAULT_SCHEDULER) && setup.connection.source === 'in-cluster' && leaseOf(setup) === DEFAULT_LEASE;
    const takesDefault = !names.includes(DEFAULT_SCHEDULER) && leaseOf(setup) === DEFAULT_LEASE;
    if (!takesDefault && !rival && !standsIn) return;
    const flag = setup.flags.get('leader-elect-resource-name');
    const field = configRootOf(setup)?.get('leaderElection', 'resourceName');
    const name = [...names, setup.launch.pod?.workload.object.name ?? ''].find(
      (each) => isDnsSubdomain(each) && ![DEFAULT_SCHEDULER, setup.config.leaderElection.resourceName].includes(each),
    );
    const word = flag?.words.at(-1);
    const edits = word
      ? rewriteArgument(word, flag?.value ?? '', name ?? '')
      : field && [{ op: 'set', at: field, value: name } as const];
    const summary = `Set ${flag || !field ? '--leader-elect-resource-name=' : 'leaderElection.resourceName: '}${name ?? '<a name of its own>'}`;
    yield {
      code: standsIn ? 'standby' : 'same-lease',
      args: { lease: leaseOf(setup), rival: rival?.launch.name },
      severity: !standsIn && setup.connection.cluster === 'own' ? 'error' : 'warning',
      // A program by another name may have another lease by default.
      assumes: [
        ...(rival && !takesDefault ? togetherAssumed(scope, setup.launch.at, rival.launch.at) : []),
        ...((flag ?? field?.nonEmpty) ? [] : assuming(setup.launch, 'program')),
      ],
      values: [...names, configRootOf(setup)?.get('profiles').text],
      // A right to another's lease is no way to a lease of one's own.
      predicts: anyOf(
        symptom('lease-held'),
        !standsIn && denialsOf(setup.connection.identity?.user ?? '', ({ resource }) => resource === 'leases'),
      ),
      at: flag?.at ?? field ?? setup.launch.at,
      message: `This scheduler competes for the lease ${leaseOf(setup)} with ${rival?.launch.name ?? "the cluster's own scheduler"}. Only the holder schedules, so ${standsIn ? 'it is no more than a standby for that one' : `pods for ${names.join(', ')} stay pending`}.`,
      remedy: `${summary}, and allow it get, create and update on that lease. Or turn the election off for a single replica.`,
      fix: name && !standsIn ? fixOf(summary, edits) : undefined,
    };
  }),
  signals: {
    'lease-held': ({ subject }, { facts: { lease } }) => ({
      severity: 'warning',
      message: `It waits for the lease${lease ? ` ${lease.name}` : ''}${subject ? `, which is held by ${subject}` : ', and the log does not show it getting it'}. That is normal for a standby replica.${lease?.name === DEFAULT_LEASE ? " But this is the lease of the cluster's own scheduler, so a second scheduler would wait for ever." : ''}`,
      remedy:
        'If it is not a replica of the holder, give it a lease of its own; for a scheduler, with leaderElection.resourceName.',
    }),
  },
} satisfies Rule;
