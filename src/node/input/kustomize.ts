import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Field } from '../../core/documents/field.js';
import { objectsIn } from '../../core/documents/objects.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { SchedkitError } from '../../core/errors.js';
import { onPath } from '../binaries/executables.js';
import type { FileStore } from './file-store.js';
import type { Generator } from './generator.js';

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
  readonly bases: Set<string>;
  readonly remote: string[];
}

const LOADED =
  /^(resources|bases|components|crds|patches.*|\w+Generator|generators|transformers|validators|configurations|replacements|openapi)$/;

export function readKustomization(file: Entry, store: FileStore): Kustomization {
  const source = store.read(file.path, file.name);
  const folder = { path: dirname(file.path), name: dirname(file.name) };
  const found = {
    folder,
    source,
    isComponent: firstRoot(source).get('kind').text === 'Component',
    files: [] as Source[],
    bases: new Set<string>(),
    remote: [] as string[],
  };
  const read = (path: string) => store.read(path, join(folder.name, relative(folder.path, path)));
  const follow = (kustomization: Source, base: string) => {
    const written = firstRoot(kustomization).entries.flatMap(([key, field]) =>
      LOADED.test(key) ? field.leaves.flatMap(({ text }) => text ?? []) : [],
    );
    for (const text of written.filter((each) => each && !each.includes('\n') && !each.includes('\0'))) {
      const path = resolve(base, text.replace(/^[\w.-]+=/, ''));
      if (REMOTE.test(text)) found.remote.push(text);
      if (text.startsWith('/') || !existsSync(path)) continue;
      const inner = NAMES.map((name) => join(path, name)).find(existsSync);
      if (statSync(path).isFile()) found.files.push(read(path));
      else if (inner && path !== folder.path && !found.bases.has(path)) {
        found.bases.add(path);
        follow(read(inner), path);
      }
    }
  };
  follow(source, folder.path);
  return found;
}

export function kustomizeGenerator(
  { folder, source, files, remote }: Kustomization,
  env: NodeJS.ProcessEnv,
): Generator {
  if (remote[0])
    throw new SchedkitError(
      'usage',
      `it loads ${remote[0]} from the network; build it yourself, and pipe the result to "schedkit check -"`,
    );
  const [kustomize, kubectl] = [onPath('kustomize', env), onPath('kubectl', env)];
  const binary = kustomize ?? kubectl;
  if (!binary)
    throw new SchedkitError(
      'missing-tool',
      'it is a kustomization, and neither kustomize nor kubectl is on PATH; install one',
    );
  const written = files
    .filter(({ name }) => /\.(ya?ml|json)$/i.test(name))
    .flatMap((file) => parse(file).documents.flatMap(objectsIn));
  return {
    label: kustomize ? 'kustomize build' : 'kubectl kustomize',
    binary,
    args: (kubeconfig) =>
      kustomize ? ['build', folder.path] : ['kustomize', folder.path, `--kubeconfig=${kubeconfig}`],
    templateOf(document) {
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
      return original?.field.document.source ?? files.find(({ text }) => data.includes(text)) ?? source;
    },
  };
}
