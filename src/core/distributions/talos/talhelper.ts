// talhelper generates each node's config from talconfig.yaml, and then applies the patches that it lists.
import posix from 'path-browserify';
import { withSetting } from '../../config/presets.js';
import { withField } from '../../documents/composed.js';
import { toYaml } from '../../documents/emit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { keyOfPlace } from '../../documents/locate.js';
import { cached, distinct, groupBy } from '../../documents/objects.js';
import { isTemplate, parse } from '../../documents/parse.js';
import { embeddedSource, type Source } from '../../documents/source.js';
import type { Problem } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import type { Survey } from '../distribution.js';
import { booleanAt, DOCUMENT_HEADER, isSchedulerDocument, rootsOf, schedulerPlaceIn } from './documents.js';
import { refusalsOf } from './judge.js';
import { generated, isBefore, refusal, UNKNOWN_MACHINE, withProblems, type Machine } from './machine.js';
import { deletionsIn } from './merge.js';
import { withPatch } from './patch.js';
import { expanderFor } from './talenv.js';
import { patchOf, type AddPatch } from './wiring.js';

/** An item of a list of patches. */
interface ListedPatch {
  /** The file that it names, if that is in the input. */
  readonly file?: Source;
  readonly roots: readonly Field[];
  readonly problems: readonly Problem[];
  /** Why it could not be read. */
  readonly gap?: Gap;
}

/** The control plane nodes that get the same scheduler. */
export interface NodeGroup {
  readonly machine: Machine;
  readonly nodes: readonly Field[];
  readonly add: AddPatch;
}

export interface Talconfig {
  readonly groups: readonly NodeGroup[];
  readonly files: readonly Source[];
  readonly gaps: readonly Gap[];
}

function judgeEscapes(source: Source): Problem[] {
  const directives = rootsOf(source)
    .flatMap((root) => deletionsIn(schedulerPlaceIn(root) ?? generated({})))
    .map((deletion) => deletion.get('$patch'));
  const message = 'talhelper takes $patch for a variable, and stops since it is not set.';
  return directives
    .filter(({ exists }) => exists)
    .map((at) => ({
      ...refusal('unescaped', at, message, 'Write $$patch.'),
      edits: [{ op: 'rename', at, to: '$$patch' }],
    }));
}

/** A patch that is empty, or has no word of a scheduler, is not among the sources, but it is among the files. */
function fileAt(path: string, near: Source, { sources, node }: Survey): Source | undefined {
  const source = sources.find((each) => each.path === path);
  if (source) return source;
  const lookup = node.read(path, 'other', near);
  return lookup.state === 'found' && lookup.source.path === path ? lookup.source : undefined;
}

function readPatch(entry: Field, survey: Survey, expand: (text: string) => string): ListedPatch {
  const { source: talconfig } = entry.document;
  const named = entry.text?.startsWith('@') ? entry.text.slice(1).trim() : undefined;
  const folder = posix.dirname(talconfig.path ?? '/');
  const file = named ? fileAt(posix.resolve('/', folder, expand(named)), talconfig, survey) : undefined;
  const source = named === undefined ? embeddedSource(entry) : file;
  if (source && !parse(source).problems.length)
    return { file, roots: rootsOf(source, expand), problems: judgeEscapes(source) };
  const what = `the patch ${named ?? formatPath(entry.path)} of ${talconfig.name}`;
  const why = source
    ? `it is ${isTemplate(source) ? 'a template' : 'not YAML'}; check the configs that talhelper generates`
    : 'it is not in the input';
  const gap = !source || /scheduler/i.test(source.text) ? { code: 'talos-patch', what, why } : undefined;
  return { file, roots: [], problems: [], gap };
}

/** The patches of the node's role come first, then its own, and the global ones last. */
function entriesFor(root: Field, node: Field, isControlPlane: boolean): Field[] {
  const own = node.get('patches').items;
  const ofRole = root.get(isControlPlane ? 'controlPlane' : 'worker', 'patches').items;
  const overrides = booleanAt(node.get('overridePatches')) && own.length > 0;
  return [...(overrides ? [] : ofRole), ...own, ...root.get('patches').items];
}

