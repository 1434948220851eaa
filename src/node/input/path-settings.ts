// What the project file says of single charts, kustomizations and folders.
import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { isList, type Field } from '../../core/documents/field.js';
import { describePlace, type Place } from '../../core/documents/locate.js';
import { anything, list, map, string, struct, type ShapeFault } from '../../core/documents/shape.js';
import type { Source } from '../../core/documents/source.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import type { Substitutions } from '../../core/gitops/substitution.js';
import { releaseIn } from '../../core/releases/version.js';
import type { Gap } from '../../core/statement.js';
import { readNamedFile, slashed } from './file-store.js';

export interface PathSettings {
  readonly values: readonly Source[];
  readonly set: readonly string[];
  readonly apiVersions: readonly string[];
  readonly releaseName?: string;
  readonly namespace?: string;
  readonly kubernetesVersion?: string;
  readonly substitutions: Substitutions;
}

export interface ProjectPaths {
  /** One for each way in which a file or a folder is installed. */
  readonly settingsOf: (path: string) => readonly PathSettings[];
  readonly valuesFiles: readonly Source[];
  readonly gaps: readonly Gap[];
}

export const NO_SETTINGS: PathSettings = { values: [], set: [], apiVersions: [], substitutions: {} };

export const NO_PATHS: ProjectPaths = { settingsOf: () => [NO_SETTINGS], valuesFiles: [], gaps: [] };

export const refusal = (at: Place, why: string): SchedkitError =>
  new SchedkitError('usage', `${describePlace(at)}: ${why}`);

export function requireVersion(at: Field): void {
  if (at.exists && !releaseIn(at.text ?? '')) throw refusal(at, 'write a version such as "1.34".');
}

const shape = struct({
  values: list(string),
  set: list(string),
  apiVersions: list(string),
  releaseName: string,
  namespace: string,
  kubernetesVersion: string,
  substitutions: map(anything),
});

/** Lists and substitutions add up. Of any other setting the later wins. */
export const combined = (earlier: PathSettings, later: PathSettings): PathSettings => ({
  values: [...earlier.values, ...later.values],
  set: [...earlier.set, ...later.set],
  apiVersions: [...earlier.apiVersions, ...later.apiVersions],
  releaseName: later.releaseName ?? earlier.releaseName,
  namespace: later.namespace ?? earlier.namespace,
  kubernetesVersion: later.kubernetesVersion ?? earlier.kubernetesVersion,
  substitutions: { ...earlier.substitutions, ...later.substitutions },
});

function readSettings(at: Field, base: string, cwd: string): PathSettings {
  const faults: ShapeFault[] = [];
  const { set = [], apiVersions = [], releaseName, namespace, kubernetesVersion } = shape.decode(at, faults) ?? {};
  const [fault] = faults;
  if (fault) throw refusal(fault.at, `${fault.message} ${fault.remedy}`);
  requireVersion(at.get('kubernetesVersion'));
  for (const name of [at.get('namespace'), at.get('releaseName')])
    if (name.exists && !/^[a-z\d]([a-z\d.-]*[a-z\d])?$/.test(name.text ?? ''))
      throw refusal(name, 'write a name of lower-case letters, digits and hyphens.');
  const values = at.get('values').items.map((item) => {
    try {
      return readNamedFile(relative(cwd, resolve(base, item.text ?? '')) || '.', cwd);
    } catch (error) {
      throw refusal(item, `${causeOf(error)}. A path starts from the folder of this file.`);
    }
  });
  const substitutions = at.get('substitutions').entries.map(([name, value]) => {
    // YAML has read `1.30` as 1.3 and `no` as false.
    const text = Number.isInteger(value.value) ? value.scalar : value.text;
    if (text === undefined || !name) throw refusal(value, 'write a name, and its value as text in quotes.');
    return [name.replace(/^\$\{(\w+)\}$/, '$1'), text] as const;
  });
  const named = { releaseName, namespace, kubernetesVersion };
  return { values, set, apiVersions, ...named, substitutions: Object.fromEntries(substitutions) };
}

/** Each key of `paths` is a path or a glob from `base`, and a folder brings all that is in it. */
export function readProjectPaths(paths: Field, base: string, cwd: string): ProjectPaths {
  const gaps: Gap[] = [];
  const entries = paths.entries.map(([key, at]) => {
    const pattern = slashed(relative(base, resolve(base, key.replace(/^\//, ''))));
    if (!existsSync(resolve(base, picomatch.scan(pattern).base)))
      gaps.push({
        code: 'unused-settings',
        what: `the project file's settings for ${key}`,
        why: 'there is no such path',
      });
    return {
      matches: pattern ? picomatch([pattern, `${pattern}/**`], { dot: true, nonegate: true }) : () => true,
      ways: (isList(at.value) && at.items.length ? at.items : [at]).map((each) => readSettings(each, base, cwd)),
    };
  });
  return {
    settingsOf: (path) =>
      entries
        .filter(({ matches }) => matches(slashed(relative(base, path))))
        .reduce((sofar, { ways }) => sofar.flatMap((one) => ways.map((way) => combined(one, way))), [NO_SETTINGS]),
    valuesFiles: entries.flatMap(({ ways }) => ways.flatMap(({ values }) => values)),
    gaps,
  };
}
