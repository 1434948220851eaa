import { readFileSync } from 'node:fs';
import { CONF, klog, kubeconfig, staticPod } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const certificate = {
  'client-certificate-data': readFileSync('test/support/scheduler.crt', 'base64'),
  'client-key-data': 'a2V5',
};
const node = (content) => ({ ...staticPod(), [`host${CONF}`]: content });

ruleCases('kubeconfig-invalid', {
  valid: {
    'a certificate in date': { files: node(kubeconfig(certificate)), options: { now: new Date('2030-01-01') } },
    'credentials that were left out': node(kubeconfig({})),
  },
  invalid: {
    'an expired certificate': {
      files: node(kubeconfig(certificate)),
      options: { now: new Date('2040-01-01') },
      says: /expired on 2036-12-22/,
      marks: 'client-certificate-data: <redacted>',
    },
    'a certificate about to expire': {
      files: node(kubeconfig(certificate)),
      options: { now: new Date('2036-12-10') },
      severity: 'warning',
      says: /expires on/,
      marks: 'client-certificate-data: <redacted>',
    },
    'an empty file': { files: node(''), says: /is empty.*FileOrCreate/ },
    'a missing context': {
      files: node(kubeconfig({}, { 'current-context': 'lap' })),
      says: /no context "lap".*Did you mean lab/,
      marks: 'current-context: lap',
    },
    'a missing user': { files: node(kubeconfig({}, { users: [] })), says: /no user "me"/, marks: 'user: me' },
    'Unauthorized in a log': { log: klog('failed to list *v1.Node: Unauthorized'), says: /no RBAC change will help/ },
  },
});
