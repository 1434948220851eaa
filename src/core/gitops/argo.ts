// Argo CD's Application.
import posix from 'path-browserify';
import type { Field } from '../documents/field.js';
import { hasMarkedPlaceholder } from '../documents/placeholders.js';
import { embeddedSource } from '../documents/source.js';
import { assignment, inlineValues, nameOfRepository, type ChartDelivery, type Lead } from './delivery.js';
import type { Overlay } from './overlay.js';

const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc\b.*)$/;

/** `[OLD=]NEW[:TAG][@DIGEST]`, as `kustomize edit set image` takes it. */
function imageOf(text: string): object {
  const [, old, newName, newTag, digest] = /^(?:(.+?)=)?(.*?)(?::([\w.-]+))?(?:@(.+))?$/s.exec(text) ?? [];
  return { name: old ?? newName, newName, ...(newTag && { newTag }), ...(digest && { digest }) };
}

function overlayOf(kustomize: Field): Overlay {
  const images = kustomize.get('images');
  const same = ['namespace', 'namePrefix', 'nameSuffix', 'patches', 'components'];
  return {
    ...Object.fromEntries(same.map((key) => [key, kustomize.get(key)])),
    images: images.with(images.texts.map(imageOf)),
  };
}

/** The path of a values file from the top of its source's repository, if it lies there. */
function valuesPath(written: string, source: Field, sources: readonly Field[]): string | undefined {
  const [, reference, rest = ''] = /^\$([\w-]+)\/(.*)$/s.exec(written) ?? [];
  const repositoryOf = (each?: Field) => nameOfRepository(each?.get('repoURL').text ?? '');
  if (reference) {
    const holder = sources.find((each) => each.get('ref').text === reference);
    return holder && repositoryOf(holder) === repositoryOf(source) ? rest : undefined;
  }
  if (written.includes('://') || hasMarkedPlaceholder(written)) return undefined;
  return written.startsWith('/') ? written : posix.join(source.get('path').text ?? '', written);
}

function chartOf(source: Field, sources: readonly Field[], name: string, namespace = '') {
  const helm = source.get('helm');
  const isOptional = helm.get('ignoreMissingValueFiles').value === true;
  const files = helm
    .get('valueFiles')
    .texts.map((written) => ({ written, file: valuesPath(written, source, sources) }));
  const [object, text] = [helm.get('valuesObject'), helm.get('values')];
  const environment = (value: string) =>
    value.replace(/\$\{?ARGOCD_APP_NAME(SPACE)?\b\}?/g, (_, isNamespace) => (isNamespace ? namespace : name));
  const parameters = (isString: boolean) =>
    helm
      .get('parameters')
      .items.filter((each) => (each.get('forceString').value === true) === isString)
      .map((each) => assignment(each.get('name').text ?? '', environment(each.get('value').scalar ?? '')));
  const chart: ChartDelivery = {
    name: helm.get('releaseName').nonEmpty ?? name,
    values: [
      ...files.flatMap(({ file }) => (file === undefined ? [] : { file, isOptional })),
      ...(object.exists || !text.nonEmpty ? inlineValues(object) : [embeddedSource(text)]),
    ],
    set: parameters(false),
    setString: parameters(true),
    kubernetesVersion: helm.get('kubeVersion').nonEmpty,
    apiVersions: helm.get('apiVersions').texts,
  };
  const lacks = [
    ...files.flatMap(({ written, file }) => (file === undefined ? `the values file ${written}` : [])),
    ...(helm.get('fileParameters').items.length ? ['its fileParameters'] : []),
  ];
  return { chart, lacks };
}

/** `application` is an Application, or what an ApplicationSet makes of its template. */
export function leadsOfApplication(application: Field): Lead[] {
  const spec = application.get('spec');
  const name = application.get('metadata', 'name').text ?? '';
  const listed = spec.get('sources').items;
  const sources = listed.length ? listed : [spec.get('source')];
  const destination = spec.get('destination');
  const cluster = destination.get('name').nonEmpty ?? destination.get('server').nonEmpty;
  return sources.flatMap((source): Lead | [] => {
    const path = source.get('path').nonEmpty;
    if (source.get('chart').nonEmpty) return {};
    if (path === undefined) return source.get('ref').exists ? [] : {};
    if (source.get('plugin').exists) return { why: 'a plugin of Argo CD renders it' };
    const namespace = source.get('helm', 'namespace').nonEmpty ?? destination.get('namespace').nonEmpty;
    const directory = source.get('directory');
    // Argo CD looks at the folder only if the source names no tool.
    const tool = ['helm', 'kustomize', 'directory'].find((key) => source.get(key).exists);
    const mayBe = (key: string) => (tool ?? key) === key;
    const filter = {
      recurse: directory.get('recurse').value === true,
      include: directory.get('include').nonEmpty,
      exclude: directory.get('exclude').nonEmpty,
    };
    return {
      name,
      path,
      repository: source.get('repoURL').text,
      cluster: cluster === undefined || OWN_CLUSTER.test(cluster) ? undefined : cluster,
      namespace,
      overlay: mayBe('kustomize') ? overlayOf(source.get('kustomize')) : undefined,
      filter: mayBe('directory') ? filter : undefined,
      ...(mayBe('helm') ? chartOf(source, sources, name, namespace) : { lacks: [] }),
    };
  });
}
