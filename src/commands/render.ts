import { resolve } from 'node:path';
import type { SchedulerConfig } from '../core/config/config-type.js';
import type { PresetName } from '../core/config/presets.js';
import { binaryOf } from '../core/config/registry.js';
import { lostComments, readBaseConfig } from '../core/config/tuning.js';
import { readImage } from '../core/distributions/catalog.js';
import { TARGETS } from '../core/distributions/index.js';
import { Plan, type Output, type PlanOption, type Target } from '../core/distributions/plan.js';
import { Field } from '../core/documents/field.js';
import { isDnsLabel } from '../core/documents/names.js';
import { Inventory } from '../core/documents/objects.js';
import { didYouMean } from '../core/documents/suggest.js';
import { NothingToTuneError, SchedkitError } from '../core/errors.js';
import { parseGrant } from '../core/rbac/grant.js';
import type { AccessRequest } from '../core/rbac/request.js';
import { Resources } from '../core/rbac/resources.js';
import { featuresOf } from '../core/releases/features.js';
import { CONFIG_VERSIONS } from '../core/releases/history.js';
import { defaultRelease, exactRelease, releaseNamed, whyNotExact, type Release } from '../core/releases/release.js';
import { parseRelease, patchIn } from '../core/releases/version.js';
import { ownBuildOf } from '../core/setup/own-build.js';
import { CERTIFICATES } from '../node/certificates.js';
import { readLearnt, type FactsOptions } from '../node/input/facts.js';
import { readNamedFile } from '../node/input/file-store.js';

export type TargetName =
  | 'config'
  | 'deployment'
  | 'static-pod'
  | 'kubeadm'
  | 'kind'
  | 'k3s'
  | 'rke2'
  | 'k0s'
  | 'talos'
  | 'kamaji'
  | 'microshift'
  | 'kops'
  | 'kubespray'
  | 'openshift';

/** What a config is made from: first `config`, then the presets, then `set`. */
export interface TuningOptions extends FactsOptions {
  /** The path of a file, its text, or the config as a value. */
  readonly config?: string | { readonly text: string } | SchedulerConfig;
  readonly presets?: readonly PresetName[];
  /** `path=value`, as in `profiles[0].schedulerName=batch`. */
  readonly set?: readonly string[];
  readonly kubernetesVersion?: string;
}

export interface RenderOptions extends TuningOptions {
  /** The distribution's data directory; absolute. */
  readonly dataDir?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly image?: string;
  /** `VERBS:RESOURCE[.GROUP][/SUBRESOURCE]`: extra rights for a plugin. */
  readonly grants?: readonly string[];
  /** The first two are for Kamaji, and the last is for Talos. */
  readonly kind?: 'TenantControlPlane' | 'KamajiControlPlane' | 'KubeSchedulerConfig';
}

export interface Rendering extends Output {
  readonly target: TargetName;
  /** What was changed from the request, and what to mind. */
  readonly notes: readonly string[];
}

const FLAGS: Record<PlanOption, string> = {
  dataDir: 'data-dir',
  name: 'name',
  namespace: 'namespace',
  image: 'image',
  grants: 'grant',
  kind: 'kind',
};

export function baseOf(config: NonNullable<TuningOptions['config']>, cwd = '.'): Field {
  if (typeof config === 'string') return readBaseConfig({ ...readNamedFile(resolve(cwd, config)), name: config });
  if ('text' in config) return readBaseConfig({ name: 'config', origin: 'stdin', text: config.text });
  return Field.of(structuredClone(config), 'config', 'generated');
}

function grantsOf(grants: readonly string[], release: Release): AccessRequest[] {
  const resources = new Resources(release, new Inventory([]));
  return grants.flatMap((text) => {
    const parsed = parseGrant(text);
    if (typeof parsed === 'string') throw new SchedkitError('usage', `--grant ${text}: ${parsed}`);
    return parsed.map((request) => {
      const known = resources.resolve([request.resource, request.group].filter(Boolean).join('.'));
      if (known) return { ...request, resource: known.name, group: known.group };
      if (request.group && !resources.all.some(({ group }) => group === request.group)) return request;
      const hint =
        didYouMean(
          request.resource,
          resources.all.map(({ name }) => name),
        ) || ' Write a custom resource with its group.';
      throw new SchedkitError('usage', `--grant ${text}: Kubernetes has no such resource.${hint}`);
    });
  });
}

