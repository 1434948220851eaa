import { anyOf, denialsOf } from '../diagnosis/failure.js';
import { eachSetup, fromProblem, type Rule } from '../diagnosis/rule.js';
import { ANONYMOUS } from '../rbac/request.js';
import { assuming } from '../statement.js';
import { missingPermission } from './missing-permission.js';

export const kubeconfigInvalid = {
  name: 'kubeconfig-invalid',
  summary: 'The kubeconfig is incomplete, or its credentials are refused',
  about:
    'Its current context must lead to a server and a user, and a client certificate must be in date; 30 days before it expires there is a warning. `Unauthorized` in a log is about who the client is, so no RBAC change helps.',
  supersedes: [missingPermission],
  check: eachSetup(({ connection, launch }) =>
    (connection.kubeconfig?.credentials?.problems ?? []).map(fromProblem).map((fault) => ({
      ...fault,
      // Nothing shows that this file is the one that a config by itself will meet.
      assumes: assuming(launch, 'launcher'),
      chain: connection.chain,
      predicts: anyOf(fault.predicts, connection.source === 'anonymous' && denialsOf(ANONYMOUS)),
    })),
  ),
  signals: {
    unauthorized(_, { setups }) {
      const hasSoundCertificate =
        setups.length > 0 && setups.every(({ connection }) => connection.source === 'client-certificate');
      const likely = hasSoundCertificate
        ? 'The client certificate in the input is in date, so likely it is of another cluster, or the scheduler still has an older one.'
        : 'Likely a client certificate has expired, a token is stale, the kubeconfig has no user, or it is of another cluster.';
      return {
        message: `The API server answers Unauthorized: it does not accept the credentials, so no RBAC change will help. ${likely}`,
        remedy:
          "Check the kubeconfig's user and its dates (with kubeadm: kubeadm certs check-expiration), renew it, and restart.",
      };
    },
  },
} satisfies Rule;
