import { ignoresKubeconfigFlag, ownBindings } from '../diagnosis/access.js';
import { eachSetup, errorIf, fixOf, type Rule } from '../diagnosis/rule.js';
import { configRootOf } from '../setup/setup.js';

export const kubeconfigFlagIgnored: Rule = {
  name: 'kubeconfig-flag-ignored',
  summary: '--config silently disables --kubeconfig',
  about:
    "With `--config`, only `clientConnection.kubeconfig` counts. Without that field the scheduler uses its pod's token if it has one, and otherwise exits. In a hosted control plane that token belongs to the management cluster. It is a warning only where the pod's own account has been given rights.",
  accountsFor: ['no-configuration'],
  check: eachSetup(function* (setup, { policy }) {
    const at = configRootOf(setup)?.get('clientConnection', 'kubeconfig');
    if (!at || !ignoresKubeconfigFlag(setup)) return;
    const { identity, cluster, source, chain } = setup.connection;
    const path = setup.expectedKubeconfig ?? setup.flags.text('kubeconfig') ?? '';
    const user = identity?.user ?? '';
    const works = source === 'in-cluster' && cluster === 'own' && ownBindings(policy, user).length > 0;
    const outcome = !identity
      ? 'This scheduler will exit with "no configuration has been provided"'
      : `This scheduler will talk to ${cluster === 'management' ? 'the management cluster' : 'the cluster that it runs in'} as ${user}`;
    const summary = `Set clientConnection.kubeconfig: ${path}`;
    yield {
      severity: errorIf(!works),
      at,
      label: 'no kubeconfig here',
      message: `${outcome}: --config makes it ignore --kubeconfig, and the file names none.`,
      remedy: `${summary}${works ? ', or remove the flag if the account is meant.' : identity ? '. Do not grant that account more rights.' : ''}`,
      chain,
      fix: works || !path.startsWith('/') ? undefined : fixOf(summary, [{ op: 'set', at, value: path }]),
      explains: (denial) => !works && denial.user === user,
    };
  }),
};
