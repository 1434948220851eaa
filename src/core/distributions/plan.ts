import posix from 'path-browserify';
import type { EffectiveConfig } from '../config/load.js';
import { withSetting } from '../config/presets.js';
import type { Binary } from '../config/registry.js';
import { requireValid, tunedConfig, type Tuning } from '../config/tuning.js';
import { toCommentedYaml, writtenAs } from '../documents/comments.js';
import type { Edit } from '../documents/edit.js';
import { toYaml } from '../documents/emit.js';
import { Field, formatPath, type Key } from '../documents/field.js';
import { Inventory } from '../documents/objects.js';
import { splice } from '../documents/splice.js';
import { rewritten } from '../documents/toward.js';
import { RelativeDataDirError, SchedkitError } from '../errors.js';
import { grantName, grantObjects } from '../rbac/grant.js';
import { Policy } from '../rbac/policy.js';
import { authenticated, SCHEDULER_USER, type AccessRequest } from '../rbac/request.js';
import type { Release } from '../releases/release.js';
import { contentsOf, type ImageContents } from '../setup/container/contents.js';
import { imageOf } from '../setup/image.js';
import type { Launch } from '../setup/launch.js';
import { FULL_DELEGATION, needsOf } from '../setup/needs.js';
import type { Survey } from './distribution.js';

export interface RenderedFile {
  /** Absolute for a file on the node; a bare name for an API manifest or a tool's config. */
  readonly path: string;
  readonly content: string;
  readonly mode: number;
  /** Folders from this one down are created with mode 0700. */
  readonly privateFrom?: string;
}

export interface Output {
  readonly files: readonly RenderedFile[];
  /** What to do with the files, in order. */
  readonly steps: readonly string[];
  /** The same wiring as arguments of the distribution's own command, where it takes any. */
  readonly args?: readonly string[];
}

export type PlanOption = 'dataDir' | 'name' | 'namespace' | 'image' | 'grants' | 'kind';

/** What `render --into` changes. */
export interface Insertion {
  readonly edits: readonly Edit[];
  /** New files. One with a bare name goes beside the user's file. */
  readonly files?: readonly RenderedFile[];
  /** What makes the change take effect, in order. */
  readonly steps: readonly string[];
  /** The edits hold the config too, since the launcher keeps it in a form of its own. */
  readonly holdsConfig?: boolean;
}

/** A place in the user's files that describes a scheduler, even one that has no settings yet. */
export interface Site {
  readonly launch: Launch;
  /**
   * Completes the plan's config, and adds what the user's files lack for it to take effect. A config that the
   * scheduler has, or one that is inline, is then edited where it is. `hasConfig` says that there is such a one.
   */
  readonly wire: (plan: Plan, hasConfig: boolean) => Insertion;
}

export interface Target {
  readonly summary: string;
  readonly takes: readonly PlanOption[];
  readonly render: (plan: Plan) => Output;
  readonly sites?: (survey: Survey) => Site[];
}

export interface PlanOptions {
  readonly tuning: Tuning;
  readonly binary: Binary;
  /** The full version, if the user stated one. */
  readonly patch?: string;
  readonly dataDir?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly image?: string;
  readonly grants: readonly AccessRequest[];
  readonly kind?: string;
}

export const yamlFile = (path: string, ...documents: unknown[]): RenderedFile => ({
  path,
  content: documents.map((document) => toCommentedYaml(document)).join('---\n'),
  mode: 0o644,
});

/** The config being rendered, which a target completes before it writes its wiring. */
export class Plan {
  readonly notes: string[] = [];
  private readonly comments: [readonly Key[], readonly string[]][] = [];
  private current: unknown;

  constructor(readonly options: PlanOptions) {
    this.value = tunedConfig(options.tuning);
  }

  private get value(): unknown {
    return this.current;
  }

  /** Wherever a target puts the value, it is written with the comments and the layout of the user's file. */
  private set value(value: unknown) {
    const { base } = this.options.tuning;
    let text = base && !base.parent ? rewritten(base.document, value) : undefined;
    for (const [path, lines] of this.comments) text = splice(text ?? toYaml(value), path, { op: 'comment', lines });
    this.current = writtenAs(value, text);
  }

