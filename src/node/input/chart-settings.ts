// How a chart is installed, and the flags that tell helm so.
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isPlainValue, isReferenceName, isSecretName } from '../../core/documents/secrets/names.js';
import type { Source } from '../../core/documents/source.js';

/** How a chart is installed. */
export interface ChartSettings {
  /** In order, so that the last wins. Each is a file, or the values that stand in another document. */
  readonly values: readonly Source[];
  /** As helm's `--set` takes them. They win over `values`. */
  readonly set?: readonly string[];
  readonly setString?: readonly string[];
  /** The name of the Helm release. Default: the folder's. */
  readonly name?: string;
  readonly namespace?: string;
  /** The cluster's version, with the patch release if that is stated. */
  readonly kubernetesVersion?: string;
  /** What the cluster serves beside the API of its release. */
  readonly apiVersions?: readonly string[];
}

export const releaseNameOf = (folder: string, { name }: ChartSettings): string =>
  name ?? /[a-z\d](?:[a-z\d-]{0,40}[a-z\d])?/.exec(basename(folder).toLowerCase())?.[0] ?? 'release';

/** Each value is joined to its flag, so that none can be taken for another flag. */
export async function valueFlags(settings: ChartSettings, workspace: string): Promise<string[]> {
  const { values, set = [], setString = [], namespace = 'default' } = settings;
  const files = values.map(({ text }, index) => ({ text, path: join(workspace, `values-${index}.yaml`) }));
  await Promise.all(files.map(({ path, text }) => writeFile(path, text)));
  return [
    `--namespace=${namespace}`,
    ...files.map(({ path }) => `--values=${path}`),
    ...set.map((value) => `--set=${value}`),
    ...setString.map((value) => `--set-string=${value}`),
  ];
}

/** The secrets among the values of `--set`. A comma ends a value, so helm may quote the rest of a password as a key. */
export function secretsInSet({ set = [], setString = [] }: ChartSettings): string[] {
  const assignments = [...set, ...setString].flatMap((flag) => flag.split(/(?<!\\),(?=[\w.\\/[\]-]+=)/));
  const values = new Map(assignments.map((each) => [each.split('=', 1)[0] ?? '', each.slice(each.indexOf('=') + 1)]));
  const isSecret = (path: string, value: string) => {
    const keys = path.split(/(?<!\\)\./);
    const last = keys.at(-1) ?? '';
    // An item of `env` has its name beside its value.
    const name = last === 'value' ? values.get(path.replace(/value$/, 'name')) : undefined;
    return !isPlainValue(value) && !isReferenceName(last) && [...keys, name ?? ''].some(isSecretName);
  };
  return assignments.flatMap((each) => {
    const [path = '', ...rest] = each.split('=');
    const value = rest.join('=');
    if (!isSecret(path, value)) return [];
    return [value, value.replace(/\\(.)/g, '$1'), ...value.split(/[,.{}]/).filter((piece) => piece.length > 2)];
  });
}
