import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findTool } from '../scripts/tools.js';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { FileStore } from '../src/node/input/file-store.js';
import { generate } from '../src/node/input/generator.js';
import { helmRenderer } from '../src/node/input/helm.js';
import { openSession, requireRendered } from '../src/node/session.js';
import { checkFiles, filesIn, folder, objectsOf, read, summaryOf } from './support/files.js';
import { account, binding, role, rule, schedulerRbac, second, workload } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const helms = { 3: '', 4: '' };
if (toolsPath) for (const major of Object.keys(helms)) helms[major] = dirname(await findTool('helm', major));

const yaml = (...objects) => toYamlDocuments(objects.flat());
const under = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${prefix}/${name}`, content]));
const chart = (path, templates, fields = {}, values = {}) => ({
  [`${path}/Chart.yaml`]: { apiVersion: 'v2', name: path.split('/').at(-1), version: '1.0.0', ...fields },
  [`${path}/values.yaml`]: values,
  ...under(`${path}/templates`, templates),
});
const remote = (name, more) => ({ name, version: '~1.2.x', repository: 'https://charts.example.test', ...more });
const head = (name) =>
  `apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: ${name}\n  namespace: lab\nrules:\n`;
/** A rule that has a finding, since a Role cannot grant a resource of the cluster. */
const nodes = (verb = 'get') => `- apiGroups: [""]\n  resources: [nodes]\n  verbs: [${verb}]\n`;
/** A rule that has a finding at its verb, if that is misspelt. */
const pods = (verb) => nodes(verb).replace('nodes', 'pods');
const faulty = (name = 'reader') => head(name) + nodes();
const NODES = 'cluster-scoped-resource-in-role';
const placesOf = ({ findings }) => findings.map(({ file, line }) => `${file}:${line}`);
const whatOf = ({ notChecked }, code) => notChecked.flatMap((gap) => (gap.code === code ? gap.what : []));

describe.skipIf(!toolsPath).each(Object.keys(helms))('with Helm %s', (major) => {
  const env = { PATH: helms[major] };
  const run = (files, options, cwd) => checkFiles(files, { env, ...options }, cwd);

  async function render(files, settings) {
    const path = join(folder(files), 'app/Chart.yaml');
    const context = { env, store: new FileStore(), learnt: [], kubernetesVersion: '1.34', isInside: () => true };
    const renderer = helmRenderer(
      { path, name: 'app/Chart.yaml' },
      { values: [], ...settings },
      { ...context, apiVersions: ['a.example/v1'] },
    );
    return generate(renderer, false, env);
  }

  describe('settings', () => {
    test('each reaches the templates, and so do the APIs of the release', async () => {
      const apis = ['a.example/v1', 'b.example/v1', 'policy/v1/PodDisruptionBudget', 'v1/Pod', 'policy/v1beta1'];
      const has = apis.map((api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`);
      const template = `kind: A\nall: {{ toJson (list .Release.Name .Release.Namespace .Capabilities.KubeVersion.Version .Values) }}\nhas: [${has}]`;
      const values = ['{a: 1, b: 1}', '{b: 2, c: 2}'].map((text) => ({ name: 'values', origin: 'generated', text }));
      const settings = { values, set: ['c=3'], setString: ['d=4'], name: 'own', namespace: 'lab' };
      const { text } = await render(chart('app', { 'a.yaml': template }), { ...settings, apiVersions: [apis[1]] });
      expect(objectsOf(text)).toMatchObject([
        { all: ['own', 'lab', 'v1.34.3', { a: 1, b: 2, c: 3, d: '4' }], has: [true, true, true, true, false] },
      ]);
    });

    test('a release name is never a flag', async () =>
      expect((await render(chart('app', { 'a.yaml': faulty() }), { name: '--help' })).why).toMatch(/release name/));

    test('a secret of --set is not quoted', async () => {
      const files = chart('app', { 'a.yaml': '{{ fail (printf "%s for %s" .Values.db.password .Values.db.host) }}' });
      expect((await render(files, { set: ['db.password=swordfish,db.host=pond'] })).why).toMatch(/<redacted> for pond/);
      expect((await render(files, { set: ['db.password=sword,fish'] })).why).toMatch(/key "<redacted>" has no value/);
    });

    test('a version that nobody stated gives way to kubeVersion, and a stated one does not', async () => {
      const files = {
        ...chart('app', { 'a.yaml': faulty() }, { kubeVersion: '>=1.20.0 <1.31.0' }),
        'a.yaml': account(),
      };
      const open = await run(files);
      expect(open.findings).toMatchObject([{ rule: NODES }]);
      expect(open.notChecked).toMatchObject([{ code: 'chart-release', why: expect.stringContaining('for 1.30.3') }]);
      expect(summaryOf(await run(files, { kubernetesVersion: '1.36' }))).toEqual(['warning render-failed']);
    });

    test('what a schema refers to is not fetched', async () => {
      let requests = 0;
      const server = createServer((_, response) => response.end(`{"title": "${++requests}"}`));
      await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
      onTestFinished(() => server.close());
      const schema = JSON.stringify({ $ref: `http://127.0.0.1:${server.address().port}/schema.json` });
      const report = await run({ ...chart('app', { 'a.yaml': faulty() }), 'app/values.schema.json': schema });
      expect([placesOf(report), requests]).toEqual([['app/templates/a.yaml:8'], 0]);
    });

    test('a test hook is checked, and the notes are not', async () => {
      const hook = faulty().replace('  namespace', '  annotations: {helm.sh/hook: test}\n  namespace');
      const files = chart('app', { 'tests/a.yaml': hook, 'NOTES.txt': faulty('notes') });
      expect(placesOf(await run(files))).toEqual(['app/templates/tests/a.yaml:9']);
    });
  });

  describe('dependencies', () => {
    test('those that are absent and on are named, those of file:// are supplied, and no file changes', async () => {
      const dependencies = [
        remote('cache', { alias: 'hot', condition: 'hot.enabled' }),
        remote('cache', { alias: 'cold', condition: 'jobs.enabled' }),
        ...['~1.2.x', '>1.2.3', '> 1.2', '<2', '>=1.0.0 <2.0.0', 'v1.0.0-rc.1', '*', '2.x.x'].map((version, index) =>
          remote(`off${index}`, { version, alias: `jobs${index}`, condition: 'jobs.enabled' }),
        ),
        { name: 'near', version: '1.0.0', repository: 'file://../near' },
      ];
      const files = {
        ...chart('app', { 'a.yaml': faulty() }, { dependencies }, { hot: { enabled: true }, jobs: { enabled: false } }),
        ...chart('app/charts/old', {}, { apiVersion: 'v1' }),
        'app/Chart.lock': { dependencies: [remote('gone')], digest: 'sha256:0' },
        'app/charts/old/requirements.yaml': { dependencies: [remote('disk')] },
        ...chart('near', { 'b.yaml': faulty('near') }),
        '.git/HEAD': '',
      };
      const cwd = folder(files);
      const before = filesIn(cwd);
      const report = await run(files, { paths: ['app'] }, cwd);
      expect(placesOf(report)).toEqual(['app/templates/a.yaml:8', 'near/templates/b.yaml:8']);
      expect(whatOf(report, 'missing-dependency')).toEqual(['the dependencies cache and disk of app']);
      expect(filesIn(cwd)).toEqual(before);
      expect(placesOf(await run(files, {}, cwd))).toEqual(placesOf(report));

      rmSync(join(cwd, '.git'), { recursive: true });
      expect(placesOf(await run(files, { paths: ['app'] }, cwd))).toEqual(['app/templates/a.yaml:8']);
    });

    test('what an absent one could explain is no error', async () => {
      const templates = {
        ...second({ rbac: schedulerRbac().slice(1) }),
        'other.yaml': [account('a'), workload({ name: 'a' }), binding('ClusterRole/cache', 'lab', { name: 'a' })],
        'empty.yaml': yaml(binding('ClusterRole/view', 'lab', { name: 'b' })).replace(/ b$/m, ' {{ .Values.cache.a }}'),
      };
      const whole = await run(chart('app', templates, {}, { cache: {} }));
      expect(summaryOf(whole)).toEqual(['error invalid-rbac', 'error missing-permission', 'warning role-not-found']);
      const report = await run(chart('app', templates, { dependencies: [remote('cache')] }));
      expect(summaryOf(report)).toEqual(['warning invalid-rbac', 'warning missing-permission']);
      expect(whatOf(report, 'left-out')).toEqual([expect.stringContaining('role-not-found')]);
    });

    test('an account that narrowly misses another may be that of an absent one', async () => {
      const templates = {
        'a.yaml': [account('cache-reader'), workload({ name: 'cache-reader' })],
        'b.yaml': binding('ClusterRole/view', 'lab', { name: 'cache-readr' }),
      };
      expect(summaryOf(await run(chart('app', templates)))).toEqual(['error misspelt-subject']);
      const report = await run(chart('app', templates, { dependencies: [remote('cache')] }));
      expect(summaryOf(report)).toEqual(['warning misspelt-subject']);
    });

    test('what needs an absent library is left out, and the rest of its template is checked', async () => {
      const name = '{{ template "own.name" . }}';
      const labels = '  labels: {{- include "common.labels" (dict "context" $) | nindent 4 }}\n';
      const apiVersion = '{{ include "common.rbac.apiVersion" . }}';
      const either = (condition, one, other) => `{{- if ${condition} }}\n${one}{{- else }}\n${other}{{- end }}\n`;
      const templates = {
        '_own.tpl': `{{ define "own.name" }}{{ default (include "common.name" .) .Values.name }}{{ end }}
{{ define "own.role" }}\n${faulty('{{ include "common.other" . }}')}{{ end }}`,
        'role.yaml': faulty(name)
          .replace('rules', `${labels}rules`)
          .replace(/rbac\S+/, apiVersion),
        'uses.yaml': yaml(
          account('NAME'),
          workload({ name: 'NAME' }),
          binding('Role/NAME', 'lab', { name: 'NAME' }),
        ).replaceAll('NAME', name),
        'whole.yaml': '{{ include "own.role" . }}',
        'branch.yaml': `{{ $on := include "own.name" . }}${either('$on', faulty('on'), faulty('off'))}`,
        'rules.yaml': `${faulty('rules')}${either('include "common.on" .', nodes('list'), nodes('watch'))}`,
        'verbs.yaml': `${head('verbs')}- apiGroups: [""]\n  resources: [pods]\n  verbs: {{- include "common.verbs" . | nindent 2 }}`,
        'values.yaml': `${faulty('values')}{{- if (index .Values "common").auth.user }}\n${nodes('list')}{{- end }}`,
        'NOTES.txt': '{{ if include "common.warnings" . }}{{ end }}',
      };
      const report = await run(chart('app', templates, { dependencies: [remote('common')] }));
      expect(placesOf(report).sort()).toEqual(
        ['_own.tpl:10', 'role.yaml:9', 'rules.yaml:8', 'values.yaml:8'].map((place) => `app/templates/${place}`),
      );
      expect(whatOf(report, 'missing-dependency').sort()).toEqual([
        ...['branch', 'rules', 'values', 'verbs'].map((file) => `app/templates/${file}.yaml`),
        'the dependency common of app',
      ]);
      expect(report.notChecked.filter(({ code }) => code !== 'missing-dependency')).toEqual([]);
    });

    test('a chart that only wraps an absent one has no finding', async () => {
      const report = await run({ ...chart('app', {}, { dependencies: [remote('cache')] }), 'a.yaml': account() });
      expect([report.findings, whatOf(report, 'missing-dependency')]).toEqual([[], ['the dependency cache of app']]);
    });

    test('a finding in a packed one is at its line in Chart.yaml, and names the template', async () => {
      const long = `${'long-'.repeat(25)}role.yaml`;
      const source = folder(chart('cache', { [long]: faulty() }, { version: '1.2.3' }));
      const files = {
        ...chart('app', {}, { dependencies: [remote('queue'), remote('cache', { alias: 'hot' })] }),
        'app/charts/any.tgz': execFileSync('tar', ['-czf', '-', '-C', source, 'cache']),
      };
      expect((await run(files)).findings).toMatchObject([
        {
          file: 'app/Chart.yaml',
          message: expect.stringContaining(`templates/${long} in app/charts/any.tgz`),
          excerpt: { lines: [expect.any(String), '  - name: cache'] },
        },
      ]);
    });

    test('a link is followed within the input, where the finding names the real file, and no further', async () => {
      const cwd = folder({ ...chart('app', { 'a.yaml': account() }), 'shared/role.txt': faulty() });
      symlinkSync('../../shared/role.txt', join(cwd, 'app/templates/near.yaml'));
      symlinkSync(folder({ 'role.yaml': faulty('far') }), join(cwd, 'app/templates/far'));
      symlinkSync('..', join(cwd, 'app/templates/loop'));
      const report = await run({}, {}, cwd);
      expect(placesOf(report)).toEqual(['shared/role.txt:8']);
      expect(whatOf(report, 'stray-link').sort()).toEqual(['app/templates/far', 'app/templates/loop']);

      expect(placesOf(await run({}, { paths: ['app'] }, cwd))).toEqual(['shared/role.txt:8']);
      mkdirSync(join(cwd, 'app/.git'));
      expect(placesOf(await run({}, { paths: ['app'] }, cwd))).toEqual([]);
    });
  });

  test('required values are one warning, and what does not depend on them is checked', async () => {
    const files = chart('app', {
      '_own.tpl': '{{ define "own" }}{{ required "set the name" .Values.name }}{{ end }}',
      'a.yaml': `# ü\n${faulty('ü-{{ "a" }}-{{ template "own" . }}')}`,
      'b.yaml': `{{- if not .Values.image }}{{ fail "set the image" }}{{ end }}\n${faulty('b')}`,
      'c.yaml': `${head('c')}- {apiGroups: [""], resources: [pods], verbs: [{{ .Values.image.verb }}]}`,
      'd.yaml': yaml(binding('ClusterRole/view', 'lab', { name: 'b' })).replace(/ b$/m, ' {{ .Values.image }}'),
    });
    files['app/values.schema.json'] = JSON.stringify({ required: ['image'] });
    const report = await run(files);
    expect(summaryOf(report).sort()).toEqual(
      [NODES, NODES, 'invalid-rbac', 'render-failed'].map((name) => `warning ${name}`),
    );
    expect(report.findings[0].message).toMatch(
      /^app was checked without what fails in app\/values.schema.json, .*\/c.yaml.*image/,
    );
    const named = await openSession({ env, cwd: folder(files), paths: ['app'] });
    expect(() => requireRendered(named)).toThrow('cannot read app');
  });

  test.each([
    ['LF', (text) => text],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ])('each finding is at the line that wrote it, with %s', async (_, saved) => {
    // The comment never reaches the output.
    const here = (text) => text.replace('[nodes]', '[nodes]{{/* here */}}');
    const unused = (text) => text.replace('[nodes]', '[nodes]{{/* not */}}');
    const roles = [
      `{{- if .Values.off }}\n${unused(faulty('a'))}{{- else }}\n${here(faulty('a'))}{{- end }}\n`,
      `${head('b')}{{- if gt 1 2 }}\n${unused(nodes('list'))}{{- end }}\n${nodes().replace('nodes', 'pods')}${here(nodes())}`,
      `${head('c')}{{- range .Values.verbs }}\n${pods('{{ . }}')}{{- end }}\n`,
      `${head('d')}${nodes().replace('nodes', 'pods')}{{- with .Values.rules }}\n{{- toYaml . | nindent 0 }}\n{{- end }}\n`,
      `${head('e')}  {{- include "rules" . | nindent 2 }}\n`,
      `${head('f')}{{ toYaml .Values.set }}{{/* here */}}\n`,
      `${head('g')}{{ tpl .Values.text . }}\n`,
      `${head('j')}${pods('{{ index .Values "own-verb" }}')}`,
      `${head('k')}${pods('lsit, {{ first .Values.verbs }}{{/* here */}}')}`,
      `${head('m')}{{ toYaml .Values.first }}\n{{ toYaml .Values.second }}\n`,
      `${head('l')}{{ .Files.Get "files/rules.yaml" }}\n`,
      `{{- range $path, $_ := .Files.Glob "roles/*" }}\n---\n{{ $.Files.Get $path }}{{ end }}`,
    ];
    const marked = nodes().replace('[nodes]', '[nodes] # here');
    const files = {
      ...chart('app', {
        'roles.yaml': saved(roles.join('---\n')),
        '_rules.tpl': saved(
          `{{- define "unused" -}}\n${nodes()}{{- end }}\n{{- define "rules" -}}\n${here(nodes())}{{- end }}`,
        ),
      }),
      'app/values.yaml': saved(
        `verbs:\n- get\n- lsit # here\nown-verb: lsit # here\nfirst:\n${pods('get, wacth').trimEnd()} # here\nsecond:\n${marked.replace('get', 'list')}rules:\n${nodes()}text: |\n${marked.replace(/^(?=.)/gm, '  ')}`,
      ),
      'app/files/rules.yaml': saved(marked),
      'app/roles/a.yaml': saved(`${yaml(role('n', 'lab', rule('get', 'pods')))}---\n${head('o')}${marked}`),
      'app/crds/roles.yaml': `${yaml(role('h', 'lab', rule('get', 'pods')))}---\n${head('i')}${marked}`,
      'own.yaml': saved(`rules:\n${nodes().replace('nodes', 'pods')}${marked}`),
    };
    const cwd = folder(files);
    const setValues = ['set[0].apiGroups[0]=,set[0].resources={nodes},set[0].verbs={get}'];
    const expected = Object.keys(files).flatMap((file) =>
      read(cwd, file)
        .split('\n')
        .flatMap((line, index) => (line.includes(' here') ? `${file}:${index + 1}` : [])),
    );
    expect(expected).toHaveLength(14);
    expect(placesOf(await run(files, { values: ['own.yaml'], setValues }, cwd)).sort()).toEqual(expected.sort());
  });

  test('a comment in a template ignores a finding that is shown at a value', async () => {
    const template = `${head('a')}${pods('{{ .Values.verb }}').trimEnd()} # schedkit-ignore unknown-verb: it is meant`;
    const { findings, ignored } = await run(chart('app', { 'a.yaml': template }, {}, { verb: 'lsit' }));
    expect([findings, ignored]).toMatchObject([[], [{ file: 'app/values.yaml' }]]);
  });

  test('a fault in a config that is printed from the values is at its value', async () => {
    const files = second({ fields: { parallelism: 99 } });
    const [config] = objectsOf(files['config.yaml'].data['config.yaml']);
    const holder = yaml(files['config.yaml']).replace(
      /(?<=config.yaml: \|\n).*/s,
      '{{ toYaml .Values.config | indent 4 }}',
    );
    const values = { config: { ...config, parallelism: 0 } };
    expect((await run(chart('app', { ...files, 'config.yaml': holder }, {}, values))).findings).toMatchObject([
      { rule: 'config-invalid', file: 'app/values.yaml', excerpt: { lines: [expect.any(String), '  parallelism: 0'] } },
    ]);
  });
});

test('a file that is reached through a link goes by its own name, if it lies in the input', async () => {
  const [cwd, elsewhere] = [folder({ 'z/a.yaml': faulty('a'), 'z/b.yaml': faulty('b') }), folder({ c: faulty('c') })];
  mkdirSync(join(cwd, 'links'));
  symlinkSync('../z/a.yaml', join(cwd, 'links/a.yaml'));
  symlinkSync('../z', join(cwd, 'links/folder'));
  symlinkSync(join(elsewhere, 'c'), join(cwd, 'links/c.yaml'));
  symlinkSync(cwd, join(elsewhere, 'home'));
  const names = ['links/c.yaml:8', 'z/a.yaml:8', 'z/b.yaml:8'];
  expect(placesOf(await checkFiles({}, {}, cwd))).toEqual(names);
  expect(placesOf(await checkFiles({}, { paths: ['home'] }, elsewhere))).toEqual(names.map((name) => `home/${name}`));
});
