import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { Field } from '../../core/documents/field.js';
import { objectsIn } from '../../core/documents/objects.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import { spanInTemplate } from '../../core/origins/template-lines.js';
import { culpritInKustomization } from '../../core/engine/failed-renders.js';
import type { Entry } from '../../core/engine/session.js';
import { onPath } from '../binaries/executables.js';
import type { RenderContext, Renderer } from './generator.js';

const NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
/** What kustomize would download or clone. */
const REMOTE = /^([a-z+]+:\/\/|git::|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i;

export const isKustomization = (path: string): boolean => NAMES.includes(basename(path));

/** A kustomization with all that it draws on, through every base. */
export interface Kustomization {
  readonly folder: Entry;
  readonly source: Source;
  /** A component is built only as part of another. */
  readonly isComponent: boolean;
  readonly files: Source[];
  /** Those of its files that are read as YAML, with the kustomizations themselves. */
  readonly manifests: Source[];
  readonly bases: Set<string>;
  readonly remote: string[];
}

const LOADED =
  /^(resources|bases|components|crds|patches.*|\w+Generator|generators|transformers|validators|configurations|replacements|openapi)$/;

export function readKustomization(file: Entry, { store }: RenderContext): Kustomization {
  const source = store.read(file.path, file.name);
  const folder = { path: dirname(file.path), name: dirname(file.name) };
  const found = {
    folder,
    source,
    isComponent: firstRoot(source).get('kind').text === 'Component',
    files: [] as Source[],
    manifests: [] as Source[],
    bases: new Set<string>(),
    remote: [] as string[],
  };
  const read = (path: string) => store.read(path, join(folder.name, relative(folder.path, path)));
  const follow = (kustomization: Source, base: string) => {
    found.manifests.push(kustomization);
    const written = firstRoot(kustomization).entries.flatMap(([key, field]) =>
      LOADED.test(key) ? field.leaves.map(({ text = '' }) => ({ key, text })) : [],
    );
    for (const { key, text } of written.filter((each) => each.text && !/[\n\0]/.test(each.text))) {
      const path = resolve(base, text.replace(/^[\w.-]+=/, ''));
      if (REMOTE.test(text)) found.remote.push(text);
      if (text.startsWith('/') || !existsSync(path)) continue;
      const inner = NAMES.map((name) => join(path, name)).find(existsSync);
      if (statSync(path).isFile()) {
        found.files.push(read(path));
        // A generator takes any file as data.
        if (!key.endsWith('Generator')) found.manifests.push(read(path));
      } else if (inner && path !== folder.path && !found.bases.has(path)) {
        found.bases.add(path);
        follow(read(inner), path);
      }
    }
  };
  follow(source, folder.path);
  return found;
}

function commandFor({ folder, remote }: Kustomization, env: NodeJS.ProcessEnv): Renderer['command'] {
  if (remote.length) return { code: 'remote', why: 'kustomize would load a base or a file from the network' };
  const [kustomize, kubectl] = [onPath('kustomize', env), onPath('kubectl', env)];
  if (kustomize) return { label: 'kustomize build', binary: kustomize, args: () => ['build', folder.path] };
  if (kubectl)
    return {
      label: 'kubectl kustomize',
      binary: kubectl,
      args: (_workspace, kubeconfig) => ['kustomize', folder.path, `--kubeconfig=${kubeconfig}`],
    };
  return { code: 'missing-tool', why: 'neither kustomize nor kubectl is on PATH' };
}

/** kustomize wraps these two causes in a paragraph for each base on the way. */
function unloadable(output: string, folder: Entry): Pick<FailedRender, 'code' | 'why'> | undefined {
  if (/security; file '[^']+' is not in or below/.test(output))
    return { code: 'outside-file', why: 'kustomize refuses to load a file from outside the folder of a kustomization' };
  const missing = /evalsymlink failure on '([^']+)' : lstat [^']+: no such file/.exec(output)?.[1];
  if (missing === undefined) return undefined;
  const name = join(folder.name, relative(folder.path, resolve(folder.path, missing)));
  return { code: 'missing-file', why: `a kustomization lists ${name}, which does not exist` };
}

export function kustomizeRenderer(kustomization: Kustomization, { env }: RenderContext): Renderer {
  const { folder, source, files, manifests } = kustomization;
  const written = files
    .filter(({ name }) => /\.(ya?ml|json)$/i.test(name))
    .flatMap((file) => parse(file).documents.flatMap(objectsIn));
  return {
    tool: 'kustomize',
    folder,
    definition: source,
    files: () => manifests,
    values: () => files,
    command: commandFor(kustomization, env),
    readFailure: (output) => unloadable(output, folder) ?? { culprit: culpritInKustomization(output, manifests) },
    writtenAt(generated) {
      const { document } = generated.field;
      const [built] = objectsIn(document);
      const data = Field.root(document)
        .get('data')
        .entries.map(([, value]) => value.text);
      // Prefixes, suffixes and hashes are added to a name, so the longest name within it is the original.
      const [original] = written
        .filter(({ kind, name }) => kind === built?.kind && built.name.includes(name))
        .sort(
          (a, b) =>
            b.name.length - a.name.length ||
            b.field.document.end - b.field.document.start - (a.field.document.end - a.field.document.start),
        );
      return spanInTemplate(
        generated,
        original?.field.document.source ?? files.find(({ text }) => data.includes(text)) ?? source,
      );
    },
  };
}
