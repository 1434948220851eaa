// A chart with its subcharts, as helm loads it, and with the dependencies that `helm dependency build` would add.
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { toYaml } from '../../core/documents/emit.js';
import type { Field } from '../../core/documents/field.js';
import { groupBy } from '../../core/documents/objects.js';
import { firstRoot } from '../../core/documents/parse.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { unpackChart } from './chart-archive.js';
import { sourceOfBytes } from './file-store.js';
import type { RenderContext } from './generator.js';
import { isAtOrUnder, repositoryOf } from './repository.js';
import { NEVER_INPUT } from './walk.js';

type ChartAccess = Pick<RenderContext, 'store' | 'isInside'>;

/** A file on disk, or the bytes of one that is packed. */
export type ChartFile = Entry | Buffer;
type ChartFiles = ReadonlyMap<string, ChartFile>;

export interface ChartTree {
  readonly name: string;
  /** As findings show its folder or its archive. */
  readonly shownAs: string;
  /** A `supplied` chart is a `file://` dependency. An `absent` one stands for a dependency, and defines nothing. */
  readonly origin: 'folder' | 'packed' | 'supplied' | 'absent';
  /** Without those of its subcharts. */
  readonly files: ChartFiles;
  readonly dependencies: readonly Field[];
  readonly subcharts: readonly ChartTree[];
  /** The links in it that lead nowhere, or out of the input. */
  readonly strayLinks: readonly string[];
}

export const bytesOf = (file: ChartFile): Buffer => (Buffer.isBuffer(file) ? file : readFileSync(file.path));

export const chartsIn = (chart: ChartTree): ChartTree[] => [chart, ...chart.subcharts.flatMap(chartsIn)];

export function sourceIn(
  { files, shownAs }: Pick<ChartTree, 'files' | 'shownAs'>,
  path: string,
  { store }: ChartAccess,
): Source | undefined {
  const file = files.get(path);
  if (Buffer.isBuffer(file)) return sourceOfBytes(join(shownAs, path), file, 'generated');
  return file && store.read(file.path, file.name);
}

/** It shows in helm's output whether conditions and tags leave the dependency on, which takes a version in its range. */
function absentChart(dependency: Field, name: string): ChartTree {
  const range = dependency.get('version').scalar ?? '';
  const [, bound, major = '0', minor = '0', patch = '0', suffix = ''] =
    /([<>](?!=))?\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[\w.-]+)?/.exec(range) ?? [];
  const above = /^>\s*v?\d+\.\d+\.\d/.test(range)
    ? `${major}.${minor}.${Number(patch) + 1}`
    : `${Number(major) + 1}.0.0`;
  const version = bound ? (bound === '<' ? '0.0.0' : above) : `${major}.${minor}.${patch}${suffix}`;
  const files = new Map([
    ['Chart.yaml', Buffer.from(toYaml({ apiVersion: 'v2', name, version }))],
    ['templates/absent.yaml', Buffer.from('# This chart is not downloaded.\n')],
  ]);
  return { name, shownAs: name, origin: 'absent', files, dependencies: [], subcharts: [], strayLinks: [] };
}

function filesOfFolder(folder: Entry, { isInside }: ChartAccess): { files: ChartFiles; strayLinks: string[] } {
  const top = realpathSync.native(folder.path);
  const files = new Map<string, ChartFile>();
  const strayLinks: string[] = [];
  // Without a repository, nothing shows how far the project reaches, and helm follows any link.
  const isOfProject = (link: string, real: string) =>
    isAtOrUnder(real, top) || isInside(real) || (!repositoryOf(top) && !isAbsolute(readlinkSync(link)));
  const visit = (prefix: string, shownAs: string, ancestors: readonly string[]) => {
    for (const child of readdirSync(join(folder.path, prefix), { withFileTypes: true })) {
      if (NEVER_INPUT.has(child.name)) continue;
      const within = prefix + child.name;
      const path = join(folder.path, within);
      const isLink = child.isSymbolicLink();
      const real = child.isFile() || !existsSync(path) ? '' : realpathSync.native(path);
      if (isLink && (!real || ancestors.some((each) => isAtOrUnder(each, real)) || !isOfProject(path, real))) {
        strayLinks.push(join(shownAs, child.name));
        continue;
      }
      const name = isLink && !isInside(real) ? join(folder.name, relative(top, real)) : join(shownAs, child.name);
      const status = isLink ? statSync(real) : child;
      if (status.isFile()) files.set(within, { path, name });
      else if (status.isDirectory()) visit(`${within}/`, name, [...ancestors, real]);
    }
  };
  visit('', folder.name, [top]);
  return { files, strayLinks };
}

