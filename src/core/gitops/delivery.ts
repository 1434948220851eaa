// What a Flux or Argo CD object installs, in the same terms for both.
import { toYaml } from '../documents/emit.js';
import type { Field } from '../documents/field.js';
import { spanOf } from '../documents/locate.js';
import type { KubeObject } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { Overlay } from './overlay.js';
import type { FluxVariables } from './substitution.js';

/** A values file, by its path from the top of the repository. */
export interface ValuesFile {
  readonly file: string;
  readonly isOptional: boolean;
}

export interface ChartDelivery {
  readonly name?: string;
  /** In order, so that the last wins. */
  readonly values: readonly (Source | ValuesFile)[];
  readonly set?: readonly string[];
  readonly setString?: readonly string[];
  readonly kubernetesVersion?: string;
  readonly apiVersions?: readonly string[];
}

/** The manifests that are taken from a folder which is neither a chart nor a kustomization. */
export interface FolderFilter {
  readonly recurse: boolean;
  /** A folder below that has a kustomization is built. */
  readonly buildsFolders?: boolean;
  readonly include?: string;
  readonly exclude?: string;
}

export interface Delivery {
  /** The name of what is installed. */
  readonly name: string;
  /** From the top of the repository. */
  readonly path: string;
  /** The repository's URL, where the input shows it. */
  readonly repository?: string;
  /** It is known to be the repository from which the cluster was set up. */
  readonly isOwn?: boolean;
  /** The cluster that it goes to, if that is not the one in which the object is. */
  readonly cluster?: string;
  /** For objects that name none. */
  readonly namespace?: string;
  /** Each of these three is absent if the folder is never read in that way. */
  readonly chart?: ChartDelivery;
  readonly overlay?: Overlay;
  readonly filter?: FolderFilter;
  readonly variables?: FluxVariables;
  /** What shapes the result and is not to be had, such as `the values of Secret web`. */
  readonly lacks: readonly string[];
}

/** Why a part of an object leads to no folder of a repository. Without a reason, it names a chart of a registry. */
export interface Unfollowed {
  readonly why?: string;
}

export type Lead = Delivery | Unfollowed;

/** What an object may refer to. */
export interface Lookups {
  /** An object of the same cluster. */
  readonly find: (kind: string, namespace: string | undefined, name: string) => KubeObject | undefined;
  /** The paths that match a glob, from the top of a repository. None, if that repository is not the input. */
  readonly foldersLike: (repository: string | undefined, glob: string) => string[];
  readonly filesLike: (repository: string | undefined, glob: string) => (readonly [string, Source])[];
}

/** Values that stand in an object, as the file that helm is given. Its places lead back into the object. */
export function inlineValues(values: Field): Source[] {
  if (!values.entries.length) return [];
  const { name } = values.document.source;
  const text = toYaml(values.value);
  return [{ name, origin: 'generated', text, writtenAt: ({ field }) => spanOf(values.get(...field.path)) }];
}

/** The last part of a repository's URL, which its mirrors and its ssh and https forms share. */
export const nameOfRepository = (url: string): string =>
  /[^/:]*$/.exec(url.replace(/(\.git)?\/*$/, ''))?.[0].toLowerCase() ?? '';

/** A value of helm's `--set`, in which a comma would start the next. */
export const assignment = (name: string, value: string): string =>
  `${name}=${/^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, '\\,')}`;