/** `custom` says that a build of the user's own will run it, even though no image is given. */
export function planOf(options: RenderOptions, custom = false, learnt = readLearnt(options)): Plan {
  const image = options.image === undefined ? undefined : readImage(options.image);
  if (image && !/^\w[\w.:/@-]*$/.test(image.reference))
    throw new SchedkitError('usage', `${JSON.stringify(image.reference)} is no image reference`);
  const { kubernetesVersion } = options;
  const stated = kubernetesVersion === undefined ? image?.release : parseRelease(kubernetesVersion);
  const build = custom ? 'unknown' : (image?.build ?? 'stock');
  const own = ownBuildOf({ build, image, release: stated }, learnt);
  const release = own ? exactRelease(own) : releaseNamed(stated ?? defaultRelease(learnt), learnt);
  const since = CONFIG_VERSIONS.v1?.since ?? 0;
  if (release.minor < since)
    throw new SchedkitError('usage', `the config that schedkit writes needs Kubernetes 1.${since} or later`);
  for (const key of ['name', 'namespace'] as const) {
    const value = options[key];
    if (value !== undefined && !isDnsLabel(value))
      throw new SchedkitError(
        'usage',
        `--${key} ${JSON.stringify(value)}: use at most 63 lower-case letters, digits and "-"`,
      );
  }
  return new Plan({
    ...options,
    tuning: {
      base: options.config === undefined ? undefined : baseOf(options.config, options.cwd),
      presets: options.presets ?? [],
      settings: options.set ?? [],
    },
    binary: binaryOf({
      features: featuresOf(release),
      build,
      certificates: CERTIFICATES,
    }),
    patch: patchIn(kubernetesVersion) ?? (image?.release === release.name ? image.version : undefined),
    grants: grantsOf(options.grants ?? [], release),
  });
}

export function targetNamed(name: string): Target {
  const target = TARGETS.get(name);
  if (target) return target;
  throw new SchedkitError(
    'usage',
    `there is no target "${name}".${didYouMean(name, TARGETS.keys())} Targets: ${[...TARGETS.keys()].join(', ')}`,
  );
}

/** What to mind about the release and the options, whatever the target makes of them. */
export function notesOn(name: TargetName, options: RenderOptions, release: Release): string[] {
  const inexact = whyNotExact(release);
  const unused = (Object.keys(FLAGS) as PlanOption[]).filter(
    (key) => options[key]?.length && !targetNamed(name).takes.includes(key),
  );
  return [...(inexact ? [`${inexact}.`] : []), ...unused.map((key) => `--${FLAGS[key]} has no effect on ${name}.`)];
}

/** A config and the wiring that makes it take effect. Nothing is written; see `writeRendering`. */
export function render(name: TargetName, options: RenderOptions = {}): Rendering {
  const target = targetNamed(name);
  const learnt = readLearnt(options);
  // A config alone names no image, so it is for the build whose facts are given.
  const plan = planOf(options, name === 'config' && !options.image && learnt.some(({ custom }) => custom), learnt);
  const output = target.render(plan);
  // A target that embeds the config as a value has not had it validated yet.
  plan.effective();
  const texts = output.files.map(({ content }) => content);
  const lost = lostComments(plan.options.tuning.base, texts);
  return { target: name, ...output, notes: [...notesOn(name, options, plan.release), ...plan.notes, ...lost] };
}

/** The arguments to add to `k3s server`, beside the file that `render('k3s', …)` gives. None when there is nothing to tune. */
export function k3sSchedulerArgs(options: RenderOptions = {}): string[] {
  try {
    return [...(render('k3s', options).args ?? [])];
  } catch (error) {
    if (error instanceof NothingToTuneError) return [];
    throw error;
  }
}