/** Where the version of Talos is not known, the generated config is taken to have the form that the patches have. */
function generatedFor(
  root: Field,
  type: string,
  patches: readonly ListedPatch[],
  expand: (text: string) => string,
): Machine {
  const textOf = (key: string) => expand(root.get(key).scalar ?? '').replace(/^v/, '');
  const [, minor, patch = 0] = /^1\.(\d+)(?:\.(\d+))?/.exec(textOf('talosVersion')) ?? [];
  const version = minor === undefined ? undefined : { minor: Number(minor), patch: Number(patch) };
  const machine = { ...UNKNOWN_MACHINE, version, isWhole: !patches.some(({ gap }) => gap) };
  const asDocument = version ? !isBefore(machine, 14) : patches.some(({ roots }) => roots.some(isSchedulerDocument));
  const tag = /^1\.\d+/.test(textOf('kubernetesVersion')) ? `:v${textOf('kubernetesVersion')}` : '';
  const settings = type === 'worker' ? undefined : { image: `registry.k8s.io/kube-scheduler${tag}` };
  const main = generated({ machine: { type }, cluster: settings && !asDocument ? { scheduler: settings } : {} });
  return {
    ...machine,
    main: withField(main, ['cluster', 'network', 'dnsDomain'], root.get('domain').with(textOf('domain'))),
    document: settings && asDocument ? generated({ ...DOCUMENT_HEADER, ...settings }) : undefined,
    others: version && !isBefore(machine, 12) ? ['HostnameConfig/'] : [],
  };
}

/** Settings under keys that older versions of talhelper had, or in manifests. */
function gapsOutsidePatches(root: Field): Gap[] {
  const isSetting = ({ path, text = '' }: Field) =>
    !path.includes('patches') &&
    (path.some((key, index) => key === 'scheduler' && path[index - 1] === 'cluster') ||
      /\/cluster\/scheduler|KubeSchedulerConfig/.test(text));
  const why = 'it has scheduler settings outside its lists of patches';
  return root.leaves.some(isSetting) ? [{ code: 'unknown-launcher', what: root.document.source.name, why }] : [];
}

export function readTalconfig(root: Field, survey: Survey): Talconfig {
  const expand = expanderFor(posix.dirname(root.document.source.path ?? '/'), survey.sources);
  const patches = new Map<string, ListedPatch>();
  const read = (entry: Field) => cached(patches, keyOfPlace(entry), () => readPatch(entry, survey, expand));
  const listed = root.get('nodes').items;
  const configs = (listed.length ? listed : [generated({ controlPlane: true })]).map((node) => {
    const isControlPlane = booleanAt(node.get('controlPlane')) === true;
    const own = entriesFor(root, node, isControlPlane).map(read);
    const start = generatedFor(root, isControlPlane ? 'controlplane' : 'worker', own, expand);
    const machine = own.reduce((each, { roots, problems }) => withProblems(withPatch(each, roots), ...problems), start);
    return { node, isControlPlane, machine, own };
  });
  // talhelper stops at the first config that Talos refuses, though it be a worker's.
  const ofWorkers = configs.flatMap(({ isControlPlane, machine }) =>
    isControlPlane ? [] : refusalsOf(machine).filter(({ code }) => code === 'document-on-worker'),
  );
  const byPatches = groupBy(
    configs.filter(({ isControlPlane }) => isControlPlane),
    ({ own }) =>
      own.flatMap(({ roots }) => roots.map((each) => keyOfPlace(schedulerPlaceIn(each))).filter(Boolean)).join(),
  );
  const groups = [...byPatches.values()].flatMap((same) =>
    same.slice(0, 1).map(({ machine }): NodeGroup => {
      const nodes = same.map(({ node }) => node);
      const overrides = nodes.some((node) => booleanAt(node.get('overridePatches')));
      const owners = overrides || byPatches.size > 1 ? nodes : [root.get('controlPlane')];
      const add: AddPatch = (path, setting) => {
        const value = toYaml(patchOf(withSetting({}, path, setting), machine.document !== undefined)).replaceAll(
          '$',
          '$$$$',
        );
        return owners.map((owner) => ({ op: 'append', at: owner.get('patches'), value }));
      };
      return { machine: withProblems(machine, ...ofWorkers), nodes, add };
    }),
  );
  const ofRoles = ['controlPlane', 'worker'].flatMap((role) => root.get(role, 'patches').items.map(read));
  const gaps = configs.flatMap(({ isControlPlane, own }) =>
    isControlPlane ? own.flatMap(({ gap }) => gap ?? []) : [],
  );
  return {
    groups,
    files: [...patches.values(), ...ofRoles].flatMap(({ file }) => file ?? []),
    gaps: [...distinct(gaps), ...gapsOutsidePatches(root)],
  };
}
