// What a running kube-scheduler asks of an API server, read from the audit log.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '../../src/node/cluster/api-client.js';
import { Field } from '../../src/core/documents/field.js';
import type { ObservedRequest, Purpose, ReleaseData } from '../../src/core/releases/data-format.js';
import type { ControlPlane } from '../../src/sandbox/control-plane.js';
import { addNode, addPod, nodeOfPod } from '../../src/sandbox/fixtures.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { launch } from '../../src/node/processes/process.js';
import { until } from '../../src/node/processes/service.js';
import { HEADER } from './ask-scheduler.js';

/** Allowed everything, so that no request is hidden behind a denial. */
export const OBSERVED_USER = { name: 'observed-scheduler', groups: ['system:masters'] };

const EXTENDED = 'example.com/extended';

type Request = Omit<ObservedRequest, 'purpose'>;
const eventually = <T>(ask: () => Promise<T | undefined | false> | T | undefined | false) =>
  until(AbortSignal.timeout(30_000), ask, 100).catch(() => Promise.reject(new Error(`never saw ${String(ask)}`)));

export class Watcher {
  private readonly kubeconfig: string;

  constructor(
    private readonly binary: string,
    private readonly plane: ControlPlane,
  ) {
    this.kubeconfig = plane.kubeconfigFor(plane.tokenOf(OBSERVED_USER));
  }

  private start(config: object, args: readonly string[]) {
    const path = join(this.plane.directory, 'observed.json');
    writeFileSync(path, JSON.stringify({ ...HEADER, clientConnection: { kubeconfig: this.kubeconfig }, ...config }));
    const [offset, since] = [statSync(this.plane.auditLog).size, new Date().toISOString()];
    const requests = (): Request[] =>
      readFileSync(this.plane.auditLog)
        .subarray(offset)
        .toString()
        .split('\n')
        .slice(0, -1)
        .map((line) => Field.of(JSON.parse(line), 'audit', 'cluster'))
        .filter((event) => event.get('user', 'username').text === OBSERVED_USER.name && event.get('objectRef').exists)
        .filter((event) => (event.get('requestReceivedTimestamp').text ?? '') >= since)
        .map((event) => {
          const [group = '', resource, subresource, namespace, name] = [
            'apiGroup',
            'resource',
            'subresource',
            'namespace',
            'name',
          ].map((key) => event.get('objectRef', key).text);
          return {
            verb: event.get('verb').text ?? '',
            group,
            resource: [resource, subresource].filter(Boolean).join('/'),
            namespace,
            name,
          };
        });
    return { child: launch(this.binary, [`--config=${path}`, ...args]), requests };
  }

  /** The resources listed and watched with these plugins (default: the default ones) and gates. */
  async informers(plugins: readonly string[] | undefined, gates: readonly string[] = []): Promise<string[]> {
    const enabled = [...new Set(['PrioritySort', 'DefaultBinder', ...(plugins ?? [])])].map((name) => ({ name }));
    const profiles = plugins && [{ plugins: { multiPoint: { enabled, disabled: [{ name: '*' }] } } }];
    const args = ['--secure-port=0', '--leader-elect=false', ...gates.map((gate) => `--feature-gates=${gate}`)];
    const { child, requests } = this.start({ profiles }, args);
    const listed = () =>
      [
        ...new Set(
          requests()
            .filter(({ verb }) => verb === 'list' || verb === 'watch')
            .map(({ resource, group }) => (group ? `${resource}.${group}` : resource)),
        ),
      ].sort();
    try {
      await eventually(() => listed().includes('pods')).catch(() =>
        Promise.reject(new Error(child.lastLines.join('\n'))),
      );
      for (let count = 0; count !== listed().length;) {
        count = listed().length;
        await sleep(400);
      }
      return listed();
    } finally {
      await child.stop(0);
    }
  }