  /** Has comment lines written above a field. */
  comment(path: readonly Key[], lines: readonly string[]): void {
    if (lines.length) this.comments.push([path, lines]);
    this.value = this.current;
  }

  get release(): Release {
    return this.options.binary.features.release;
  }

  get config(): Field {
    return Field.of(this.value, 'config', 'generated');
  }

  get tuned(): boolean {
    return this.config.entries.some(([key]) => key !== 'apiVersion' && key !== 'kind');
  }

  get electionOff(): boolean {
    return this.config.get('leaderElection', 'leaderElect').value === false;
  }

  /** The full version to name in an image or a tool's config. */
  get version(): string {
    const { borrowed, name, data } = this.release;
    return `v${this.options.patch ?? (borrowed ? `${name}.0` : data.version)}`;
  }

  get image(): string {
    return this.options.image ?? `registry.k8s.io/kube-scheduler:${this.version}`;
  }

  /** What the image holds, if it is a published one or a copy of one. */
  get contents(): ImageContents | undefined {
    return contentsOf(imageOf(this.image, []));
  }

  /** The securityContext with which the container can read the node's kubeconfig, whatever user its image has. */
  get asRoot(): object | undefined {
    const { contents } = this;
    return contents?.uid === 0 && !contents.assumes.length ? undefined : { runAsUser: 0 };
  }

  dataDir(fallback: string): string {
    const { dataDir = fallback } = this.options;
    if (!dataDir.startsWith('/')) throw new RelativeDataDirError(dataDir);
    if (dataDir.includes('\0')) throw new SchedkitError('usage', 'the data directory holds a NUL character');
    return posix.resolve('/', dataDir);
  }

  /** Sets a field that the user left out. */
  suggest(path: readonly Key[], value: unknown): void {
    if (!this.config.get(...path).exists) this.value = withSetting(this.value, path, value);
  }

  /** Sets a field that the target cannot do without, and notes it if the user wrote something else. */
  require(path: readonly Key[], value: string | boolean | undefined, because: string): void {
    const before = this.config.get(...path);
    if (before.exists && before.value !== value)
      this.notes.push(`${formatPath(path)} is ${value === undefined ? 'left out' : `set to ${value}`}: ${because}.`);
    if (before.exists || value !== undefined) this.value = withSetting(this.value, path, value);
  }

  useKubeconfig(path: string): void {
    this.require(
      ['clientConnection', 'kubeconfig'],
      path,
      "that is where this target keeps the scheduler's credentials",
    );
  }

  /** Validates the config as it now stands. */
  effective(): EffectiveConfig {
    const { effective, doubts } = requireValid(this.value, this.options.binary, this.options.tuning.base);
    this.notes.push(...doubts.filter((doubt) => !this.notes.includes(doubt)));
    return effective;
  }

  configText(): string {
    this.effective();
    return toCommentedYaml(this.value);
  }

  configFile(path: string): RenderedFile {
    return { path, content: this.configText(), mode: 0o644 };
  }

  /** Every request that the scheduler and its plugins make. */
  requests(): AccessRequest[] {
    return [
      ...needsOf(this.effective(), this.options.binary, FULL_DELEGATION).map(({ request }) => request),
      ...this.options.grants,
    ];
  }

  /** Adds the RBAC that the user system:kube-scheduler needs beyond its built-in roles, if it needs any. */
  withUserRbac(output: Output, where = ''): Output {
    const policy = new Policy(this.release, new Inventory([]), { namespace: 'default' });
    const lacking = this.requests().filter((request) => !policy.authorize(authenticated(SCHEDULER_USER), request));
    if (!lacking.length) return output;
    const name = this.options.name ? `${this.options.name}-extra` : grantName(SCHEDULER_USER);
    const rbac = yamlFile('rbac.yaml', ...grantObjects(SCHEDULER_USER, lacking, (suffix) => name + suffix));
    const step = `Give ${SCHEDULER_USER} its extra rights${where}: kubectl apply -f rbac.yaml`;
    return { ...output, files: [...output.files, rbac], steps: [step, ...output.steps] };
  }
}

export const COPY_TO_NODES = 'Copy the files under host/ to the same paths on every control plane node.';
