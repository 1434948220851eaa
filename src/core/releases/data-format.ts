/** What `schedkit learn` observes of one release, or of one build. It is the stored format of a facts file. */
export interface ReleaseData {
  /** The full version that was asked. */
  readonly version: string;
  /** Flag name → its value's type as `--help` prints it; empty when the value is optional, as a boolean's is. */
  readonly flags: Record<string, string>;
  /** The values that some flags accept. */
  readonly flagValues: Record<string, readonly string[]>;
  readonly gates: Gates;
  /** For each older release that `--emulated-version` may name, the gates that differ then. */
  readonly emulatedGates: Record<string, Gates>;
  /** Gate → the gates that must be on when it is. */
  readonly gateNeeds: Record<string, readonly string[]>;
  /** What turning one gate away from its default changes. */
  readonly gateEffects: Record<string, GateEffect>;
  readonly fields: FieldTree;
  /** The fields of each plugin's args, where the config's decoder knows them. */
  readonly argFields: Record<string, FieldTree>;
  /** The defaults of every field outside `profiles`. */
  readonly defaults: Record<string, unknown>;
  /** Plugin name → the extension points that it implements. */
  readonly plugins: Record<string, readonly string[]>;
  /** Plugin names that validation refuses as retired. */
  readonly retiredPlugins: readonly string[];
  readonly multiPoint: readonly DefaultPlugin[];
  readonly args: PluginArgs;
  readonly healthPaths: readonly string[];
  /** The resources, as `resource.group`, that every scheduler lists and watches. */
  readonly informers: readonly string[];
  /** The further resources that a plugin has it list and watch, and under `ANY_EXTENDER` those that an extender does. */
  readonly pluginInformers: Record<string, readonly string[]>;
  readonly requests: readonly ObservedRequest[];
  /** Rights that the API server demands while it handles one of those requests. No request is made for them. */
  readonly serverChecks: readonly ObservedRequest[];
  readonly resources: readonly ApiResource[];
  /** The built-in roles and bindings, before aggregation. */
  readonly rbac: readonly unknown[];
  /** The further rules of the role system:kube-scheduler on an API server that has every gate on. */
  readonly gatedRules: readonly unknown[];
  /** What could not be observed. */
  readonly notObserved: readonly Unobserved[];
  /** Present if the scheduler was a build of the user's own. */
  readonly custom?: CustomBuild;
}

export interface Unobserved {
  readonly what: string;
  readonly why: string;
}

/** The name under which the scheduler treats its extenders as one plugin. */
export const ANY_EXTENDER = 'Extender';

/** The stage of a gate that came after the release which is emulated. */
export const NOT_YET = 'PRE-ALPHA';

export interface Gate {
  readonly default: boolean;
  readonly stage: string;
  readonly locked?: boolean;
}

export type Gates = Record<string, Gate>;

/** The fields of a Go struct. Each is the name of its type, a struct, or a list with the struct of its items. */
export interface FieldTree {
  readonly [name: string]: string | FieldTree | readonly FieldTree[];
}

/** A plugin that is enabled by default, or by a gate. The list has them in the order in which they run. */
export interface DefaultPlugin {
  readonly name: string;
  readonly weight: number;
  /** Only a gate enables it. */
  readonly gated?: boolean;
}

/** Plugin name → the defaults of its args. */
export type PluginArgs = Record<string, Record<string, unknown>>;

export interface GateEffect {
  readonly addsPlugins?: readonly string[];
  readonly dropsPlugins?: readonly string[];
  /** The defaults that change. One that goes is null. */
  readonly args?: PluginArgs;
  readonly addsInformers?: readonly string[];
  readonly dropsInformers?: readonly string[];
}

export const PURPOSES = [
  'lease',
  'authentication',
  'binding',
  'events',
  'status',
  'preemption',
  'volumes',
  'devices',
  'failed-devices',
  'extended-devices',
  'pod-groups',
  'metrics',
] as const;
export type Purpose = (typeof PURPOSES)[number];

export interface SeenRequest {
  readonly verb: string;
  readonly group: string;
  /** With its subresource, as in `pods/binding`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

export interface ObservedRequest extends SeenRequest {
  readonly purpose: Purpose;
  /** It is made only while this gate is on. */
  readonly gate?: string;
}

export interface PluginRequest extends SeenRequest {
  /** Denied, it keeps a pod from being bound. */
  readonly blocks: boolean;
}

export interface CustomBuild {
  /** The repositories of the images that run it, as far as the input named them. */
  readonly images: readonly string[];
  /** Its own plugins, with the requests that each was seen to make. */
  readonly plugins: Record<string, readonly PluginRequest[]>;
  /** Plugins that it was asked for, and does not have. */
  readonly lacks: readonly string[];
}

export interface ApiResource {
  readonly group: string;
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
  /** The versions that a default API server serves, preferred first. Empty for an API that is off by default. */
  readonly versions: readonly string[];
  readonly shortNames?: readonly string[];
  readonly subresources?: readonly string[];
}
