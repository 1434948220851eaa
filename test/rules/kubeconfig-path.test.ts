import { CONF, connected, kubeconfig, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const k3s = (path, more = {}) => ({
  'host/etc/rancher/k3s/config.yaml': { 'data-dir': '/srv/k3s', 'kube-scheduler-arg': ['config=/srv/s.yaml'] },
  'host/srv/s.yaml': connected(path),
  ...more,
});
const own = '/srv/k3s/server/cred/scheduler.kubeconfig';

ruleCases('kubeconfig-path', {
  valid: {
    "the data directory's own": k3s(own),
    "the user's own file": k3s('/srv/mine.conf', { 'host/srv/mine.conf': kubeconfig({ token: 'a' }) }),
  },
  invalid: {
    'a relative path': {
      files: k3s('server/cred/scheduler.kubeconfig'),
      says: /is relative/,
      marks: 'kubeconfig: server/cred/scheduler.kubeconfig',
      fixed: own,
    },
    "another distribution's path": {
      files: k3s(CONF),
      says: /but k3s keeps it at \/srv\/k3s\/server/,
      marks: `kubeconfig: ${CONF}`,
      fixed: own,
    },
    'the default data directory': {
      files: k3s('/var/lib/rancher/k3s/server/cred/scheduler.kubeconfig'),
      says: /keeps it at/,
      marks: 'kubeconfig: /var/lib/rancher/k3s/server/cred/scheduler.kubeconfig',
      fixed: own,
    },
    'a file that may have been left out': {
      files: k3s('/srv/mine.conf'),
      severity: 'warning',
      says: /assumes that .srv.mine.conf is no file of your own/,
      marks: 'kubeconfig: /srv/mine.conf',
    },
    'a path that a static pod does not mount': {
      files: staticPod({ fields: { clientConnection: { kubeconfig: '/etc/kubernetes/admin.conf' } } }),
      says: /no mount covers it/,
      marks: 'kubeconfig: /etc/kubernetes/admin.conf',
      fixed: `kubeconfig: ${CONF}`,
    },
    'a relative path in a bare config': {
      files: { 'a.yaml': connected('kubeconfig') },
      severity: 'warning',
      says: /absolute path/,
      marks: 'kubeconfig: kubeconfig',
    },
  },
});
