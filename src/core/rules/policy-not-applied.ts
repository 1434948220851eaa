import { describeDenials } from '../diagnosis/grants.js';
import type { Rule } from '../diagnosis/rule.js';

export const policyNotApplied = {
  name: 'policy-not-applied',
  summary: 'The input allows what the log shows denied',
  about:
    'The manifests are right, so the cluster did not have them when the log was written, or the log is from another cluster.',
  causes: {
    'allowed-by-input'(cause) {
      const [denial] = cause.denials;
      const permit = denial && cause.scope.policy.authorize(cause.identity, denial.request);
      return {
        severity: 'warning',
        at: typeof permit === 'object' ? permit.rule.at : undefined,
        message: `${cause.identity.user} was denied: ${describeDenials(cause)}. The ${cause.scope.live ? 'policy now' : 'input'} allows this, so the cluster did not have it when the log was written, or the log is from another cluster.`,
        remedy: 'Apply the manifests, and look at a fresh log. With --live and no files, the cluster alone is asked.',
      };
    },
  },
} satisfies Rule;
