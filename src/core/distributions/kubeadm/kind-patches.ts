// The kubeadm config that kind generates for a node, with the cluster's and the node's patches.
import { composedList } from '../../documents/composed.js';
import { Field, isList, isMapping } from '../../documents/field.js';
import { parse } from '../../documents/parse.js';
import { embeddedSource, type Source } from '../../documents/source.js';
import type { ReleaseRange } from '../../releases/history.js';
import { KUBEADM_GROUP } from './api-versions.js';
import { assembled, orRefusal, PatchRefusal } from '../../documents/assembled.js';
import { jsonPatched } from '../../documents/json-patch.js';
import { mergePatched } from './patches/merge.js';

/** The releases for which kind generates each API version. */
export const GENERATED: readonly (ReleaseRange & { readonly apiVersion: string })[] = [
  { apiVersion: `${KUBEADM_GROUP}/v1beta2`, since: 15, goneBy: 23 },
  { apiVersion: `${KUBEADM_GROUP}/v1beta3`, since: 23, goneBy: 36 },
  { apiVersion: `${KUBEADM_GROUP}/v1beta4`, since: 36 },
];

export const generatedFor = (minor: number): string =>
  GENERATED.find(({ goneBy = Infinity }) => minor < goneBy)?.apiVersion ?? '';

export interface KindPatch {
  readonly kind: Field;
  /** Empty, if it is for every version. */
  readonly apiVersion: string;
  readonly apiVersionAt: Field;
  /** A part of a config, or a list of operations. */
  readonly body: Field;
  readonly isJson: boolean;
  /** Where it changes the scheduler, or is meant to. */
  readonly schedulerAt?: Field;
}

/** The texts of the patches of a cluster or a node, in the order in which kind applies them. */
export const patchTextsOf = (holder: Field): Source[] =>
  [
    ...holder.get('kubeadmConfigPatches').items,
    ...holder.get('kubeadmConfigPatchesJSON6902').items.map((item) => item.get('patch')),
  ].map((field) => embeddedSource(field));

export function patchesIn(text: Source): KindPatch[] {
  const entry = text.host?.field.key === 'patch' ? text.host.field.parent : undefined;
  return parse(text).documents.map((document): KindPatch => {
    const body = Field.root(document);
    if (entry) {
      const apiVersion = ['group', 'version'].flatMap((key) => entry.get(key).nonEmpty ?? []).join('/');
      const schedulerAt = body.items.map((each) => each.get('path')).find(({ text }) => text?.startsWith('/scheduler'));
      return {
        kind: entry.get('kind'),
        apiVersion,
        apiVersionAt: entry.get('version'),
        body,
        isJson: true,
        schedulerAt,
      };
    }
    const [kind, apiVersionAt] = [body.get('kind'), body.get('apiVersion')];
    const section = body.entries.find(([key]) => /^(kube-?)?sched/i.test(key))?.[1];
    const schedulerAt = kind.text === 'KubeSchedulerConfiguration' ? kind : section;
    return { kind, apiVersion: apiVersionAt.text ?? '', apiVersionAt, body, isJson: false, schedulerAt };
  });
}

export const matches = (patch: KindPatch, kind: string, apiVersion: string): boolean =>
  patch.kind.text === kind && [apiVersion, ''].includes(patch.apiVersion);

/** In v1beta4 kind merges extraArgs by name. It converts a map only in a patch without an apiVersion. */
function mergedFlags(old: Field, given: Field, { apiVersion }: KindPatch): Field {
  const converted = apiVersion ? [] : given.entries.map(([name, value]) => assembled(value, { name, value }));
  const items = old.items;
  for (const item of [...given.items, ...converted]) {
    if (item.get('name').text === undefined) continue;
    const index = items.findIndex((each) => each.get('name').text === item.get('name').text);
    items.splice(index < 0 ? items.length : index, 1, ...(item.get('value').exists ? [item] : []));
  }
  return composedList(given, items);
}

/** The flags that kind passes because of other settings of the cluster, each at its setting. */
export function impliedFlags(cluster: Field): [string, Field][] {
  const [gates, family] = [cluster.get('featureGates'), cluster.get('networking', 'ipFamily')];
  const settings = gates.entries.map(([name, { scalar = 'false' }]) => `${name}=${scalar}`).sort();
  const flags: [string, Field][] = settings.length ? [['feature-gates', gates.with(settings.join(','))]] : [];
  return family.text === 'ipv6' ? [...flags, ['bind-address', family.with('::1')]] : flags;
}

/** One document of the config, as far as it concerns the scheduler. */
export function generated(
  cluster: Field,
  patches: readonly KindPatch[],
  kind: string,
  apiVersion: string,
): Field | PatchRefusal {
  const asList = apiVersion.endsWith('v1beta4');
  const flags = impliedFlags(cluster);
  const extraArgs = asList
    ? flags.map(([name, value]) => assembled(value, { name, value }))
    : Object.fromEntries(flags);
  const own = { scheduler: { extraArgs: flags.length ? extraArgs : null }, networking: {} };
  const apply = (config: Field, patch: KindPatch) => {
    // The rest of what kind generates is not modelled, so an operation on it cannot be followed.
    const concerns = (each: Field) =>
      /^\/(scheduler|patches|imageRepository|networking\/dnsDomain)/.test(each.get('path').text ?? '');
    if (patch.isJson)
      return jsonPatched(
        config,
        isList(patch.body.value) ? composedList(patch.body, patch.body.items.filter(concerns)) : patch.body,
        true,
      );
    if (!isMapping(patch.body.value)) return config;
    return mergePatched(config, patch.body, (key, old, given) =>
      asList && key === 'extraArgs' ? mergedFlags(old, given, patch) : undefined,
    );
  };
  const base = assembled(Field.of(undefined, 'the config that kind generates', 'generated'), own);
  return orRefusal(() => patches.filter((patch) => matches(patch, kind, apiVersion)).reduce(apply, base));
}
