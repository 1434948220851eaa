import { anyOf, denialsOf, symptom } from '../diagnosis/failure.js';
import { eachSetup, fromProblem, type Fault, type Rule } from '../diagnosis/rule.js';
import { keyOfPlace } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { listed } from '../documents/suggest.js';
import { ANONYMOUS } from '../rbac/request.js';
import type { Connection } from '../setup/connection.js';
import { isCertainlyAbsent } from '../setup/files.js';
import { delegatedConnections } from '../setup/read-at-start.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming, type Gap } from '../statement.js';
import { fileNotFound } from './file-not-found.js';
import { missingPermission } from './missing-permission.js';

function faultsOf(connection: Connection, setup: SchedulerSetup): Fault[] {
  const { path = '', credentials } = connection.kubeconfig ?? {};
  const problems = (credentials?.problems ?? []).filter(({ since = 0 }) => setup.release.minor >= since);
  return problems.map(({ exits = false, ...problem }) => {
    const fault = fromProblem(problem);
    const sparesScheduling = connection !== setup.connection && !exits;
    const scope = sparesScheduling ? ' Only the checks of those who call the scheduler, as for metrics, use it.' : '';
    return {
      ...fault,
      args: { path, exits },
      severity: sparesScheduling ? 'warning' : fault.severity,
      message: `The kubeconfig ${path} ${fault.message}${exits ? ', so the scheduler exits at start' : ''}.${scope}`,
      // Nothing shows that this file is the one that a config by itself will meet.
      assumes: [...(fault.assumes ?? []), ...assuming(setup.launch, 'launcher')],
      chain:
        connection === setup.connection
          ? connection.chain
          : [{ at: connection.kubeconfig?.at, text: `it names ${path}` }],
      predicts: anyOf(
        fault.predicts,
        exits && symptom('exited'),
        connection.source === 'anonymous' && denialsOf(ANONYMOUS),
      ),
    };
  });
}

function missingCertificate(connection: Connection, { launch }: SchedulerSetup): Fault[] {
  const { path = '', credentials } = connection.kubeconfig ?? {};
  return [...(credentials?.files ?? [])].flatMap(([file, at]) => {
    const lookup = at.key === 'client-certificate' ? launch.files(file, 'certificate') : undefined;
    if (!isCertainlyAbsent(lookup)) return [];
    return {
      code: 'no-certificate',
      args: { path, exits: true },
      severity: 'error',
      at,
      values: [at.text],
      assumes: assuming(launch, 'launcher'),
      message: `The kubeconfig ${path} names the certificate ${file}, but ${lookup.why}, so the scheduler exits at start.`,
      remedy: `${lookup.remedy} Or embed it as client-certificate-data.`,
      chain: connection.chain,
      predicts: anyOf(symptom('exited'), symptom('file-missing', file)),
    };
  });
}

function gapsOf({ kubeconfig }: Connection): Gap[] {
  const { path = '', credentials } = kubeconfig ?? {};
  if (!credentials?.leftOut?.length) return [];
  const keys = credentials.leftOut.flatMap(({ key }) => (key === undefined ? [] : String(key)));
  const what = `${keys.length ? `${listed(keys)} of ` : ''}the kubeconfig ${path}`;
  return [{ code: 'redacted', what, why: 'this copy has a placeholder there, or was redacted' }];
}

export const kubeconfigInvalid = {
  name: 'kubeconfig-invalid',
  summary: 'The kubeconfig is incomplete, or its credentials are refused',
  about:
    'Its current context must lead to a server and a user, and a client certificate must be in date; 30 days before it expires there is a warning. The scheduler exits on a value of the wrong type, a repeated name, settings that exclude each other, a malformed URL, certificate or key, any auth provider, and an incomplete exec plugin. The same goes for `--authentication-kubeconfig` and `--authorization-kubeconfig`. A value that was taken out of the copy is listed as not checked, and one that may have been is a warning. `Unauthorized` in a log is about who the client is, so no RBAC change helps.',
  supersedes: [missingPermission, fileNotFound],
  check: eachSetup((setup) => {
    // One file most often serves all three clients.
    const connections = [setup.connection, ...delegatedConnections(setup)];
    const faults = connections.flatMap((connection) => [
      ...faultsOf(connection, setup),
      ...missingCertificate(connection, setup),
    ]);
    return [
      ...distinct(faults, ({ code, at }) => `${code} ${keyOfPlace(at)}`),
      ...distinct(connections.flatMap(gapsOf), ({ what }) => what),
    ];
  }),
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
