import { existsSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { NODE_LOCATIONS } from '../../core/distributions/catalog.js';
import type { Source } from '../../core/documents/source.js';
import { isWorthReading } from '../../core/engine/parts.js';
import type { Entry, Input } from '../../core/engine/session.js';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import type { Gap } from '../../core/statement.js';
import { FileStore, readNamedFile, slashed, sourceOfBytes } from './file-store.js';
import { generate, type RenderContext, type Renderer } from './generator.js';
import { helmRenderer } from './helm.js';
import { HostRoot } from './host-root.js';
import { isKustomization, kustomizeRenderer, readKustomization } from './kustomize.js';
import { filesOnDisk } from './node-files.js';
import { insideOf } from './repository.js';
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
  /** Values for every Helm chart in the input, as helm's `--set` takes them. */
  readonly setValues?: readonly string[];
  /** What charts find in the cluster beside the API of its release, such as `monitoring.coreos.com/v1`. */
  readonly apiVersions?: readonly string[];
  /** What relative paths start from. Default: the working directory. */
  readonly cwd?: string;
  /** Where `PATH` is read to find helm, kustomize and kubectl, and what they run with. Default: none. */
  readonly env?: NodeJS.ProcessEnv;
}

export async function readStream(name: string, stream: NonNullable<InputOptions['stdin']>): Promise<Source> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of typeof stream === 'string' || stream instanceof Uint8Array ? [stream] : stream) {
    requireReadableSize(name, (size += chunk.length));
    chunks.push(Buffer.from(chunk));
  }
  return sourceOfBytes(name, Buffer.concat(chunks), 'stdin');
}

/** The files in which the distributions describe a node. */
export function standardFiles(root: HostRoot, walk: Walk): Entry[] {
  // A node has only some of these, and many dead links that have nothing to do with a scheduler.
  const onUnreadable: Walk['onUnreadable'] = (entry, error) => {
    if (!['ENOENT', 'ENOTDIR'].includes(errnoOf(error) ?? '')) walk.onUnreadable(entry, error);
  };
  return NODE_LOCATIONS.flatMap((path) =>
    filesUnder({ path: root.appearance(path), name: join(root.name, path) }, { ...walk, onUnreadable }),
  );
}

export async function readInput(
  options: InputOptions,
  isIgnored: Walk['isIgnored'],
  cluster: Pick<RenderContext, 'kubernetesVersion' | 'isVersionAssumed' | 'learnt'>,
): Promise<Input> {
  const { paths = [], cwd = '.', env = {}, namespace } = options;
  const gaps: Gap[] = [];
  const root = options.hostRoot === undefined ? undefined : new HostRoot(options.hostRoot, cwd);
  const onUnreadable: Walk['onUnreadable'] = ({ name }, error) =>
    gaps.push({ code: 'unreadable', what: name, why: causeOf(error) });
  const walk: Walk = { root, isIgnored, onUnreadable };
  const sources = new Set<Source>();
  const named = new Set(paths.map((name) => resolve(cwd, name)));
  const isInside = insideOf([...named]);
  const store = new FileStore(root ? undefined : isInside);
  const entries = root ? standardFiles(root, walk) : [];
  for (const name of new Set(paths)) {
    const path = resolve(cwd, name);
    if (name === '-') sources.add(await readStream('stdin', options.stdin ?? ''));
    else if (!existsSync(path) || !(statSync(path).isFile() || statSync(path).isDirectory()))
      sources.add(readNamedFile(name, cwd));
    else if (!isIgnored(path)) for (const entry of filesUnder({ path, name }, walk)) entries.push(entry);
  }

  /** A file that the user named and that cannot be read stops the command; one that was only met is listed. */
  const attempt = <T>(entry: Entry, read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (error instanceof SchedkitError && error.code === 'limit') throw error;
      if (named.has(entry.path)) throw new SchedkitError('unreadable', `cannot read ${entry.name}: ${causeOf(error)}`);
      onUnreadable(entry, error);
      return undefined;
    }
  };
  const failedRenders: FailedRender[] = [];
  const render = async (renderer: Renderer) => {
    const isNamed = named.has(renderer.folder.path) || named.has(resolve(renderer.definition.path ?? ''));
    const result = await generate(renderer, isNamed, env);
    gaps.push(...(renderer.gaps ?? []));
    if ('text' in result) sources.add(result);
    else if (isNamed && result.code === 'missing-tool') throw renderError(result);
    else failedRenders.push(result);
  };

  const context = { ...cluster, env, store, apiVersions: options.apiVersions ?? [], isInside };
  const kustomizations = entries
    .filter(({ path }) => isKustomization(path))
    .flatMap((entry) => attempt(entry, () => readKustomization(entry, context)) ?? []);
  const claimed = new Set(kustomizations.flatMap(({ source, files }) => [source, ...files]));
  const values = (options.values ?? []).map((name) => readNamedFile(name, cwd));
  for (const entry of entries) {
    if (basename(entry.path) === 'Chart.yaml') {
      const renderer = attempt(entry, () =>
        helmRenderer(entry, { values, namespace, set: options.setValues }, context),
      );
      if (renderer) await render(renderer);
    } else if (named.has(entry.path) || isWorthReading(slashed(entry.path))) {
      const source = attempt(entry, () => store.read(entry.path, entry.name, targetOf(entry.path, root)));
      if (source && !claimed.has(source)) sources.add(source);
    }
  }
  // A base, like a component, is checked through the overlays that complete it.
  const bases = new Set(kustomizations.flatMap((each) => [...each.bases]));
  for (const each of kustomizations) {
    const { name, path } = each.folder;
    if (!each.isComponent && (named.has(path) || !bases.has(path))) await render(kustomizeRenderer(each, context));
    else if (!bases.has(path))
      gaps.push({ code: 'not-rendered', what: name, why: 'it is a component that no kustomization in the input uses' });
  }
  return {
    sources: [...sources],
    named: new Set([...named].map(slashed)),
    files: filesOnDisk(entries, root, store),
    failedRenders,
    gaps,
  };
}

/** The error with which a command stops that cannot do without a chart or a kustomization. */
export function renderError({ name, code, why }: FailedRender): SchedkitError {
  const way = code === 'tool-failed' ? '' : '; render it yourself, and pipe the result to "schedkit check -"';
  return new SchedkitError(
    code === 'missing-tool' ? code : code === 'remote' ? 'usage' : 'process',
    `cannot read ${name}: ${why}${way}`,
  );
}
