import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { partsOf } from '../../src/core/engine/parts.js';
import { openSession } from '../../src/node/session.js';
import { folder } from './files.js';
import { withTools } from './kustomize.js';
import { account, object } from './manifests.js';

export const REPOSITORY = 'https://git.example.test/team/fleet.git';
const OWN = { kind: 'GitRepository', name: 'flux-system' };

export const flux = (name, path, spec) =>
  object(
    'Kustomization',
    name,
    'flux-system',
    { spec: { sourceRef: OWN, path, ...spec } },
    'kustomize.toolkit.fluxcd.io/v1',
  );

export const helmRelease = (spec, chart) =>
  object(
    'HelmRelease',
    'shop',
    'lab',
    { spec: { chart: { spec: { chart: './charts/app', sourceRef: OWN, ...chart } }, ...spec } },
    'helm.toolkit.fluxcd.io/v2',
  );

export const application = (name, source, destination = {}) =>
  object(
    'Application',
    name,
    'argocd',
    {
      spec: {
        ...(Array.isArray(source) ? { sources: source } : { source: { repoURL: REPOSITORY, ...source } }),
        destination: { server: 'https://kubernetes.default.svc', namespace: 'shop', ...destination },
      },
    },
    'argoproj.io/v1alpha1',
  );

/** A chart whose account shows the release, the namespace and the values `a` and `b`. */
export const CHART = {
  'charts/app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'charts/app/values.yaml': { a: 'own', b: 'own' },
  'charts/app/templates/account.yaml': toYamlDocuments([account('NAME', 'SPACE')])
    .replace('NAME', '{{ .Release.Name }}.{{ .Values.a }}.{{ .Values.b }}')
    .replace('SPACE', '{{ .Release.Namespace }}'),
};

/** Each account that is read, as `namespace/name`. */
export async function accountsIn(files, options) {
  const { input } = await openSession({ cwd: folder(files), paths: ['.'], ...withTools, ...options });
  return partsOf(input)
    .parts.flatMap(({ objects }) => objects.filter(({ kind }) => kind === 'ServiceAccount'))
    .map(({ namespace = '', name }) => `${namespace}/${name}`)
    .sort();
}

export const gapsOf = ({ notChecked }) => notChecked.map(({ what, why }) => `${what}: ${why}`);
