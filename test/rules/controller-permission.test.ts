import { account, binding, crd, role, rule, workload } from '../support/manifests.js';
import { ruleCases } from '../support/rule-cases.js';

const widgets = (verbs, below = '') => rule(verbs, `widgets${below}`, 'example.com');
const [WATCH, STATUS, FINALIZERS] = [
  widgets('get list watch'),
  widgets('patch', '/status'),
  widgets('update', '/finalizers'),
];
const LEASES = rule('get create update', 'leases', 'coordination.k8s.io');

function definition(subresources = { status: {} }, properties = { phase: { type: 'string' } }) {
  const defined = crd('widgets', 'Namespaced');
  const schema = { openAPIV3Schema: { type: 'object', properties: { status: { type: 'object', properties } } } };
  Object.assign(defined.spec.versions[0], { subresources, schema });
  return defined;
}
const running = (container, ...rules) => [
  account(),
  workload({ container }),
  role('a', undefined, LEASES, ...rules),
  binding('ClusterRole/a'),
];
const controller = (...rules) => running({ args: ['--leader-elect'] }, ...rules);
const shipped = (...objects) => ({ 'a.yaml': [definition(), ...objects.flat()] });
const another = (...rules) => [
  account('agent'),
  role('b', undefined, ...rules),
  binding('ClusterRole/b', undefined, { name: 'agent' }),
];

const SCAFFOLD = ['--health-probe-bind-address=:8081', '--metrics-bind-address=:8443'];
const PROXY = { image: 'example.com/kube-rbac-proxy:1', args: ['--upstream=http://127.0.0.1:8080/'] };
const warning = (files, says, marks) => ({ files, severity: 'warning', says, marks });

ruleCases('controller-permission', {
  valid: {
    'the usual rights': shipped(controller(WATCH, STATUS, FINALIZERS)),
    'a CRD that it only reads': shipped(controller(widgets('get'))),
    'a rule for every group': shipped(controller(rule('get list watch', '*', '*'))),
    'a CRD that another account has': shipped(controller(), another(WATCH)),
    'a status that another account writes': shipped(controller(WATCH, FINALIZERS), another(STATUS)),
    'an operator that makes roles for others': shipped(controller(rule('*', 'roles', 'rbac.authorization.k8s.io'))),
    'a CRD in another file': { 'a.yaml': controller(), 'b.yaml': definition() },
    'a workload that shows no sign of being a controller': shipped(running({})),
    'a controller whose rights are not in the input': shipped(workload({ container: { args: ['--leader-elect'] } })),
    'a status without fields': { 'a.yaml': [definition({}, {}), ...controller(WATCH, STATUS)] },
    'metrics that are open': { 'a.yaml': running({ args: [...SCAFFOLD, '--metrics-secure=false'] }) },
    'a proxy that may ask': { 'a.yaml': [...running(PROXY), binding('ClusterRole/system:auth-delegator')] },
  },
  invalid: {
    'no right to the CRD': warning(
      shipped(controller()),
      /neither it nor any other.*make manifests/,
      'plural: widgets',
    ),
    'one of several CRDs': {
      files: shipped(controller(WATCH), crd('gadgets', 'Namespaced')),
      severity: 'info',
      says: /CustomResourceDefinition of gadgets/,
      marks: 'plural: gadgets',
    },
    'a role that nothing binds': warning(
      shipped(controller(), role('manager', undefined, WATCH, STATUS)),
      /nothing binds it. Bind ClusterRole manager to the ServiceAccount batch in lab/,
      'name: manager',
    ),
    'a list without a watch': warning(
      shipped(controller(widgets('get list'), STATUS)),
      /may not watch the objects/,
      'resources:',
    ),
    'no right to the status': warning(shipped(controller(WATCH, FINALIZERS)), /patch on widgets\/status/, 'resources:'),
    'a status that is not served': warning(
      { 'a.yaml': [definition({}), ...controller(WATCH, STATUS)] },
      /without that subresource/,
      'plural: widgets',
    ),
    "the scaffold's metrics": warning(
      { 'a.yaml': running({ args: SCAFFOLD }, rule('create', 'tokenreviews', 'authentication.k8s.io')) },
      /may not create subjectaccessreviews/,
      SCAFFOLD[1],
    ),
    'a proxy': warning({ 'a.yaml': running(PROXY) }, /tokenreviews.* and subjectaccessreviews/, PROXY.args[0]),
  },
});
