import { ignoresKubeconfigFlag } from '../diagnosis/access.js';
import { eachSetup, errorIf, fixOf, type Rule } from '../diagnosis/rule.js';
import { ANONYMOUS } from '../rbac/request.js';
import { configRootOf } from '../setup/setup.js';

export const kubeconfigMissing: Rule = {
  name: 'kubeconfig-missing',
  summary: 'The scheduler has neither a kubeconfig nor a token',
  about:
    'A static pod and a host process never get a service account token, and neither does a pod with `automountServiceAccountToken: false`. The `KUBECONFIG` variable is not read.',
  check: eachSetup(function* (setup) {
    const { source, kubeconfig, chain } = setup.connection;
    if (kubeconfig || !['none', 'anonymous'].includes(source) || ignoresKubeconfigFlag(setup)) return;
    const field = configRootOf(setup)?.get('clientConnection', 'kubeconfig');
    const { account, at } = setup.launch;
    const path = setup.expectedKubeconfig;
    const set = `${field ? 'Set clientConnection.kubeconfig: ' : 'Pass --kubeconfig='}${path ?? '<the absolute path of its kubeconfig>'}`;
    const master = source === 'anonymous' ? setup.flags.get('master') : undefined;
    yield {
      severity: errorIf(!master?.value?.startsWith('http:')),
      at: account?.disabledAt ?? field ?? master?.at ?? at,
      message: master
        ? `--master gives a server but no credentials, so this scheduler connects as ${ANONYMOUS}.`
        : 'This scheduler has no kubeconfig and no service account token, so it exits with "no configuration has been provided".',
      remedy: account?.disabledAt ? 'Set automountServiceAccountToken: true on the pod.' : set,
      chain,
      fix: field && path && !account ? fixOf(set, [{ op: 'set', at: field, value: path }]) : undefined,
      explains: ({ user }) => master !== undefined && user === ANONYMOUS,
    };
  }),
  signals: {
    'no-configuration': () => ({
      severity: 'error',
      message:
        'The program found neither a kubeconfig nor a service account token, and exited. For kube-scheduler the likely cause is --config, which makes it ignore --kubeconfig.',
      remedy:
        'Set clientConnection.kubeconfig in the config file, to an absolute path. In a pod that should use its account, turn automountServiceAccountToken on.',
    }),
  },
};
