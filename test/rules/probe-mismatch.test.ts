import { second, STOCK } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const httpGet = (fields) => ({ httpGet: { path: '/healthz', port: 10259, scheme: 'HTTPS', ...fields } });

ruleCases('probe-mismatch', {
  valid: {
    'a named port': second({
      container: {
        ports: [{ name: 'https', containerPort: 10259 }],
        livenessProbe: httpGet({ port: 'https', path: '/livez' }),
      },
    }),
  },
  invalid: {
    'the old port': {
      files: second({ container: { livenessProbe: httpGet({ port: 10251, scheme: undefined }) } }),
      says: /asks port 10251.*10259.*HTTPS/,
      marks: 'port: 10251',
      fixed: 'scheme: HTTPS',
    },
    '/readyz before 1.31': {
      files: second({
        image: STOCK.replace('34.3', '30.3'),
        container: { readinessProbe: httpGet({ path: '/readyz' }) },
      }),
      severity: 'warning',
      says: /never becomes ready/,
      marks: 'path: /readyz',
      fixed: 'path: /healthz',
    },
    'a loopback server': {
      files: second({ args: ['--bind-address=127.0.0.1'], container: { livenessProbe: httpGet() } }),
      says: /--bind-address=0.0.0.0/,
      marks: 'httpGet:',
    },
    "kubeadm's fixed probes": {
      files: {
        'a.yaml': {
          apiVersion: 'kubeadm.k8s.io/v1beta3',
          kind: 'ClusterConfiguration',
          scheduler: { extraArgs: { 'secure-port': '1' } },
        },
      },
      says: /keeps probing 10259/,
      marks: 'secure-port: "1"',
    },
  },
});
