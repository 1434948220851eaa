import { anyOf, symptom, type Prediction } from '../diagnosis/failure.js';
import { areSiblings, ownBindings } from '../diagnosis/rights.js';
import { eachSetup, fixOf, type Rule } from '../diagnosis/rule.js';
import { isSchedulerRequest } from '../diagnosis/scheduler-requests.js';
import type { Scope } from '../diagnosis/scope.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { configRootOf, type SchedulerSetup } from '../setup/setup.js';
import { forgottenServiceAccount } from './forgotten-service-account.js';
import { kubeconfigMissing } from './kubeconfig-missing.js';
import { missingPermission } from './missing-permission.js';

/** A scheduler that was given a kubeconfig by flag, which `--config` has disabled. */
function ignoresKubeconfigFlag({ flags, connection, configSource, configKnown }: SchedulerSetup): boolean {
  return (
    configKnown &&
    configSource !== undefined &&
    connection.source !== 'unknown' &&
    !connection.kubeconfig &&
    Boolean(flags.get('kubeconfig')?.value)
  );
}

/** Denials of the pod's account, also in a namespace that the input does not have: one template makes many tenants. */
function deniedAsPod(user: string, { setups, runAs, release }: Scope): Prediction {
  const isStranger = (other: string) =>
    !runAs(other).length && !setups.some(({ launch }) => launch.account?.user === other);
  return (failure) =>
    failure.kind === 'denial' &&
    (failure.user === user ||
      (areSiblings(user, failure.user) && isStranger(failure.user) && isSchedulerRequest(failure.request, release)));
}

export const kubeconfigFlagIgnored = {
  name: 'kubeconfig-flag-ignored',
  summary: '--config silently disables --kubeconfig',
  about:
    "With `--config`, only `clientConnection.kubeconfig` counts. Without that field the scheduler uses its pod's token if it has one, and otherwise exits. In a hosted control plane that token belongs to the management cluster. This is an error, unless the pod's own account has been given rights, which makes it a warning.",
  supersedes: [kubeconfigMissing, forgottenServiceAccount, missingPermission],
  check: eachSetup(function* (setup, scope) {
    const at = configRootOf(setup)?.get('clientConnection', 'kubeconfig');
    if (!at || !ignoresKubeconfigFlag(setup)) return;
    const { identity, cluster, source, chain } = setup.connection;
    const path = setup.expectedKubeconfig ?? setup.flags.text('kubeconfig') ?? '';
    const user = identity?.user ?? '';
    const works = source === 'in-cluster' && cluster === 'own' && ownBindings(scope.policy, user).length > 0;
    const outcome = !identity
      ? 'This scheduler will exit with "no configuration has been provided"'
      : `This scheduler will talk to ${cluster === 'management' ? 'the management cluster' : 'the cluster that it runs in'} as ${user}`;
    const summary = `Set clientConnection.kubeconfig: ${path}`;
    yield {
      code: !identity ? 'exits' : cluster === 'management' ? 'management-cluster' : 'pod-account',
      args: { user: identity?.user },
      severity: works ? 'warning' : 'error',
      at,
      label: 'no kubeconfig here',
      message: `${outcome}: --config makes it ignore --kubeconfig, and the file names none.`,
      remedy: `${summary}${works ? ', or remove the flag if the account is meant.' : identity ? '. Do not grant that account more rights.' : ''}`,
      chain,
      fix:
        works || !path.startsWith('/') || hasPlaceholder(path)
          ? undefined
          : fixOf(summary, [{ op: 'set', at, value: path }]),
      predicts: identity
        ? anyOf(!works && deniedAsPod(user, scope), ({ kind }) => kind === 'wrong-cluster' && cluster === 'management')
        : symptom('no-configuration'),
    };
  }),
} satisfies Rule;
