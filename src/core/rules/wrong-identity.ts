import type { Cause } from '../diagnosis/causes.js';
import { deniedError } from '../diagnosis/grants.js';
import type { CauseWording, Rule } from '../diagnosis/rule.js';

const wrongCredentials = (cause: Cause, explanation: string, remedy: string) => ({
  ...deniedError(cause, explanation),
  remedy: `${remedy} Grant this identity nothing.`,
});

function anonymous(cause: Cause): ReturnType<CauseWording> {
  const fact = 'These requests carry no credentials at all.';
  if (cause.log.facts.isTerraform)
    return wrongCredentials(
      cause,
      `${fact} Terraform's Kubernetes provider has none when they come from a resource that is not yet created, or has a change pending.`,
      'Give the provider credentials that do not depend on that resource, such as an exec block, or apply the cluster first.',
    );
  // A scheduler in the input that had either fault would have been reported in place of this.
  const mayHaveMaster =
    (cause.isScheduler || cause.mayBeScheduler) && cause.scope.setups.every(({ connection }) => !connection.identity);
  const likely = mayHaveMaster
    ? 'Either the kubeconfig has no user for its context, or a scheduler is given --master without a kubeconfig.'
    : 'Likely the client has no user in its kubeconfig, or its token is empty.';
  return wrongCredentials(cause, `${fact} ${likely}`, "Correct the client's kubeconfig.");
}

export const wrongIdentity = {
  name: 'wrong-identity',
  summary: 'A log shows requests from an identity that should not make them',
  about:
    "A scheduler that runs as a `default` account, a client that is anonymous, or a program that borrows a node's credentials has the wrong credentials. More rights would hide that, or open the cluster, so no grant is offered.",
  causes: {
    anonymous,
    'default-scheduler': (cause) =>
      wrongCredentials(
        cause,
        `A scheduler runs as a default account${cause.log.facts.inCluster ? ", with its pod's token and no kubeconfig" : ''}. Two causes fit: --config has made it ignore --kubeconfig, which in a hosted control plane sends it to the management cluster; or its pod has no serviceAccountName.`,
        'Set clientConnection.kubeconfig in its config file, to the path that --kubeconfig has. For a second scheduler, set serviceAccountName.',
      ),
    'hosted-scheduler': (cause) =>
      wrongCredentials(
        cause,
        'That is the account of a control plane pod in the management cluster, so the config that this scheduler ran with names no kubeconfig. No config that was read has that fault: the log is older, or from another tenant.',
        "Set clientConnection.kubeconfig in that tenant's scheduler config, and restart its control plane.",
      ),
    node: (cause) =>
      wrongCredentials(
        cause,
        "That is a kubelet's identity, which the Node authorizer limits to its own node and the objects of its pods.",
        "If a program other than the kubelet uses it, give that its own account. For the kubelet, check that the node's name matches its certificate; a denial for a pod that has just gone is harmless.",
      ),
  },
} satisfies Rule;
