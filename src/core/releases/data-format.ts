/** What `npm run generate:releases` observes of one release. */
export interface ReleaseData extends PluginDefaults {
  /** The full version that was asked. */
  readonly version: string;
  /** Flag name → its value's type as `--help` prints it; empty when the value is optional, as a boolean's is. */
  readonly flags: Record<string, string>;
  /** The values that some flags accept. */
  readonly flagValues: Record<string, readonly string[]>;
  readonly gates: Record<string, { readonly default: boolean; readonly stage: string; readonly locked?: boolean }>;
  /** What turning one gate away from its default changes. */
  readonly gateEffects: Record<string, GateEffect>;
  /** The defaults of every field outside `profiles`. */
  readonly defaults: Record<string, unknown>;
  /** Plugin names that validation refuses as retired. */
  readonly retiredPlugins: readonly string[];
  readonly healthPaths: readonly string[];
  /** The resources, as `resource.group`, that every scheduler lists and watches. */
  readonly informers: readonly string[];
  /** The further resources that a plugin has it list and watch. */
  readonly pluginInformers: Record<string, readonly string[]>;
  readonly requests: readonly ObservedRequest[];
  readonly resources: readonly ApiResource[];
  /** The built-in roles and bindings, before aggregation. */
  readonly rbac: readonly unknown[];
}

export interface PluginDefaults {
  /** Plugin name → the extension points that it implements. */
  readonly plugins: Record<string, readonly string[]>;
  readonly multiPoint: readonly { readonly name: string; readonly weight: number }[];
  readonly args: Record<string, unknown>;
}

export interface GateEffect extends Partial<PluginDefaults> {
  readonly addsInformers?: readonly string[];
  readonly dropsInformers?: readonly string[];
  /** The binary's message, if it refuses to start with only this gate turned. */
  readonly refused?: string;
}

export type Purpose =
  'lease' | 'authentication' | 'binding' | 'events' | 'status' | 'preemption' | 'volumes' | 'devices' | 'metrics';

export interface ObservedRequest {
  readonly purpose: Purpose;
  readonly verb: string;
  readonly group: string;
  /** With its subresource, as in `pods/binding`. */
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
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
