// Which files of the input are kubeadm's patches for the scheduler.
import posix from 'path-browserify';
import { Field, isList } from '../../../documents/field.js';
import { fileOf } from '../../../documents/locate.js';
import { cached, groupBy } from '../../../documents/objects.js';
import { parse } from '../../../documents/parse.js';
import type { Source } from '../../../documents/source.js';
import { isWithin, normalPath } from '../../../setup/files.js';
import type { Assumption } from '../../../statement.js';
import type { Survey } from '../../distribution.js';

export const USUAL_PATCHES = '/etc/kubernetes/patches';

export interface PatchFile {
  /** Its path inside the folder of patches. */
  readonly path: string;
  readonly source: Source;
}

/** The folder of patches that kubeadm is given. */
export interface PatchFolder {
  readonly files: readonly PatchFile[];
  /** Why it may hold more than these. */
  readonly unknown?: string;
  /** What is assumed in taking these files to be in it. */
  readonly assumption?: Assumption;
}

const POD_KEY = /^(containers|initContainers|volumes|hostAliases|dns\w+|priority\w*|securityContext|tolerations)$/;

/** A manifest has a name, and an image and a command line for each container. */
function isWholePod(root: Field): boolean {
  const containers = root.get('spec', 'containers').items;
  return (
    root.get('metadata', 'name').exists &&
    containers.every((each) => each.get('image').exists) &&
    containers.some((each) => each.get('command').exists || each.get('args').exists)
  );
}

function patchesAPod(root: Field, mayBeWhole: boolean): boolean {
  if (isList(root.value))
    return root.items.some((item) => /^\/(spec\/(?!template)|metadata\/)/.test(item.get('path').text ?? ''));
  if (root.get('kind').exists) return root.get('kind').text === 'Pod' && (mayBeWhole || !isWholePod(root));
  const keys = root.get('spec').entries.map(([key]) => key);
  return keys.some((key) => POD_KEY.test(key)) || (root.get('metadata').exists && root.entries.length === 1);
}

/** Whether a file is evidently meant as a patch for the scheduler's pod, also under a name that kubeadm ignores. */
export function isPatchFile(source: Source): boolean {
  const { base, dir } = posix.parse(source.origin === 'file' ? (source.path ?? '') : '');
  if (!/scheduler/i.test(base) || /(manifests|kubelet\.d)$/.test(dir)) return false;
  if (/\+(strategic|merge|json)/.test(base)) return true;
  const [isNamed, isAmongPatches] = [base.startsWith('kube-scheduler'), /patch/i.test(posix.basename(dir))];
  if (!isNamed && !isAmongPatches) return false;
  const { documents, problems } = parse(source);
  if (problems.length) return isNamed && isAmongPatches && !/^kind: (?!Pod\b)/m.test(source.text);
  const roots = documents.map((document) => Field.root(document));
  const isPartial = (root: Field) => isNamed && isAmongPatches && root.get('spec').exists && !root.get('kind').exists;
  return roots.length > 0 && roots.every((root) => isPartial(root) || patchesAPod(root, isNamed && isAmongPatches));
}

const known = new WeakMap<readonly Source[], Source[]>();

export const patchFilesIn = ({ sources }: Survey): Source[] =>
  cached(known, sources, () => sources.filter(isPatchFile));

/** The files below a folder that kubeadm applies to the scheduler, or that are meant for it. */
export function filesBelow(folder: string, { sources }: Survey, pathOf = (source: Source) => source.path): PatchFile[] {
  return sources.flatMap((source) => {
    const path = source.origin === 'file' ? pathOf(source) : undefined;
    if (path === undefined || !isWithin(folder, path)) return [];
    const isMeant = isPatchFile(source) || /\/kube-scheduler[^/]*\.(yaml|json)$/.test(path);
    return isMeant ? { path: posix.relative(folder, path), source } : [];
  });
}

const sharedEnd = (a: string, b: string): number => {
  const [own, other] = [a.split('/').reverse(), b.split('/').reverse()];
  return [...own, undefined].findIndex((part, index) => !part || part !== other[index]);
};

/** The folders of the input that hold patches and lie beside a config, or in a node's tree there. The likeliest is first. */
function foldersNear(config: Source, directory: string, survey: Survey) {
  const home = posix.dirname(config.path ?? '/');
  const loose = patchFilesIn(survey).filter((source) => survey.node.pathOf(source) === undefined);
  // kubeadm reads subfolders too.
  const folderOf = ({ path = '' }: Source) => {
    const start = path.lastIndexOf(`${directory}/`);
    return start < 0 ? posix.dirname(path) : path.slice(0, start) + directory;
  };
  return [...groupBy(loose, folderOf)]
    .map(([folder, sources]) => {
      const shared = sharedEnd(directory, folder);
      const isBeside = [folder, posix.dirname(folder)].includes(home);
      const isEvident = shared > 0 && (isBeside || (shared > 1 && isWithin(home, folder)));
      return { folder, sources, isEvident, rank: 4 * Number(isEvident) + 2 * Number(shared > 0) + Number(isBeside) };
    })
    .filter(({ rank }) => rank > 0)
    .sort((a, b) => b.rank - a.rank);
}

/** The patches in the node's folder that a field names. Where it names none, `--patches` may name one that lies near. */
export function patchFolderOf(directory: Field, survey: Survey): PatchFolder | undefined {
  const written = directory.nonEmpty;
  const path = normalPath(written ?? USUAL_PATCHES);
  const guessed = (files: readonly PatchFile[]): PatchFolder => ({
    files,
    assumption: {
      kind: 'pairing',
      assumed: `kubeadm is given the patches in ${posix.dirname(files[0]?.source.name ?? '')}`,
      settle: written ? 'give --host-root' : 'name their folder as patches.directory',
    },
  });
  const onNode = filesBelow(path, survey, (source) => survey.node.pathOf(source));
  if (onNode.length) return written ? { files: onNode } : guessed(onNode);

  const [best, second] = foldersNear(fileOf(directory), path, survey);
  if (best && best.rank !== second?.rank) {
    const isOwnFolder = best.isEvident && best.folder !== posix.dirname(fileOf(directory).path ?? '');
    const files = isOwnFolder
      ? filesBelow(best.folder, survey)
      : best.sources.map((source) => ({ path: posix.basename(source.path ?? ''), source }));
    return written && best.isEvident ? { files } : guessed(files);
  }
  if (!written && !best) return undefined;
  const unknown = best
    ? 'several folders of the input could be theirs'
    : `the input has none for it from ${written ?? ''}`;
  return { files: [], unknown };
}
