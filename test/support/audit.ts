import { rightsOf } from '../../src/core/rbac/grant.js';
import { describeTarget } from '../../src/core/rbac/request.js';
import { audit } from '../../src/index.js';
import { filesIn, folder, objectsOf } from './files.js';
import { account, ACCOUNT, binding, role } from './manifests.js';

let count = 0;

/** An event as the API server writes it, from `VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAMESPACE [NAME]]` or `VERB /PATH`. */
export function event(request, { user = ACCOUNT, code = 200, decision = 'allow', message, time, ...more } = {}) {
  const [verb, target, namespace, name] = request.split(' ').map((word) => (word === '-' ? undefined : word));
  const [, resource, apiGroup, subresource] = /^([^./]+)(?:\.([^/]+))?(?:\/(.*))?$/.exec(target) ?? [];
  const segments = [apiGroup ? `/apis/${apiGroup}` : '/api', 'v1', namespace && `namespaces/${namespace}`, resource];
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: `id-${count++}`,
    stage: 'ResponseComplete',
    requestURI: resource ? segments.filter(Boolean).join('/') : target,
    verb,
    user: { username: user, groups: ['system:authenticated'] },
    userAgent: 'manager/v0.0.0',
    objectRef: resource && { resource, namespace, name, apiGroup, apiVersion: 'v1', subresource },
    responseStatus: { metadata: {}, message, code },
    requestReceivedTimestamp: time ?? '2026-03-01T10:00:00.000000Z',
    stageTimestamp: time ?? '2026-03-01T10:00:00.000000Z',
    annotations: decision ? { 'authorization.k8s.io/decision': decision } : undefined,
    ...more,
  };
}

export const logOf = (events) =>
  events.map((each) => `${JSON.stringify(typeof each === 'string' ? event(each) : each)}\n`).join('');

/** They show that the audit policy records every class of request, and make the log cover three hours. */
export const BACKGROUND = ['get leases.coordination.k8s.io kube-node-lease n1', 'create events default'].map(
  (request) => event(request, { user: 'system:node:n1', time: '2026-03-01T13:00:00.000000Z' }),
);
export const PERIOD = 'from 2026-03-01T10:00:00Z to 2026-03-01T13:00:00Z (3 hours)';

export const auditOf = (events, files, options = {}, cwd = folder(files)) =>
  audit({ cwd, paths: files ? ['.'] : [], log: { text: logOf([...events, ...BACKGROUND]) }, ...options });

/** The account with a ClusterRole of these rules. */
export const granted = (...rules) => ({
  'rbac.yaml': [account(), role('own', undefined, ...rules), binding('ClusterRole/own')],
});

/** Each right that the roles among some objects give, as `verb resource (group) "name" in namespace`. */
export const rightsIn = (objects) =>
  objects
    .flatMap(({ rules = [], metadata }) => rules.flatMap((rule) => rightsOf(rule, metadata.namespace)))
    .map((right) => `${right.verb} ${describeTarget(right)}`)
    .sort();

export const findingsOf = ({ findings }, name) => findings.filter(({ rule }) => rule === name);

/** The report before `--fix`, and the files and their rights after it. */
export async function fixedBy(events, files, options = {}) {
  const cwd = folder(files);
  const report = await auditOf(events, files, options, cwd);
  await auditOf(events, files, { ...options, fix: true }, cwd);
  const after = filesIn(cwd);
  return { report, after, rights: rightsIn(Object.values(after).flatMap(objectsOf)) };
}
