import { account, binding, object, role, rule, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const OFF = { automountServiceAccountToken: false };
const LEASES = rule('get create update', 'leases', 'coordination.k8s.io');
const tokenless = (spec, more = [], rights = LEASES) => ({
  'a.yaml': [{ ...account(), ...OFF }, workload(spec), role('a', 'lab', rights), binding('Role/a', 'lab'), ...more],
});
const secret = { ...object('Secret', 't', 'lab') };
secret.metadata.annotations = { 'kubernetes.io/service-account.name': 'batch' };

ruleCases('token-not-mounted', {
  valid: {
    'a pod that overrides its account': tokenless({ automountServiceAccountToken: true }),
    'another pod that has a token': tokenless({}, [
      workload({ name: 'b', serviceAccountName: 'batch', automountServiceAccountToken: true }),
    ]),
    'a projected token': tokenless({ volumes: [{ name: 't', projected: { sources: [{ serviceAccountToken: {} }] } }] }),
    'a kubeconfig': tokenless({ container: { env: [{ name: 'KUBECONFIG', value: '/k' }] } }),
    'a token Secret': tokenless({}, [secret]),
    'a custom resource that acts as the account': tokenless({}, [
      object('Store', 's', 'lab', { spec: { serviceAccountRef: { name: 'batch' } } }, 'other.org/v1'),
    ]),
    'rights that admission checks': tokenless(
      {},
      [],
      rule('use', 'securitycontextconstraints', 'security.openshift.io'),
    ),
  },
  invalid: {
    'rights that may be unused': {
      files: tokenless(),
      severity: 'warning',
      says: /If it does not, remove the binding/,
      marks: 'automountServiceAccountToken: false',
    },
    'a controller that elects a leader': {
      files: tokenless({ container: { args: ['--leader-elect'] } }),
      says: /does need the API server/,
      marks: 'automountServiceAccountToken: false',
      fixed: 'automountServiceAccountToken: true',
      widens: true,
    },
  },
});
