import { symptom } from '../diagnosis/failure.js';
import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import type { Launch } from '../setup/launch.js';
import { configRootOf, type SchedulerSetup } from '../setup/setup.js';
import type { Assumption } from '../statement.js';

const CLUSTER_NAME = /^(?:\w+:\/\/)?(?:[^/@]*@)?([\w.-]+\.svc(?:\.[\w.-]*local\.?)?|kubernetes\.default)(?:[:/]|$)/;
const REMEDY = "Use the Service's cluster IP or a node port. A pod can also set dnsPolicy: ClusterFirstWithHostNet.";

const UNPATCHED: Assumption = {
  kind: 'node',
  assumed: "nothing sets the dnsPolicy of the scheduler's pod after it is written",
  settle: 'check the pod as it is on the node, with --host-root',
};

/** A tool writes the pod, and the input shows a patch for it, or a DNS policy that the tool ignores. */
const mayBePatched = ({ pod, gaps = [], at }: Launch): boolean =>
  !pod && (gaps.some(({ code }) => code === 'patches') || (at instanceof Field && at.get('dnsPolicy').exists));

/** The API server, or an extender without which pods are not scheduled. */
const isVital = ({ key, parent, path }: Field): boolean =>
  (key === 'server' && path[0] === 'clusters') || (key === 'urlPrefix' && parent?.get('ignorable').value !== true);

function usesNodeResolver({ launch }: SchedulerSetup): boolean {
  const spec = launch.pod?.workload.spec;
  if (!spec) return launch.onControlPlaneHost;
  return (
    spec.get('hostNetwork').value === true && !/^(ClusterFirstWithHostNet|None)$/.test(spec.get('dnsPolicy').text ?? '')
  );
}

export const clusterDnsFromHost = {
  name: 'cluster-dns-from-host',
  summary: 'A scheduler on the host network uses a cluster DNS name',
  about:
    "A host process, and a `hostNetwork` pod with the default DNS policy, use the node's resolver, which does not know `*.svc`. It is an error for the API server's address and for an extender that is not `ignorable`, and otherwise a warning. Ignore it on nodes that forward those names.",
  check: eachSetup(function* (setup) {
    if (!usesNodeResolver(setup)) return;
    for (const at of [...(configRootOf(setup)?.leaves ?? []), setup.connection.kubeconfig?.credentials?.server]) {
      const name = at?.key === 'serverName' ? undefined : CLUSTER_NAME.exec(at?.text ?? '')?.[1];
      if (!at || !name) continue;
      yield {
        code: 'cluster-name',
        args: { name },
        severity: isVital(at) ? 'error' : 'warning',
        at,
        message: `${name} is a cluster DNS name, but this scheduler is on the host network and uses the node's resolver.`,
        remedy: REMEDY,
        assumes: mayBePatched(setup.launch) ? [UNPATCHED] : [],
        predicts: symptom('cluster-dns', name),
      };
    }
  }),
  signals: {
    'cluster-dns': ({ subject }, { setups }) =>
      setups.length && setups.every((setup) => !setup.launch.bare && !usesNodeResolver(setup))
        ? {
            message: `${subject} does not resolve, although the scheduler uses the cluster's DNS. Either that Service does not exist, or the cluster has another domain.`,
            remedy:
              'Check the name and the namespace of the Service, and write it as NAME.NAMESPACE.svc, without the domain.',
          }
        : {
            message: `${subject} does not resolve. Either the program is on the host network and uses the node's resolver, or that Service does not exist.`,
            remedy: REMEDY,
          },
  },
} satisfies Rule;
