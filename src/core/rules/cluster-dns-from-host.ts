import { eachSetup, errorIf, type Rule } from '../diagnosis/rule.js';
import type { Field } from '../documents/field.js';
import { configRootOf } from '../setup/setup.js';

const CLUSTER_NAME = /^(?:\w+:\/\/)?(?:[^/@]*@)?([\w.-]+\.svc(?:\.[\w.-]*local\.?)?|kubernetes\.default)(?:[:/]|$)/;
const REMEDY =
  "Use the Service's cluster IP or a node port. A pod that is not static can set dnsPolicy: ClusterFirstWithHostNet.";

/** The API server, or an extender without which pods are not scheduled. */
const isVital = ({ key, parent, path }: Field): boolean =>
  (key === 'server' && path[0] === 'clusters') || (key === 'urlPrefix' && parent?.get('ignorable').value !== true);

export const clusterDnsFromHost: Rule = {
  name: 'cluster-dns-from-host',
  summary: 'A scheduler on the host network uses a cluster DNS name',
  about:
    "A host process, and a `hostNetwork` pod with the default DNS policy, use the node's resolver, which does not know `*.svc`. It is an error for the API server's address and for an extender that is not `ignorable`, and otherwise a warning. Ignore it on nodes that forward those names.",
  check: eachSetup(function* (setup) {
    const spec = setup.launch.pod?.workload.spec;
    const onHost = spec
      ? spec.get('hostNetwork').value === true &&
        !/^(ClusterFirstWithHostNet|None)$/.test(spec.get('dnsPolicy').text ?? '')
      : setup.launch.onControlPlaneHost;
    const root = configRootOf(setup);
    const fields = [...(root?.leaves ?? []), setup.connection.kubeconfig?.credentials?.server];
    for (const at of onHost ? fields : []) {
      const name = at?.key === 'serverName' ? undefined : CLUSTER_NAME.exec(at?.text ?? '')?.[1];
      if (name)
        yield {
          severity: errorIf(at && isVital(at) && !spec?.get('dnsConfig').exists && !spec?.get('hostAliases').exists),
          at,
          message: `${name} is a cluster DNS name, but this scheduler is on the host network and uses the node's resolver.`,
          remedy: REMEDY,
        };
    }
  }),
  signals: {
    'cluster-dns': ({ subject }) => ({
      severity: 'error',
      message: `${subject} does not resolve. Likely the program is on the host network and uses the node's resolver; or else that Service does not exist.`,
      remedy: REMEDY,
    }),
  },
};
