import { eachSetup, fromProblem, type Rule } from '../diagnosis/rule.js';
import { ANONYMOUS } from '../rbac/request.js';

export const kubeconfigInvalid: Rule = {
  name: 'kubeconfig-invalid',
  summary: 'The kubeconfig is incomplete, or its credentials are refused',
  about:
    'Its current context must lead to a server and a user, and a client certificate must be in date; 30 days before it expires there is a warning. `Unauthorized` in a log is about who the client is, so no RBAC change helps.',
  accountsFor: ['no-configuration'],
  check: eachSetup(({ connection, launch }) =>
    (connection.kubeconfig?.credentials?.problems ?? []).map((problem) => ({
      ...fromProblem(problem),
      // Nothing shows that this file is the one that a config by itself will meet.
      severity:
        launch.bare && connection.kubeconfig?.lookup?.state === 'found' && connection.kubeconfig.lookup.bySuffix
          ? 'warning'
          : problem.severity,
      chain: connection.chain,
      explains: ({ user }) => user === ANONYMOUS,
    })),
  ),
  signals: {
    unauthorized: () => ({
      severity: 'error',
      message:
        'The API server answers Unauthorized: it does not accept the credentials, so no RBAC change will help. Likely a client certificate has expired, a token is stale, the kubeconfig has no user, or it is of another cluster.',
      remedy:
        "Check the kubeconfig's user and its dates (with kubeadm: kubeadm certs check-expiration), renew it, and restart.",
    }),
  },
};
