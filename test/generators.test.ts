import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYamlDocuments } from '../src/core/documents/emit.js';
import { onPath } from '../src/node/binaries/executables.js';
import { checkFiles, filesIn, folder, summaryOf } from './support/files.js';
import { config, object, second } from './support/manifests.js';
import { toolsPath } from './support/real.js';

const text = (content) => toYamlDocuments([content].flat());
const healthy = second();
const env = { PATH: toolsPath };

const chart = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'batch', version: '1.0.0' },
  'chart/values.yaml': { workers: 4 },
  'chart/templates/config.yaml':
    `{{- /* the config */}}\n${text(second({ fields: { parallelism: 99 } })['config.yaml'])}`
      .replace('99', '{{ .Values.workers }}')
      .replace('lab', '{{ .Release.Namespace }}'),
  'chart/templates/deployment.yaml': text(healthy['deployment.yaml']).replace('lab', '{{ .Release.Namespace }}'),
  'chart/templates/rbac.yaml': text(healthy['rbac.yaml']).replace('lab', '{{ .Release.Namespace }}'),
  'zero.yaml': { workers: 0 },
};

const overlay = (own) => ({
  'kustomization.yaml': {
    resources: ['../base'],
    configMapGenerator: [{ name: 'batch', namespace: 'lab', files: ['config.yaml'] }],
  },
  'config.yaml': config({ leaderElection: { leaderElect: false }, profiles: [{ schedulerName: 'batch' }], ...own }),
});
const under = (prefix, files) => Object.entries(files).map(([name, content]) => [`${prefix}/${name}`, content]);
const overlays = Object.fromEntries([
  ...under('base', {
    'kustomization.yaml': { resources: ['rbac.yaml', 'deployment.yaml'] },
    'rbac.yaml': healthy['rbac.yaml'],
    'deployment.yaml': healthy['deployment.yaml'],
  }),
  ...under('dev', overlay({ parallelism: 0 })),
  ...under('prod', overlay({})),
]);

describe.skipIf(!toolsPath)('with the real tools', () => {
  test('a chart is rendered with its values and namespace, and a finding names the template', async () => {
    expect((await checkFiles(chart, { env, namespace: 'lab' })).findings).toEqual([]);
    const { findings } = await checkFiles(chart, { env, namespace: 'lab', paths: ['chart'], values: ['zero.yaml'] });
    expect(findings).toMatchObject([
      {
        rule: 'config-invalid',
        file: 'chart/templates/config.yaml',
        excerpt: { lines: [expect.any(String), '    parallelism: {{ .Values.workers }}'] },
      },
    ]);
  });

  test('a chart gets a diff, and its templates stay as they are', async () => {
    const cwd = folder(chart);
    const before = filesIn(cwd);
    const report = await checkFiles(chart, { env, namespace: 'prod', fix: true }, cwd);
    expect(new Set(report.findings.map(({ rule }) => rule))).toEqual(new Set(['subject-namespace']));
    expect([report.changes, filesIn(cwd)]).toMatchObject([
      [{ written: false, diff: expect.stringContaining('+    namespace: prod') }],
      before,
    ]);
  });

  test("helm's own failure is passed on", () =>
    expect(
      checkFiles(
        { 'chart/Chart.yaml': chart['chart/Chart.yaml'], 'chart/templates/a.yaml': '{{ fail "set the image" }}' },
        { env, paths: ['chart'] },
      ),
    ).rejects.toThrow(/cannot read chart: helm template failed.*set the image/));

  test.each(['kustomize', 'kubectl'])('overlays are built one by one with %s', async (tool) => {
    const bin = folder();
    symlinkSync(onPath(tool, env), join(bin, tool));
    const report = await checkFiles(overlays, { env: { PATH: bin } });
    expect(report.findings).toMatchObject([{ rule: 'config-invalid', file: 'dev/config.yaml', line: 7 }]);
    expect(report.schedulers.map(({ file }) => file)).toEqual(['base/deployment.yaml', 'base/deployment.yaml']);
  });
});

test('a missing tool stops the command for a folder that was named, and is listed for one that was met', async () => {
  await expect(checkFiles(chart, { paths: ['chart'] })).rejects.toThrow('helm is not on PATH');
  const report = await checkFiles({ ...chart, ...overlays, 'a.yaml': object('Namespace', 'lab') });
  expect([summaryOf(report), report.notChecked.map(({ what }) => what)]).toEqual([
    ['warning render-failed', 'warning render-failed'],
    ['chart', 'dev', 'prod'],
  ]);
});

test('a remote base is not fetched', () =>
  expect(checkFiles({ 'kustomization.yaml': { resources: ['https://127.0.0.1:1/base'] } }, { env })).rejects.toThrow(
    'from the network',
  ));
