import type { Cause } from '../diagnosis/causes.js';
import { describeDenials } from '../diagnosis/grants.js';
import type { Fault, Rule } from '../diagnosis/rule.js';

const denied = (cause: Cause, explanation: string, remedy: string): Fault => ({
  severity: 'error',
  message: `${cause.identity.user} is denied: ${describeDenials(cause)}. ${explanation}`,
  remedy: `${remedy} Grant this identity nothing.`,
});

export const wrongIdentity: Rule = {
  name: 'wrong-identity',
  summary: 'A log shows requests from an identity that should not make them',
  about:
    "A scheduler that runs as a `default` account, a client that is anonymous, or a program that borrows a node's credentials has the wrong credentials. More rights would hide that, or open the cluster, so no grant is offered.",
  causes: {
    anonymous: (cause) =>
      denied(
        cause,
        'These requests carry no credentials at all. Likely the kubeconfig has no user for its context, or --master is given without one.',
        "Fix the client's kubeconfig.",
      ),
    'default-scheduler': (cause) =>
      denied(
        cause,
        `A scheduler runs as a default account${cause.log.facts.inCluster ? ", with its pod's token and no kubeconfig" : ''}. Likely --config has made it ignore --kubeconfig, which in a hosted control plane sends it to the management cluster; or its pod has no serviceAccountName.`,
        'Set clientConnection.kubeconfig in its config file (under Kamaji and kubeadm: /etc/kubernetes/scheduler.conf). For a second scheduler, set serviceAccountName.',
      ),
    node: (cause) =>
      denied(
        cause,
        "That is a kubelet's identity, which the Node authorizer limits to its own node and the objects of its pods.",
        "If a program other than the kubelet uses it, give that its own account. For the kubelet, check that the node's name matches its certificate; a denial for a pod that has just gone is harmless.",
      ),
  },
};
