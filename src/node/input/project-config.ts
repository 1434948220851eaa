import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch/posix.js';
import type { ExternalPlugin } from '../../core/config/scheduler-plugins.js';
import { EXTENSION_POINTS } from '../../core/config/schema.js';
import { isList } from '../../core/documents/field.js';
import { firstRoot, parse } from '../../core/documents/parse.js';
import { anything, int32, list, map, string, struct, type ShapeFault } from '../../core/documents/shape.js';
import { didYouMean } from '../../core/documents/suggest.js';
import type { ProjectSettings } from '../../core/engine/session.js';
import { parseGrant } from '../../core/rbac/grant.js';
import { RULE_NAMES } from '../../core/rules/index.js';
import { readNamedFile } from './file-store.js';
import { NO_PATHS, readProjectPaths, refusal, requireVersion, type ProjectPaths } from './path-settings.js';

export const PROJECT_FILE = '.schedkit.yaml';

export interface ProjectConfig extends ProjectSettings {
  readonly kubernetesVersion?: string;
  /** The facts files, as paths from the working directory. */
  readonly facts: readonly string[];
  readonly isIgnored: (path: string) => boolean;
  readonly paths: ProjectPaths;
}

export const NO_PROJECT: ProjectConfig = {
  facts: [],
  isIgnored: () => false,
  paths: NO_PATHS,
  severities: new Map(),
  plugins: new Map(),
};

const shape = struct({
  version: int32,
  kubernetesVersion: string,
  facts: anything,
  baseline: string,
  ignore: list(string),
  paths: map(anything),
  rules: map(string),
  plugins: map(struct({ extensionPoints: list(string), permissions: list(string) })),
});

export interface ProjectOptions {
  /** Default: the nearest `.schedkit.yaml` above the first path or the working directory. `false` for none. */
  readonly projectConfig?: string | false;
  readonly paths?: readonly string[];
  /** What a relative path starts from. */
  readonly cwd?: string;
}

export function projectFileOf({ projectConfig, paths = [], cwd = '.' }: ProjectOptions): string | undefined {
  if (projectConfig === false) return undefined;
  const first = resolve(cwd, paths[0] ?? '.');
  const folder = existsSync(first) && statSync(first).isDirectory() ? first : dirname(first);
  return projectConfig ?? findProjectFile(folder) ?? findProjectFile(resolve(cwd));
}

/** The nearest project file at or above a folder, within its repository. */
function findProjectFile(folder: string): string | undefined {
  const path = join(folder, PROJECT_FILE);
  if (existsSync(path)) return path;
  return dirname(folder) === folder || existsSync(join(folder, '.git')) ? undefined : findProjectFile(dirname(folder));
}

export function readProjectConfig(name: string, cwd = '.'): ProjectConfig {
  const source = readNamedFile(name, cwd);
  const [broken] = parse(source).problems;
  if (broken) throw refusal(broken.at, `${broken.cause}. ${broken.remedy}`);
  const root = firstRoot(source);
  if ((root.get('version').value ?? 1) !== 1)
    throw refusal(
      root.get('version'),
      'this schedkit reads version 1 of the file. For the Kubernetes release, write kubernetesVersion.',
    );

  const faults: ShapeFault[] = [];
  const { kubernetesVersion, baseline, ignore = [] } = shape.decode(root, faults) ?? {};
  // YAML reads an unquoted `off` as false.
  const [fault] = faults.filter(({ at }) => at.parent?.key !== 'rules' || at.value !== false);
  if (fault) throw refusal(fault.at, `${fault.message} ${fault.remedy}`);
  requireVersion(root.get('kubernetesVersion'));

  const severities = root.get('rules').entries.map(([rule, at]) => {
    if (!RULE_NAMES.includes(rule)) throw refusal(at, `there is no rule ${rule}.${didYouMean(rule, RULE_NAMES)}`);
    const severity = (['error', 'warning', 'info', 'off'] as const).find(
      (each) => each === (at.value === false ? 'off' : at.text),
    );
    if (!severity) throw refusal(at, 'write error, warning, info or off.');
    return [rule, severity] as const;
  });
  const plugins = root.get('plugins').entries.map(([plugin, at]): [string, ExternalPlugin] => {
    const points = at.get('extensionPoints');
    const unknown = points.items.find(({ text }) => !EXTENSION_POINTS.some((point) => point === text));
    if (unknown)
      throw refusal(unknown, `there is no such extension point.${didYouMean(unknown.text ?? '', EXTENSION_POINTS)}`);
    const requests = at.get('permissions').items.flatMap((item) => {
      const parsed = parseGrant(item.text ?? '');
      if (typeof parsed === 'string') throw refusal(item, parsed);
      return parsed;
    });
    return [plugin, { points: points.exists ? points.texts : undefined, requests }];
  });

  const base = dirname(resolve(cwd, name));
  const given = root.get('facts');
  const facts = (isList(given.value) ? given.items : given.exists ? [given] : []).map((at) => {
    if (!at.nonEmpty) throw refusal(at, 'write the path of a facts file, or a list of them.');
    return relative(cwd, resolve(base, at.nonEmpty));
  });
  // As in .gitignore, a pattern without a slash matches at any depth, and a folder brings all that is in it.
  const patterns = ignore
    .map((pattern) => pattern.replace(/\/$/, ''))
    .flatMap((pattern) => (pattern.includes('/') ? pattern.replace(/^\.?\//, '') : pattern ? `**/${pattern}` : []));
  const matches = picomatch(
    patterns.flatMap((pattern) => [pattern, `${pattern}/**`]),
    { dot: true, nonegate: true },
  );
  return {
    kubernetesVersion,
    facts,
    baseline: baseline ? relative(cwd, resolve(base, baseline)) : undefined,
    isIgnored: (path) => matches(relative(base, path).replaceAll(sep, '/')),
    paths: readProjectPaths(root.get('paths'), base, cwd),
    severities: new Map(severities),
    plugins: new Map(plugins),
  };
}
