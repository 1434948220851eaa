import { ruleCases } from '../support/rule-cases.js';

ruleCases('privilege-escalation', {
  invalid: {
    "the server's refusal": {
      log: 'Error from server (Forbidden): roles.rbac.authorization.k8s.io "a" is forbidden: user "ci" (groups=["system:authenticated"]) is attempting to grant RBAC permissions not currently held:\n{APIGroups:[""], Resources:["pods"], Verbs:["get" "list"]}\n',
      says: /escalation.*ci.*Resources:\["pods"\]/,
    },
  },
});
