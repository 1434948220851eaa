import type { Plan } from '../plan.js';

export const programOf = ({ options, contents }: Plan): string =>
  options.binary.build === 'scheduler-plugins' ? (contents?.binary ?? '/bin/kube-scheduler') : 'kube-scheduler';

/** The parts of a scheduler's container that every pod shares. `host` is for a scheduler that binds to loopback. */
export function schedulerContainer(
  plan: Plan,
  flags: Readonly<Record<string, string>>,
  port: number,
  host?: string,
): object {
  const { healthPaths } = plan.release.data;
  const probe = (path: string) => ({
    httpGet: { host, path: healthPaths.includes(path) ? path : '/healthz', port, scheme: 'HTTPS' },
    timeoutSeconds: 15,
  });
  return {
    name: 'kube-scheduler',
    image: plan.image,
    // Kubernetes would expand a $(NAME) in a path.
    command: [
      programOf(plan),
      ...Object.entries(flags).map(([name, value]) => `--${name}=${value.replaceAll('$', '$$$$')}`),
    ],
    resources: { requests: { cpu: '100m' } },
    startupProbe: { ...probe('/livez'), failureThreshold: 24 },
    livenessProbe: { ...probe('/livez'), failureThreshold: 8 },
    readinessProbe: probe('/readyz'),
  };
}

/** Gives a second scheduler a profile name and a lease that are not those of the cluster's own. */
export function ownNameAndLease(plan: Plan, name: string, namespace: string): void {
  const profiles = plan.config.get('profiles').items;
  const taken = profiles.some((profile) => profile.get('schedulerName').text === name);
  for (const profile of profiles.length ? profiles : [plan.config.get('profiles', 0)]) {
    const at = profile.get('schedulerName');
    if ((at.text ?? 'default-scheduler') !== 'default-scheduler' || (!at.exists && profiles.length > 1)) continue;
    plan.require(at.path, taken ? `${name}-default` : name, "default-scheduler is the cluster's own");
  }
  ownLease(plan, name, namespace);
}

export function ownLease(plan: Plan, name: string, namespace: string): void {
  if (plan.electionOff) return;
  const lease = plan.config.get('leaderElection', 'resourceName');
  if ((lease.nonEmpty ?? 'kube-scheduler') === 'kube-scheduler') {
    plan.require(
      lease.path,
      name === 'kube-scheduler' ? 'second-kube-scheduler' : name,
      "the lease kube-scheduler is held by the cluster's own",
    );
  }
  plan.suggest(['leaderElection', 'resourceNamespace'], namespace);
}
