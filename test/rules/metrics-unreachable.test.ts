import { expect, test } from 'vitest';
import { toYaml } from '../../src/core/documents/emit.js';
import { checkFiles, explainText } from '../support/files.js';
import { CUSTOM, imageOf, object, second, staticPod, workload } from '../support/manifests.js';
import { job, node, podMonitor, scrapeLog, service, serviceMonitor } from '../support/monitoring.js';
import { ruleCases } from '../support/rule-cases.js';

const monitored = (monitor, front = service(), scheduler = {}) => ({
  ...second(scheduler),
  'monitor.yaml': [front, monitor],
});
const kubeadm = (extraArgs) => ({
  apiVersion: 'kubeadm.k8s.io/v1beta3',
  kind: 'ClusterConfiguration',
  kubernetesVersion: 'v1.33.1',
  scheduler: { extraArgs },
});
const OPEN = { 'bind-address': '0.0.0.0' };
const values = (kubeScheduler = { enabled: true }) => ({ grafana: { enabled: true }, kubeScheduler });
const ports = [{ name: 'metrics', containerPort: 10259 }];
const refused = (url) => scrapeLog(`Get "${url}": dial tcp 10.0.0.1:1: connect: connection refused`, url);

function annotated(annotations) {
  const files = second();
  files['deployment.yaml'].spec.template.metadata.annotations = { 'prometheus.io/scrape': 'true', ...annotations };
  return files;
}
function withProxy() {
  const files = monitored(serviceMonitor({ scheme: 'http' }), service({ port: { port: 8080 } }), {
    args: ['--bind-address=127.0.0.1'],
  });
  files['deployment.yaml'].spec.template.spec.containers.push({ name: 'proxy', image: 'example.com/proxy:1' });
  return files;
}
const discovering = (port) =>
  job({
    static_configs: undefined,
    kubernetes_sd_configs: [{ role: 'pod' }],
    relabel_configs: [
      { source_labels: ['__meta_kubernetes_pod_label_name'], action: 'keep', regex: 'batch' },
      {
        source_labels: ['__address__'],
        regex: '([^:]+)(?::\\d+)?',
        target_label: '__address__',
        replacement: `$1:${port}`,
      },
    ],
  });

