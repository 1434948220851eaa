import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { describeObject } from '../documents/objects.js';

export const replicasWithoutElection = {
  name: 'replicas-without-election',
  summary: 'Several replicas schedule at once',
  about:
    'Without an election every replica binds pods from its own view of the nodes, so they race for the same pods and overfill nodes.',
  check: eachSetup(function* ({ launch, config, electionKnown }) {
    const object = launch.pod?.workload.object;
    if (!object || !electionKnown || config.leaderElection.leaderElect) return;
    const replicas = object.field.get('spec', 'replicas');
    if ((replicas.number ?? 1) < 2 && object.kind !== 'DaemonSet') return;
    yield {
      code: 'no-election',
      args: { workload: describeObject(object) },
      severity: 'warning',
      at: replicas.exists ? replicas : object.field.get('kind'),
      message: `${replicas.exists ? `All ${replicas.scalar ?? ''} replicas` : 'The pods on all nodes'} schedule at once, since leader election is off: they race for the same pods and overfill nodes.`,
      remedy: 'Set leaderElection.leaderElect: true with a resourceName of its own, or run one replica.',
    };
  }),
} satisfies Rule;
