import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { NODE_LOCATIONS } from '../../core/distributions/catalog.js';
import { distinct } from '../../core/documents/objects.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry, Input } from '../../core/engine/session.js';
import { causeOf, errnoOf, SchedkitError } from '../../core/errors.js';
import { rewritten } from '../../core/gitops/substitution.js';
import type { Gap } from '../../core/statement.js';
import { readApplied } from './applied.js';
import { FileStore, readNamedFile, slashed, sourceOfBytes } from './file-store.js';
import type { RenderContext } from './generator.js';
import { HostRoot } from './host-root.js';
import { unlistedAmong, type Kustomization } from './kustomize.js';
import { filesOnDisk } from './node-files.js';
import type { ProjectConfig } from './project-config.js';
import { Readings, type GivenSettings, type UnitReading } from './readings.js';
import { insideOf } from './repository.js';
import { requireReadableSize } from './size-limit.js';
import { Units, type InputUnit } from './units.js';
import { filesUnder, type Walk } from './walk.js';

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

/** A base, like a component or a chart that is inflated, is checked through the overlays that complete it. */
function topsAmong(all: readonly InputUnit[], units: Units, values: readonly Source[]): InputUnit[] {
  const kustomizations = all.flatMap(({ kustomization }) => kustomization ?? []);
  const claimed = new Set(kustomizations.flatMap(({ files }) => files));
  const inner = new Set(kustomizations.flatMap(({ bases, charts }) => [...bases, ...charts]));
  const valuesFiles = new Set(values.map(({ path }) => path));
  return all.filter((unit) => {
    const { kind, entry, source, kustomization } = unit;
    if (kind === 'file') return !claimed.has(source) && !valuesFiles.has(source.path);
    return !kustomization?.isComponent && (units.named.has(entry.path) || !inner.has(entry.path));
  });
}

function unusedComponents(kustomizations: readonly Kustomization[], used: ReadonlySet<Source>): Gap[] {
  const bases = new Set(kustomizations.flatMap((each) => [...each.bases]));
  return kustomizations
    .filter(({ isComponent, folder, source }) => isComponent && !bases.has(folder.path) && !used.has(source))
    .map(({ folder }) => ({
      code: 'not-rendered',
      what: folder.name,
      why: 'it is a component that no kustomization in the input uses',
    }));
}

/**
 * A file that is read once stays the source that the store knows, so that it can be fixed, and be found as a node's
 * file. Each further reading of it is a copy.
 */
function sourcesOf(readings: readonly (readonly [UnitReading, readonly string[] | undefined])[]): Source[] {
  const taken = new Set<Source>();
  const counts = new Map<string, number>();
  return readings.flatMap(([{ source, namespace, kubernetesVersion, assumption }, appliedFrom]) => {
    if (!source) return [];
    const stated = { namespace, kubernetesVersion, assumption, appliedFrom };
    const isFirst = taken.size < taken.add(source).size;
    if (isFirst && source.origin === 'file') return Object.assign(source, stated);
    // Places are told apart by the name of their source.
    const count = (counts.get(source.name) ?? (source.renderer ? 0 : 1)) + 1;
    counts.set(source.name, count);
    const name = count > 1 ? `${source.name} (${count})` : source.name;
    return { ...(source.origin === 'file' ? rewritten(source, source.text) : source), ...stated, name };
  });
}

export async function readInput(
  options: InputOptions,
  { isIgnored, paths: projectPaths }: Pick<ProjectConfig, 'isIgnored' | 'paths'>,
  cluster: Pick<RenderContext, 'kubernetesVersion' | 'isVersionAssumed' | 'learnt'> & Pick<GivenSettings, 'hasVersion'>,
): Promise<Input> {
  const { paths = [], cwd = '.', env = {}, namespace, setValues: set = [] } = options;
  const gaps = [...projectPaths.gaps];
  const root = options.hostRoot === undefined ? undefined : new HostRoot(options.hostRoot, cwd);
  const onUnreadable: Walk['onUnreadable'] = ({ name }, error) =>
    gaps.push({ code: 'unreadable', what: name, why: causeOf(error) });
  const walk: Walk = { root, isIgnored, onUnreadable };
  const streams: Source[] = [];
  const named = new Set(paths.map((name) => resolve(cwd, name)));
  const isInside = insideOf([...named]);
  const store = new FileStore(root ? undefined : isInside);
  const entries = root ? standardFiles(root, walk) : [];
  for (const name of new Set(paths)) {
    const path = resolve(cwd, name);
    if (name === '-') streams.push(await readStream('stdin', options.stdin ?? ''));
    else if (!existsSync(path) || !(statSync(path).isFile() || statSync(path).isDirectory()))
      streams.push(readNamedFile(name, cwd));
    else if (!isIgnored(path)) for (const entry of filesUnder({ path, name }, walk)) entries.push(entry);
  }

  const units = new Units({ ...cluster, env, store, apiVersions: options.apiVersions ?? [], isInside }, walk, named);
  const all = [...new Set(entries.flatMap((entry) => units.at(entry) ?? []))];
  const values = (options.values ?? []).map((name) => readNamedFile(name, cwd));
  const given = new Readings(units, projectPaths, { values, set, namespace, hasVersion: cluster.hasVersion });
  const applied = await readApplied(topsAmong(all, units, projectPaths.valuesFiles), units, given);

  // Of two definitions of an object the later wins, and a kustomization's comes after a file's.
  const ranks = new Map(all.map((unit, index) => [unit, unit.kustomization ? all.length + index : index]));
  const rankOf = ({ unit }: UnitReading) => ranks.get(unit) ?? 2 * all.length;
  const readings = [...applied.readings].sort(([a], [b]) => rankOf(a) - rankOf(b));
  const outputs = [...new Set(readings.map(([{ output }]) => output))];
  const failures = outputs.flatMap(({ result }) => (result && 'why' in result ? result : []));
  const fatal = failures.find(({ isNamed, code }) => isNamed && code === 'missing-tool');
  if (fatal) throw renderError(fatal);
  const kustomizations = all.flatMap(({ kustomization }) => kustomization ?? []);
  const plain = readings.flatMap(([{ unit, source }, places]) =>
    unit.kind === 'file' && !places && !units.isNamed(unit) ? (source ?? []) : [],
  );
  return {
    sources: [...streams, ...sourcesOf(readings)],
    named: new Set([...named].map(slashed)),
    files: filesOnDisk(entries, root, store),
    failedRenders: distinct(failures, ({ name, why }) => `${name}\0${why}`),
    unlisted: unlistedAmong(plain, kustomizations),
    unfollowed: applied.unfollowed,
    gaps: [
      ...gaps,
      ...outputs.flatMap((output) => output.gaps),
      ...unusedComponents(kustomizations, applied.used),
      ...applied.gaps,
    ],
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
