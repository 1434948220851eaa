import { CONF, second, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const args = [`--kubeconfig=${CONF}`];

ruleCases('kubeconfig-flag-ignored', {
  valid: { 'a second scheduler on its own account': second(), 'the flag beside the same field': staticPod({ args }) },
  invalid: {
    'a static pod': {
      files: staticPod({ args, fields: { clientConnection: { qps: 5 } } }),
      says: /will exit with "no configuration has been provided"/,
      marks: 'clientConnection:',
      fixed: `kubeconfig: ${CONF}`,
    },
    'a hosted control plane in a Deployment': {
      files: second({ args, rbac: [], serviceAccountName: undefined }),
      says: /as system:serviceaccount:lab:default.*Do not grant/,
      marks: 'apiVersion',
      fixed: `kubeconfig: ${CONF}`,
    },
    'a pod whose own account works': {
      files: second({ args }),
      severity: 'warning',
      says: /remove the flag if the account is meant/,
      marks: 'apiVersion',
    },
  },
});