ruleCases('metrics-unreachable', {
  valid: {
    'loopback, where nothing scrapes': node('--bind-address=127.0.0.1'),
    'a ServiceMonitor': monitored(serviceMonitor()),
    'a Service that maps the port': monitored(serviceMonitor(), service({ port: { port: 443, targetPort: 10259 } })),
    'a PodMonitor': { ...second({ container: { ports } }), 'monitor.yaml': podMonitor() },
    'a job': { ...node(), 'prometheus.yml': job() },
    'a job that discovers the pod': { ...second(), 'prometheus.yml': discovering(10259) },
    'a job on the same node': { ...node('--bind-address=127.0.0.1'), 'prometheus.yml': job({}, 'localhost:10259') },
    'a job for another program': {
      ...node('--bind-address=127.0.0.1'),
      'prometheus.yml': job({ scheme: 'http' }, '10.0.0.1:9100'),
    },
    'a Service for another program, whose pod gets a label later': {
      ...second(),
      'service.yaml': service({ selector: { name: 'batch', role: 'leader' }, port: { port: 443 } }),
    },
    'a proxy in the pod': withProxy(),
    'a proxy on the node': {
      ...node('--bind-address=127.0.0.1'),
      'prometheus.yml': job(),
      'proxy.yaml': workload({ name: 'proxy', hostNetwork: true, container: { ports } }),
    },
    'a certificate of its own': monitored(serviceMonitor({ tlsConfig: {} }), service(), { args: ['--cert-dir=/tmp'] }),
    'a custom build with a port of its own': monitored(
      serviceMonitor({ scheme: 'http' }),
      service({ port: { port: 8080 } }),
      {
        image: CUSTOM,
        container: { ports: [{ containerPort: 8080 }] },
      },
    ),
    'the old port of an old release': {
      files: { 'prometheus.yml': job({ scheme: 'http' }, '10.0.0.1:10251'), 'a.yaml': object('Namespace', 'lab') },
      options: { kubernetesVersion: '1.21' },
    },
    'the chart, with an open port': { 'kubeadm.yaml': kubeadm(OPEN), 'values.yaml': values() },
    'the chart, told not to scrape': { 'kubeadm.yaml': kubeadm(), 'values.yaml': values({ enabled: false }) },
    'the chart, beside a second scheduler': {
      ...second({ args: ['--bind-address=127.0.0.1'] }),
      'values.yaml': values(),
    },
  },
  invalid: {
    'a scheduler on loopback': {
      files: { ...node('--bind-address=127.0.0.1'), 'prometheus.yml': job() },
      severity: 'warning',
      says: /the job control-plane: the scheduler listens only on 127.0.0.1/,
      marks: '--bind-address=127.0.0.1',
    },
    "the chart against kubeadm's default": {
      files: { 'kubeadm.yaml': kubeadm({ v: '2' }), 'values.yaml': values() },
      severity: 'warning',
      says: /kubeadm passes that as --bind-address/,
      marks: 'scheduler:',
    },
    'the chart with the old port': {
      files: { 'kubeadm.yaml': kubeadm(OPEN), 'values.yaml': values({ service: { targetPort: 10251 } }) },
      severity: 'warning',
      says: /10251, which is gone/,
      marks: 'targetPort: 10251',
    },
    'the chart against a process': {
      files: {
        'host/etc/rancher/k3s/config.yaml': { 'kube-scheduler-arg': ['bind-address=0.0.0.0'] },
        'values.yaml': values(),
      },
      severity: 'warning',
      says: /has no pod.*kubeScheduler.endpoints/,
      marks: 'kubeScheduler:',
    },
    'a Service with the old port': {
      files: monitored(serviceMonitor({ scheme: 'http' }), service({ port: { targetPort: 10251 } })),
      says: /listens on 10259; and it speaks HTTP/,
      marks: 'targetPort: 10251',
    },
    'a moved port': {
      files: monitored(serviceMonitor(), service(), { args: ['--secure-port=10260'] }),
      says: /Ask port 10260/,
      marks: 'port: 10259',
    },
    'no server': {
      files: monitored(serviceMonitor(), service(), { args: ['--secure-port=0'] }),
      says: /server off/,
      marks: '--secure-port=0',
    },
    'plain HTTP': { files: monitored(serviceMonitor({ scheme: 'http' })), says: /only HTTPS/, marks: 'scheme: http' },
    'a verified certificate': {
      files: monitored(serviceMonitor({ tlsConfig: { insecureSkipVerify: false } })),
      says: /signs itself/,
      marks: 'insecureSkipVerify: false',
    },
    'another path': {
      files: monitored(serviceMonitor({ path: '/stats' })),
      says: /Ask for \/metrics/,
      marks: 'path: /stats',
    },
    'a port name that the Service lacks': {
      files: monitored(serviceMonitor({ port: 'https' })),
      severity: 'warning',
      says: /has only metrics/,
      marks: 'port: https',
    },
    'a monitor that selects other labels': {
      files: monitored(serviceMonitor({}, { selector: { matchLabels: { name: 'batch' } } })),
      severity: 'warning',
      says: /does not select the labels of Service lab\/batch/,
      marks: 'selector:',
    },
    'a Service that selects other labels': {
      files: monitored(serviceMonitor(), service({ selector: { app: 'batch' } })),
      severity: 'warning',
      says: /has the labels name=batch/,
      marks: 'selector:',
    },
    'a port that the pod does not declare': {
      files: { ...second(), 'monitor.yaml': podMonitor({}, 'batch-scheduler') },
      severity: 'warning',
      says: /does not declare/,
      marks: 'port: metrics',
    },
    annotations: {
      files: annotated({ 'prometheus.io/port': '10251' }),
      severity: 'warning',
      says: /assumes that a job reads/,
      marks: 'prometheus.io/port: "10251"',
    },
    'a job in a ConfigMap that rewrites the port': {
      files: {
        ...second(),
        'jobs.yaml': object('ConfigMap', 'jobs', 'lab', { data: { 'prometheus.yml': toYaml(discovering(10251)) } }),
      },
      says: /10251/,
      marks: 'replacement: $1:10251',
    },
    'a job without its scheduler': {
      files: { 'prometheus.yml': job({}, '10.0.0.1:10251') },
      severity: 'warning',
      says: /which is not in the input/,
      marks: '10.0.0.1:10251',
    },
    'a log that settles the chart': {
      files: { 'kubeadm.yaml': kubeadm({ v: '2' }), 'values.yaml': values() },
      log: refused('https://10.0.0.1:10259/metrics'),
      says: /127.0.0.1\b(?!.*assumes)/,
      marks: 'scheduler:',
    },
    'a log, with only the scheduler': {
      files: node('--bind-address=127.0.0.1'),
      log: refused('https://10.0.0.1:10259/metrics'),
      says: /listens only on 127.0.0.1/,
      marks: '--bind-address=127.0.0.1',
    },
    'a log, with a scheduler that listens': {
      files: staticPod(),
      log: refused('https://10.0.0.1:10259/metrics'),
      says: /either it is down/,
    },
    'a log of the old port': { log: refused('http://10.0.0.1:10251/metrics'), says: /10251 is gone.*Ask port 10259/ },
    'a page of targets': {
      log: 'https://10.0.0.1:10257/metrics DOWN server returned HTTP status 403 Forbidden\nhttps://10.0.0.1:10259/metrics DOWN context deadline exceeded\nhttp://10.0.0.1:2381/metrics DOWN connection refused\n',
      says: /no answer: https:\/\/10.0.0.1:10259/,
    },
    'a dialer alone': { log: 'dial tcp 10.0.0.1:10259: connect: connection refused', says: /--bind-address=127.0.0.1/ },
    'a Python agent': {
      log: "HTTPConnectionPool(host='10.0.0.1', port=10251): Max retries exceeded with url: /metrics (Caused by NewConnectionError('[Errno 111] Connection refused'))",
      says: /10251 is gone/,
    },
    'a log of HTTP': {
      log: scrapeLog('server returned HTTP status 400 Bad Request', 'http://10.0.0.1:10259/metrics'),
      says: /wrong scheme/,
    },
    'a log of a certificate': {
      log: scrapeLog('tls: failed to verify certificate: x509: certificate is valid for 127.0.0.1, not 10.0.0.1'),
      says: /signs one itself/,
    },
    'a log of another port, whose job is named': {
      log: scrapeLog('server returned HTTP status 404 Not Found', 'https://10.0.0.1:8443/metrics/all').replace(
        'control-plane',
        'kube-scheduler',
      ),
      says: /does not serve that path/,
    },
  },
});

