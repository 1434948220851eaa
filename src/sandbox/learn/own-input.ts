// What the user's input says of a build of their own, made harmless.
import type { Scope } from '../../core/diagnosis/scope.js';
import { distinct, type KubeObject } from '../../core/documents/objects.js';
import { firstRoot } from '../../core/documents/parse.js';
import type { Policy } from '../../core/rbac/policy.js';
import { own } from '../../core/releases/release.js';
import type { SchedulerSetup } from '../../core/setup/setup.js';
import type { PodMetadata } from '../fixtures.js';
import { sanitizedLaunch, secretsGiven, withoutAddresses } from '../sanitized-launch.js';

const MAX_PODS = 10;

/** A plugin as one profile uses it. */
export interface PluginUse {
  readonly name: string;
  readonly args: unknown;
  /** The scheduler's feature gates. */
  readonly flags: readonly string[];
  /** The labels and annotations of the pods that ask for that profile, since a plugin often acts on those. */
  readonly pods: readonly PodMetadata[];
}

export interface OwnInput {
  readonly images: readonly string[];
  readonly uses: readonly PluginUse[];
  /** The flags that the stock scheduler does not have. */
  readonly flags: readonly string[];
  readonly secrets: readonly string[];
  /** What a plugin may read: CRDs first, then ConfigMaps and custom resources. */
  readonly objects: readonly { readonly object: KubeObject; readonly policy: Policy }[];
}

export const flagNameIn = (argument: string): string => argument.slice(2).replace(/=.*/s, '');

function podsFor(schedulerName: string, { workloads }: Scope): PodMetadata[] {
  const pods = workloads
    .filter(({ spec }) => spec.get('schedulerName').text === schedulerName)
    .map(({ spec }) => {
      const [labels, annotations] = ['labels', 'annotations'].map((key) => spec.parent?.get('metadata', key));
      return { labels: labels?.mapping, annotations: annotations?.with(withoutAddresses(annotations)).mapping };
    });
  return distinct(pods).slice(0, MAX_PODS);
}

function readLaunch(setup: SchedulerSetup, scope: Scope) {
  const { config = '', args = [] } = sanitizedLaunch(setup, undefined, true) ?? {};
  const written = firstRoot({ name: 'config', origin: 'generated', text: config }).get('profiles');
  const uses = setup.config.profiles.flatMap(({ schedulerName, plugins }, index) =>
    [...plugins.keys()].map((name) => ({
      name,
      args: written.get(index, 'pluginConfig').named(name)?.get('args').value,
      flags: args.filter((argument) => argument.startsWith('--feature-gates=')),
      pods: podsFor(schedulerName, scope),
    })),
  );
  const isOwn = (argument: string) => own(setup.release.data.flags, flagNameIn(argument)) === undefined;
  return { uses, flags: args.filter(isOwn), secrets: secretsGiven(config, args) };
}

function objectsOf({ inventory, policy }: Scope): OwnInput['objects'] {
  const custom = policy.resources.all.filter(({ definedAt }) => definedAt);
  const read = [
    ...inventory.ofKind('ConfigMap', ''),
    ...custom.flatMap(({ kind, group }) => inventory.ofKind(kind, group)),
  ];
  return [
    ...inventory.ofKind('CustomResourceDefinition', 'apiextensions.k8s.io'),
    ...read.map((object) => ({ ...object, field: object.field.with(withoutAddresses(object.field)) })),
  ].map((object) => ({ object, policy }));
}

/** The build is taken to run each scheduler that has no stock image. */
export function ownInputOf(scopes: readonly Scope[]): OwnInput {
  const setups = scopes.flatMap((scope) =>
    scope.setups.flatMap((setup) => (setup.launch.build === 'stock' ? [] : { setup, scope })),
  );
  const launches = setups.map(({ setup, scope }) => readLaunch(setup, scope));
  return {
    images: distinct(setups.flatMap(({ setup }) => setup.launch.image?.repository ?? [])).sort(),
    uses: launches.flatMap(({ uses }) => uses),
    flags: distinct(launches.flatMap(({ flags }) => flags)),
    secrets: launches.flatMap(({ secrets }) => secrets),
    objects: [...new Set(setups.map(({ scope }) => scope))].flatMap(objectsOf),
  };
}