/** `above` are the real folders of the charts that depend on this one. */
function chartOf(
  all: ChartFiles,
  own: Pick<ChartTree, 'shownAs' | 'origin' | 'strayLinks'>,
  context: ChartAccess,
  above: readonly string[],
): ChartTree {
  const files = new Map<string, ChartFile>();
  const subcharts: ChartTree[] = [];
  for (const [child, members] of groupBy(all, ([path]) => /^charts\/[^_./][^/]*/.exec(path)?.[0] ?? '')) {
    const archive = child.endsWith('.tgz') ? all.get(child) : undefined;
    const below: ChartFiles | undefined = archive
      ? unpackChart(bytesOf(archive))
      : new Map(members.map(([path, file]) => [path.slice(child.length + 1), file]));
    const origin = archive || own.origin === 'packed' ? 'packed' : 'folder';
    if (child && below?.has('Chart.yaml'))
      subcharts.push(chartOf(below, { shownAs: join(own.shownAs, child), origin, strayLinks: [] }, context, above));
    else for (const [path, file] of members) files.set(path, file);
  }

  const [definition, requirements] = ['Chart.yaml', 'requirements.yaml'].map((path) => {
    const source = sourceIn({ files, ...own }, path, context);
    return source && firstRoot(source);
  });
  const dependencies = [requirements, definition].find((root) => root?.get('dependencies').exists)?.get('dependencies');
  const present = new Set(subcharts.map(({ name }) => name));
  const file = files.get('Chart.yaml');
  const home = file && !Buffer.isBuffer(file) ? realpathSync.native(join(file.path, '..')) : undefined;
  for (const dependency of dependencies?.items ?? []) {
    const name = dependency.get('name').scalar ?? '';
    if (!name || present.has(name)) continue;
    const way = /^file:\/\/(.+)/.exec(dependency.get('repository').text ?? '')?.[1];
    const path = home && way && resolve(home, way);
    const isAtHand = path && context.isInside(join(path, 'Chart.yaml')) && context.isInside(path);
    const supplied =
      isAtHand && ![...above, home].includes(realpathSync.native(path))
        ? readChart({ path, name: join(own.shownAs, relative(home, path)) }, context, [...above, home])
        : undefined;
    if (supplied?.name === name) present.add(name);
    subcharts.push(supplied?.name === name ? { ...supplied, origin: 'supplied' } : absentChart(dependency, name));
  }
  const name = definition?.get('name').scalar ?? '';
  return { ...own, name, files, subcharts, dependencies: dependencies?.items ?? [] };
}

export function readChart(folder: Entry, context: ChartAccess, above: readonly string[] = []): ChartTree {
  const { files, strayLinks } = filesOfFolder(folder, context);
  return chartOf(files, { shownAs: folder.name, origin: 'folder', strayLinks }, context, above);
}

/** One chart on the way to a file, with the key of its values and the dependency that brings it in. */
export interface ChartLevel {
  readonly chart: ChartTree;
  readonly key?: string;
  readonly dependency?: Field;
}

export interface FileInChart {
  /** From the top chart down. */
  readonly levels: readonly ChartLevel[];
  readonly chart: ChartTree;
  readonly path: string;
}

/** The file that helm calls `top/charts/sub/templates/a.yaml`. It goes by names and aliases, and not by folders. */
export function findInChart(top: ChartTree, named: string): FileInChart | undefined {
  const levels: ChartLevel[] = [{ chart: top }];
  let [chart, path] = [top, top.files.has(named) ? named : named.slice(named.indexOf('/') + 1)];
  for (let match; (match = /^charts\/([^/]+)\/(.+)/.exec(path));) {
    const [, key = '', rest = ''] = match;
    const dependency = chart.dependencies.find((each) => (each.get('alias').text ?? each.get('name').text) === key);
    const namesakes = chart.subcharts.filter(({ name }) => name === (dependency?.get('name').text ?? key));
    const subchart = namesakes.find(({ files }) => files.has(rest)) ?? namesakes[0];
    if (!subchart) return undefined;
    levels.push({ chart: subchart, key, dependency });
    [chart, path] = [subchart, rest];
  }
  return chart.files.has(path) ? { levels, chart, path } : undefined;
}
