import { symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Edit } from '../documents/edit.js';
import { formatPath, type Field } from '../documents/field.js';
import { listed } from '../documents/suggest.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming } from '../statement.js';

interface Mismatch {
  readonly at: Field;
  readonly fault: string;
  readonly remedy: string;
  readonly edit?: Edit;
}

function mismatchesOf(
  action: Field,
  container: Field,
  port: number,
  { flags, release, launch }: SchedulerSetup,
): Mismatch[] {
  const wrong = (key: string, fault: string, value?: string | number): Mismatch => ({
    at: action.get(key),
    fault,
    remedy: value === undefined ? 'remove the probe, or have the scheduler serve it' : `set ${key} to ${value}`,
    edit: value === undefined ? undefined : { op: 'set', at: action.get(key), value },
  });
  const written = action.get('port');
  const asked =
    written.number ?? container.get('ports').named(written.text)?.get('containerPort').number ?? Number(written.text);
  const sidecars = container.parent?.items.filter(({ value }) => value !== container.value) ?? [];
  if (
    asked !== port &&
    sidecars.some((sidecar) =>
      JSON.stringify([sidecar.get('ports').value, sidecar.get('args').texts]).includes(String(asked)),
    )
  )
    return [];
  if (port === 0) return [wrong('port', 'finds nothing, since --secure-port=0 turns the server off')];
  const found =
    asked === port
      ? []
      : [wrong('port', `asks port ${written.scalar ?? ''}, but the scheduler listens on ${port}`, port)];
  if (action.key === 'httpGet') {
    if (action.get('scheme').text !== 'HTTPS')
      found.push(wrong('scheme', 'speaks HTTP to a port that serves only HTTPS', 'HTTPS'));
    const path = `/${/^\/?([^/?]*)/.exec(action.get('path').text ?? '')?.[1] ?? ''}`;
    const allowed =
      flags.get('authorization-always-allow-paths') ?? !(flags.get('authorization-kubeconfig') ?? launch.account);
    const served = release.data.healthPaths.includes(path) || (path === '/metrics' && allowed);
    if (!served)
      found.push(
        wrong(
          'path',
          `asks for ${path}, which kube-scheduler ${release.name} does not serve to the kubelet`,
          '/healthz',
        ),
      );
  }
  const bound = flags.text('bind-address') ?? '';
  if (/^(127\.|::1$)/.test(bound) && !action.get('host').nonEmpty) {
    const fault = `asks the pod's address, but the scheduler binds only to ${bound}`;
    found.push(
      launch.pod?.workload.spec.get('hostNetwork').value === true
        ? wrong('host', fault, bound)
        : { ...wrong('host', fault), remedy: 'pass --bind-address=0.0.0.0' },
    );
  }
  return found;
}

function judgeProbes(setup: SchedulerSetup, container: Field, port: number): Fault[] {
  const probes = ['startupProbe', 'livenessProbe', 'readinessProbe'].flatMap((name) => {
    const action = ['httpGet', 'tcpSocket'].map((key) => container.get(name, key)).find(({ exists }) => exists);
    const mismatches = action ? mismatchesOf(action, container, port, setup) : [];
    return mismatches.length ? { name, mismatches } : [];
  });
  const all = probes.flatMap(({ mismatches }) => mismatches);
  const kills = probes.some(({ name }) => name !== 'readinessProbe');
  const worded = (key: 'fault' | 'remedy') => listed([...new Set(all.map((each) => each[key]))]);
  const remedy = `In the probe, ${worded('remedy')}.`;
  const edits = all.flatMap(({ edit }) => edit ?? []);
  const message = `The probe (${probes.map(({ name }) => name).join(', ')}) ${worded('fault')}, so ${kills ? 'the kubelet keeps restarting the scheduler' : 'the pod never becomes ready'}.`;
  return all[0]
    ? [
        {
          code: 'wrong-probe',
          args: { fields: all.map(({ at }) => formatPath(at.path.slice(-3))) },
          severity: kills ? 'error' : 'warning',
          assumes: assuming(setup.launch, 'program'),
          values: all.map(({ at }) => at.text),
          predicts: symptom('probe'),
          at: all[0].at,
          message,
          remedy,
          fix: edits.length === all.length ? fixOf(remedy, edits) : undefined,
        },
      ]
    : [];
}

export const probeMismatch = {
  name: 'probe-mismatch',
  summary: 'A probe asks a port, scheme or path that the scheduler does not serve',
  about:
    'Since 1.23 the scheduler serves only HTTPS, on 10259; port 10251 is gone. `/livez` and `/readyz` came in 1.31. A distribution that writes the probes does not move them with `--secure-port`.',
  check: eachSetup((setup) => {
    const { launch, port, flags, release } = setup;
    if (port === undefined) return [];
    // An older scheduler serves plain HTTP on a second port too.
    if (launch.probedPort === undefined || launch.probedPort === port)
      return launch.pod && release.minor >= 23 ? judgeProbes(setup, launch.pod.container, port) : [];
    const message = `The scheduler listens on ${port}, but ${launch.title} keeps probing ${launch.probedPort}, so the kubelet keeps restarting it.`;
    return [
      {
        code: 'fixed-probe',
        args: { port },
        predicts: symptom('probe'),
        severity: 'error',
        at: flags.get('secure-port')?.at,
        message,
        remedy: `Remove secure-port. ${launch.generation?.pod ? 'Or move the probes too, with a patch.' : `${launch.title} has no setting for the port of the probes.`}`,
      },
    ];
  }),
  signals: {
    probe: ({ subject }) => ({
      message: `The kubelet's probe of the scheduler fails: ${subject}. ${subject.includes(':10251') ? 'Port 10251 is gone since 1.23.' : 'Either the probe is wrong, or the scheduler has exited; its own log tells which.'}`,
      remedy: 'Probe /healthz with scheme HTTPS on the --secure-port, which is 10259 by default.',
    }),
  },
} satisfies Rule;
