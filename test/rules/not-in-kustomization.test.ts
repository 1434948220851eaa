import { describe, expect, test } from 'vitest';
import { checkFiles, summaryOf } from '../support/files.js';
import { changed, project, withTools } from '../support/kustomize.js';
import { object } from '../support/manifests.js';
import { toolsPath } from '../support/real.js';
import { ruleCases } from '../support/rule-cases.js';

const options = withTools;
const without = (name, instead = '') => changed('rbac/kustomization.yaml', `- ${name}\n`, instead);
const beside = (name, content, files = project) => ({ ...files, [`config/rbac/${name}`]: content });
const binding = project['config/rbac/binding.yaml'];
const proxyBinding = binding.replace('manager-binding', 'proxy').replace('name: manager', 'name: proxy');
const role = (name) => project['config/rbac/role.yaml'].replace('manager', name);
const LEASES = 'rules:\n- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}\n';
const elected = (files) =>
  changed('manager.yaml', '--first', '--leader-elect', changed('role.yaml', 'rules:\n', LEASES, files));

describe.skipIf(!toolsPath)('with kustomize', () => {
  ruleCases('not-in-kustomization', {
    valid: {
      'a project that lists everything': { files: elected(project), options },
      "the roles that kubebuilder writes for an API's users, and a Secret": {
        files: beside('secret.yaml', object('Secret', 'token'), beside('editor.yaml', role('cart-editor-role'))),
        options,
      },
      'a role and its binding that are commented out together': {
        files: beside(
          'proxy.yaml',
          role('proxy'),
          beside(
            'proxy-binding.yaml',
            proxyBinding,
            without('role.yaml', '- role.yaml\n#- proxy.yaml\n# - ./proxy-binding.yaml\n'),
          ),
        ),
        options,
      },
      'an earlier copy of a listed binding': { files: beside('old.yaml', binding), options },
      'a binding that gives nothing new': { files: beside('more.yaml', binding.replace('-binding', '-too')), options },
      'a folder of examples, of which one is listed': {
        files: {
          ...project,
          'config/manager/a.yaml': project['config/manager/manager.yaml'].replace('name: operator', 'name: a'),
          'config/manager/b.yaml': project['config/manager/manager.yaml'].replace('name: operator', 'name: b'),
        },
        options,
      },
    },
    invalid: {
      'a binding, whose role is not missing': {
        files: without('binding.yaml'),
        options,
        severity: 'warning',
        says: /config\/rbac\/kustomization.yaml does not list binding.yaml.* names the ClusterRole manager/,
        marks: 'name: manager-binding',
      },
      'a binding for leader election, and not the lease that is then denied': {
        files: elected(without('binding.yaml')),
        options,
        severity: 'warning',
        says: /does not list binding.yaml/,
        marks: 'name: manager-binding',
      },
      'a role that is commented out, although a binding needs it': {
        files: elected(without('role.yaml', '#- role.yaml\n')),
        options,
        severity: 'warning',
        says: /does not list role.yaml.* names it at config\/rbac\/binding.yaml:8/,
        marks: 'name: manager',
      },
      'an account, which kustomize then does not follow into the subject': {
        files: without('account.yaml'),
        options,
        severity: 'warning',
        says: /Add account.yaml to the resources/,
        marks: 'name: controller',
      },
      'a definition in a folder from which others are listed': {
        files: {
          ...changed(
            'role.yaml',
            '[apps]\n  resources: [deployments]',
            '[shop.test]\n  resources: [carts]',
            without('role.yaml', '- role.yaml\n- bases/a.yaml\n'),
          ),
          'config/rbac/bases/a.yaml': object('CustomResourceDefinition', 'tills.other.test'),
          'config/rbac/bases/b.yaml': object('CustomResourceDefinition', 'carts.shop.test'),
        },
        options,
        severity: 'warning',
        says: /does not list bases\/b.yaml/,
        marks: 'name: carts.shop.test',
      },
      'with a note, a manifest that nothing ties to the build': {
        files: beside('service.yaml', object('Service', 'metrics')),
        options,
        severity: 'info',
        says: /does not list service.yaml/,
        marks: 'name: metrics',
      },
    },
  });

  test('a role that is left out does not account for a missing one in another project', async () => {
    const other = {
      'other/kustomization.yaml': { resources: ['binding.yaml'] },
      'other/binding.yaml': binding.replace('manager-binding', 'other').replace('name: controller', 'name: other'),
    };
    const { findings } = await checkFiles({ ...without('role.yaml'), ...other }, options);
    expect(findings.map(({ rule, file }) => `${rule} ${file}`)).toEqual([
      'not-in-kustomization config/rbac/role.yaml',
      'role-not-found other/binding.yaml',
    ]);
  });

  test('a file that is commented out is listed as not checked, unless it is given as a path', async () => {
    const broken = role('proxy').replace('resources: [pods]', '');
    const files = beside('proxy.yaml', broken, without('role.yaml', '- role.yaml\n#- proxy.yaml\n'));
    const report = await checkFiles(files, options);
    expect([report.findings, report.notChecked]).toMatchObject([[], [{ what: 'config/rbac/proxy.yaml' }]]);
    const named = await checkFiles(files, { ...options, paths: ['.', 'config/rbac/proxy.yaml'] });
    expect(summaryOf(named)).toEqual(['error invalid-rbac']);
  });
});
