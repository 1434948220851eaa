import { symptom } from '../diagnosis/failure.js';
import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { togetherAssumed } from '../diagnosis/scope.js';
import { DEFAULT_PORT, DEFAULT_SCHEDULER, profileNames, type SchedulerSetup } from '../setup/setup.js';
import { assuming } from '../statement.js';

const addressOf = ({ flags }: SchedulerSetup) => flags.text('bind-address')?.replace(/^(0\.0\.0\.0|::)$/, '') ?? '';
const REMEDY = 'Pass another --secure-port, such as 10260, and move its probes with it.';

function collides(a: SchedulerSetup, b: SchedulerSetup): boolean {
  const shared = [a, b].every(({ flags }) => flags.boolean('permit-port-sharing'));
  return a.port === b.port && !shared && (!addressOf(a) || !addressOf(b) || addressOf(a) === addressOf(b));
}

export const portClash = {
  name: 'port-clash',
  summary: "A second scheduler on the host network takes the first one's port",
  about:
    "Every kube-scheduler listens on 10259 unless told otherwise, and the one that starts second exits. Where the cluster's own scheduler is not in the input, or the pod may land on another node, this is a warning.",
  check: eachSetup(function* (setup, scope) {
    const { setups } = scope;
    const { launch, port, flags } = setup;
    if (
      !port ||
      launch.primary ||
      !(launch.onControlPlaneHost || launch.pod?.workload.spec.get('hostNetwork').value === true)
    )
      return;
    const hosts = setups.filter((other) => other.launch.onControlPlaneHost && other.launch.name !== launch.name);
    const rival = hosts.find(
      (other) => (other.launch.primary || setups.indexOf(other) < setups.indexOf(setup)) && collides(setup, other),
    );
    const meetsOwn =
      port === DEFAULT_PORT &&
      !hosts.some((other) => other.launch.primary) &&
      setup.configKnown &&
      !profileNames(setup).includes(DEFAULT_SCHEDULER);
    if (!rival && !meetsOwn) return;
    yield {
      code: 'same-port',
      args: { port, rival: rival?.launch.name },
      severity: rival && launch.onControlPlaneHost ? 'error' : 'warning',
      assumes: rival && [...togetherAssumed(scope, launch.at, rival.launch.at), ...assuming(launch, 'program')],
      values: [addressOf(setup)],
      predicts: symptom('port-taken', `:${port}`),
      at: flags.get('secure-port')?.at ?? launch.pod?.workload.spec.get('hostNetwork') ?? launch.at,
      message: `On a control plane node this scheduler and ${rival?.launch.name ?? "the cluster's own"} both listen on the host's port ${port}, so the one that starts second exits with "address already in use".`,
      remedy: REMEDY,
      chain: rival && [{ at: rival.launch.at, text: `also listens on ${port}` }],
    };
  }),
  signals: {
    'port-taken': ({ subject }) => ({
      message: `Another process already listens on ${subject}, so the program exited.${subject.endsWith(`:${DEFAULT_PORT}`) ? " That is the port of the cluster's own scheduler." : ''}`,
      remedy: REMEDY,
    }),
  },
} satisfies Rule;