test('the values of the chart are not listed as unknown settings', async () => {
  const files = { 'kubeadm.yaml': kubeadm(OPEN), 'values.yaml': values({ service: { targetPort: 10259 } }) };
  expect((await checkFiles(files)).notChecked).toEqual([]);
});

test('a scrape of another program is not put down to the scheduler', async () => {
  await expect(explainText(refused('http://10.0.0.1:9100/metrics'))).rejects.toThrow('recognised no failure');
});

test("a scraper's password stays out of the report", async () => {
  expect(JSON.stringify(await explainText(refused('https://me:hunter2@10.0.0.1:10259/metrics')))).not.toContain(
    'hunter2',
  );
});

test('a scrape that is redirected is listed as not checked', async () => {
  const monitor = serviceMonitor({
    scheme: 'http',
    relabelings: [{ targetLabel: '__address__', replacement: 'proxy:80' }],
  });
  const { findings, notChecked } = await checkFiles(monitored(monitor, service(), { image: imageOf('1.34') }));
  expect([findings, notChecked.map(({ code }) => code)]).toEqual([[], ['scrape']]);
});

test('a pod that was opened after kubeadm wrote it can be scraped until the next upgrade', async () => {
  const files = { ...node('--bind-address=0.0.0.0'), 'kubeadm.yaml': kubeadm(), 'prometheus.yml': job() };
  expect((await checkFiles(files)).findings.map(({ rule }) => rule)).toEqual(['hand-edit-lost']);
  expect((await checkFiles(files, { upgradeTo: '1.35' })).findings.map(({ rule }) => rule).sort()).toEqual([
    'hand-edit-lost',
    'metrics-unreachable',
  ]);
});