  /** Puts a scheduler through each kind of work, and labels every new request with the work that caused it. */
  async work(withDevices: boolean): Promise<Pick<ReleaseData, 'requests' | 'healthPaths'> & { metrics: string }> {
    const { admin } = this.plane;
    const [port = 0] = await freePorts(1);
    const certs = join(this.plane.directory, 'scheduler-certs');
    const extenders = [
      {
        urlPrefix: 'http://127.0.0.1:1',
        filterVerb: 'filter',
        managedResources: [{ name: EXTENDED, ignoredByScheduler: true }],
      },
    ];
    const delegated = ['authentication', 'authorization'].map((kind) => `--${kind}-kubeconfig=${this.kubeconfig}`);
    const { child, requests } = this.start({ extenders }, [
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      `--cert-dir=${certs}`,
      ...delegated,
    ]);
    const observed = new Map<string, ObservedRequest>();
    const note = (work: Purpose) => {
      for (const { namespace, name, ...request } of requests()) {
        const purpose = { leases: 'lease', configmaps: 'authentication', events: 'events' }[request.resource] ?? work;
        if (['list', 'watch'].includes(request.verb) && purpose !== 'authentication') continue;
        const key = JSON.stringify(request);
        if (!observed.has(key))
          observed.set(key, {
            purpose: purpose as Purpose,
            ...request,
            ...(purpose === 'authentication' ? { namespace, name } : {}),
          });
      }
    };
    const saw = (verb: string, resource: string) =>
      requests().some((request) => request.verb === verb && request.resource === resource);
    const create = (path: string, body: object) => admin.expect('POST', path, { body });
    const bound = async (name: string, spec?: Record<string, unknown>) => {
      const path = await addPod(admin, name, spec);
      await eventually(() => nodeOfPod(admin, path));
    };
    const containers = [{ name: 'large', image: 'large', resources: { requests: { cpu: '40' } } }];
    try {
      await addNode(admin, 'node');
      await bound('first', { containers, terminationGracePeriodSeconds: 0 });
      await eventually(() => saw('update', 'leases'));
      note('binding');

      // An event is patched when it repeats, as it does for a pod whose extender never answers.
      await addPod(admin, 'failing', {
        containers: [{ name: 'extended', image: 'extended', resources: { limits: { [EXTENDED]: 1 } } }],
      });
      await eventually(() => saw('patch', 'events'));
      note('status');

      await create('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name: 'high' }, value: 1000 });
      await sleep(500);
      await bound('urgent', { containers, priorityClassName: 'high' });
      note('preemption');

      const volume = { accessModes: ['ReadWriteOnce'], storageClassName: 'late' };
      await create('/apis/storage.k8s.io/v1/storageclasses', {
        metadata: { name: 'late' },
        provisioner: 'example.com/disks',
        volumeBindingMode: 'WaitForFirstConsumer',
      });
      await create('/api/v1/persistentvolumes', {
        metadata: { name: 'disk' },
        spec: { ...volume, capacity: { storage: '1Gi' }, hostPath: { path: '/disk' } },
      });
      await admin.expect('PATCH', '/api/v1/persistentvolumes/disk/status', {
        body: { status: { phase: 'Available' } },
      });
      for (const [name, storage] of [
        ['existing', '1Gi'],
        ['provisioned', '9Gi'],
      ] as const) {
        await create('/api/v1/namespaces/default/persistentvolumeclaims', {
          metadata: { name },
          spec: { ...volume, resources: { requests: { storage } } },
        });
        await addPod(admin, name, { volumes: [{ name, persistentVolumeClaim: { claimName: name } }] });
      }
      await eventually(() => saw('update', 'persistentvolumes') && saw('update', 'persistentvolumeclaims'));
      note('volumes');

      if (withDevices) {
        const api = '/apis/resource.k8s.io/v1';
        const pool = { name: 'pool', generation: 1, resourceSliceCount: 1 };
        await create(`${api}/deviceclasses`, { metadata: { name: 'any' }, spec: {} });
        await create(`${api}/resourceslices`, {
          metadata: { name: 'slice' },
          spec: { driver: 'example.com', nodeName: 'node', pool, devices: [{ name: 'device' }] },
        });
        await create(`${api}/namespaces/default/resourceclaims`, {
          metadata: { name: 'device' },
          spec: { devices: { requests: [{ name: 'one', exactly: { deviceClassName: 'any' } }] } },
        });
        await bound('accelerated', { resourceClaims: [{ name: 'device', resourceClaimName: 'device' }] });
        note('devices');
      }

      const headers = { authorization: `Bearer ${this.plane.tokenOf(OBSERVED_USER) ?? ''}` };
      const ca = readFileSync(join(certs, 'kube-scheduler.crt'));
      const own = (as: Record<string, string>) =>
        new ApiClient({ server: `https://127.0.0.1:${port}`, options: () => ({ ca, headers: as }) });
      const metrics = (await own(headers).expect('GET', '/metrics', { headers: { accept: 'text/plain' } })).text ?? '';
      await own({}).request('GET', '/metrics');
      const healthPaths: string[] = [];
      for (const path of ['/healthz', '/livez', '/readyz'])
        if ((await own({}).request('GET', path)).ok) healthPaths.push(path);
      await eventually(() => saw('create', 'subjectaccessreviews'));
      note('metrics');
      const order = (request: ObservedRequest) =>
        [request.purpose, request.group, request.resource, request.verb].join();
      return {
        requests: [...observed.values()].sort((a, b) => order(a).localeCompare(order(b))),
        healthPaths,
        metrics,
      };
    } finally {
      await child.stop(0);
    }
  }
}
