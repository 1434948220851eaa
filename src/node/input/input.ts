import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { DISTRIBUTIONS } from '../../core/distributions/index.js';
import { isUnitFile } from '../../core/distributions/systemd/unit-file.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry, Input } from '../../core/engine/session.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import type { NotChecked } from '../../core/setup/launch.js';
import { isStaticPodFile } from '../../core/setup/workload.js';
import { FileStore, readNamedFile, slashed, sourceOfBytes } from './file-store.js';
import { generate, type Generator } from './generator.js';
import { helmGenerator } from './helm.js';
import { HostRoot } from './host-root.js';
import { isKustomization, kustomizeGenerator, readKustomization } from './kustomize.js';
import { filesOnDisk } from './node-files.js';
import { requireReadableSize } from './size-limit.js';
import { filesUnder, targetOf, type Walk } from './walk.js';

export interface InputOptions {
  /** Files and folders; `-` is `stdin`. */
  readonly paths?: readonly string[];
  readonly stdin?: AsyncIterable<Uint8Array | string> | Uint8Array | string;
  /** A folder that stands for the node's `/`. */
  readonly hostRoot?: string;
  /** For objects that name none. */
  readonly namespace?: string;
  /** Values files for every Helm chart in the input. */
  readonly values?: readonly string[];
  /** What relative paths start from. Default: the working directory. */
  readonly cwd?: string;
  /** Where `PATH` is read to find helm, kustomize and kubectl, and what they run with. Default: none. */
  readonly env?: NodeJS.ProcessEnv;
}

const isCandidate = (path: string) => /\.(ya?ml|json)$/i.test(path) || isUnitFile(path) || isStaticPodFile(path);

export async function readStream(name: string, stream: NonNullable<InputOptions['stdin']>): Promise<Source> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of typeof stream === 'string' || stream instanceof Uint8Array ? [stream] : stream) {
    requireReadableSize(name, (size += chunk.length));
    chunks.push(Buffer.from(chunk));
  }
  return sourceOfBytes(name, Buffer.concat(chunks), 'stdin');
}

function standardFiles(root: HostRoot, walk: Walk): Entry[] {
  // A node has many links and units that have nothing to do with a scheduler.
  const quiet = {
    ...walk,
    skip: (entry: NotChecked) => (/no such file|not a folder/.test(entry.why) ? undefined : walk.skip(entry)),
  };
  return DISTRIBUTIONS.flatMap(({ locations = [] }) => locations)
    .flatMap((location) =>
      filesUnder(
        { path: root.appearance(location), name: join(root.name, location) },
        quiet,
        location.includes('systemd'),
      ),
    )
    .filter(({ path }) => !/\.(wants|requires)[/\\]/.test(path));
}

export async function readInput(
  options: InputOptions,
  isIgnored: Walk['isIgnored'],
  release: string | undefined,
): Promise<Input> {
  const { paths = [], cwd = '.', env = {}, namespace } = options;
  const store = new FileStore();
  const notChecked: NotChecked[] = [];
  const root = options.hostRoot === undefined ? undefined : new HostRoot(options.hostRoot, cwd);
  const walk: Walk = { root, isIgnored, skip: (entry) => notChecked.push(entry) };
  const sources = new Set<Source>();
  const given = new Set<string | undefined>();
  const entries = root ? standardFiles(root, walk) : [];
  for (const name of new Set(paths)) {
    const path = resolve(cwd, name);
    if (name === '-') sources.add(await readStream('stdin', options.stdin ?? ''));
    else if (!existsSync(path) || !(statSync(path).isFile() || statSync(path).isDirectory()))
      sources.add(readNamedFile(name, cwd));
    else if (!isIgnored(path)) for (const entry of filesUnder({ path, name }, walk)) entries.push(entry);
    given.add(path);
  }

  /** What fails for a path that the user named stops the command; for one that was only met, it is listed. */
  const attempt = async (entry: Entry, read: () => Promise<void> | void, isNamed = given.has(entry.path)) => {
    try {
      await read();
    } catch (error) {
      if (error instanceof SchedkitError && error.code === 'limit') throw error;
      if (isNamed)
        throw new SchedkitError(
          error instanceof SchedkitError ? error.code : 'unreadable',
          `cannot read ${entry.name}: ${causeOf(error)}`,
        );
      notChecked.push({ what: entry.name, why: causeOf(error) });
    }
  };
  const build = (folder: Entry, marker: string | undefined, generator: () => Generator) =>
    attempt(
      folder,
      async () => void sources.add(await generate(folder, generator(), env)),
      given.has(folder.path) || given.has(marker),
    );

  const kustomizations: ReturnType<typeof readKustomization>[] = [];
  for (const entry of entries.filter(({ path }) => isKustomization(path)))
    await attempt(entry, () => void kustomizations.push(readKustomization(entry, store)));
  const claimed = new Set(kustomizations.flatMap(({ source, files }) => [source, ...files]));
  for (const entry of entries) {
    if (basename(entry.path) === 'Chart.yaml') {
      const chart = { path: dirname(entry.path), name: dirname(entry.name) };
      const values = (options.values ?? []).map((path) => resolve(cwd, path));
      await build(chart, entry.path, () => helmGenerator(chart, { values, namespace, release }, env, store));
    } else if (given.has(entry.path) || isCandidate(entry.path)) {
      await attempt(entry, () => {
        const source = store.read(entry.path, entry.name, targetOf(entry.path, root));
        if (!claimed.has(source)) sources.add(source);
      });
    } else if (/\.ya?ml\.(j2|tpl|tmpl|gotmpl|template|in)$/i.test(entry.path))
      notChecked.push({ what: entry.name, why: 'it is a template; check its rendered output' });
  }
  // A base is checked through the overlays that complete it.
  const bases = new Set(kustomizations.flatMap((each) => [...each.bases]));
  for (const each of kustomizations.filter(
    ({ folder, isComponent }) => !isComponent && (given.has(folder.path) || !bases.has(folder.path)),
  )) {
    await build(each.folder, each.source.path, () => kustomizeGenerator(each, env));
  }
  return {
    sources: [...sources],
    named: new Set([...given].map((path) => path && slashed(path))),
    files: filesOnDisk(entries, root, store),
    notChecked,
  };
}
