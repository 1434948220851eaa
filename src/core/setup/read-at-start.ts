import type { Place } from '../documents/locate.js';
import type { Connection } from './connection.js';
import { configRootOf, type SchedulerSetup } from './setup.js';

const DELEGATED_KUBECONFIGS = ['authentication-kubeconfig', 'authorization-kubeconfig'];

/** These are read only when the scheduler's own server is set up. */
const SERVING_FILES = [
  ...DELEGATED_KUBECONFIGS,
  'tls-cert-file',
  'tls-private-key-file',
  'client-ca-file',
  'requestheader-client-ca-file',
];

/** The connections by which a scheduler's own server checks its callers, where a flag names their kubeconfig. */
export function delegatedConnections({ flags, port, connectionBy }: SchedulerSetup): Connection[] {
  return (port === 0 ? [] : DELEGATED_KUBECONFIGS).flatMap((name) => {
    const flag = flags.get(name);
    return flag?.value && !flag.unresolved ? connectionBy({ text: flag.value, at: flag.at }) : [];
  });
}

/** The files beside its config that a scheduler opens when it starts, with the places that name them. */
export function filesReadAtStart(setup: SchedulerSetup): Map<string, Place> {
  const { kubeconfig } = setup.connection;
  const serves = setup.port !== 0;
  const names = [
    ...(serves ? SERVING_FILES : []),
    ...(setup.release.minor >= 36 ? ['allow-metric-labels-manifest'] : []),
  ];
  const flags = [
    ...names.flatMap((name) => setup.flags.get(name) ?? []),
    ...setup.flags.all
      .filter(({ name }) => serves && name === 'tls-sni-cert-key')
      .flatMap((flag) =>
        (/^([^:,]*),([^:,]*)(?::|$)/.exec(flag.value ?? '') ?? []).slice(1).map((value) => ({ ...flag, value })),
      ),
  ].filter(({ byDistribution, unresolved }) => !byDistribution && !unresolved);
  const extenders = (configRootOf(setup)?.get('extenders').items ?? []).flatMap((extender) =>
    ['certFile', 'keyFile', 'caFile'].map((key) => extender.get('tlsConfig', key)),
  );
  const files = new Map<string, Place>([
    ...[...delegatedConnections(setup), setup.connection].flatMap((each) => [
      ...(each.kubeconfig?.credentials?.files ?? []),
    ]),
    ...flags.map(({ value = '', at }) => [value, at] as const),
    ...extenders.map((at) => [at.text ?? '', at] as const),
  ]);
  if (kubeconfig) files.set(kubeconfig.path, kubeconfig.at);
  files.delete('');
  return files;
}
