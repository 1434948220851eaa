import type { PluginSetName } from './schema.js';

interface Plugin {
  readonly name: string;
  readonly weight?: number;
}

/** A KubeSchedulerConfiguration as a program writes it. Durations are Go's, such as `15s`. */
export interface SchedulerConfig {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly parallelism?: number;
  readonly percentageOfNodesToScore?: number;
  readonly podInitialBackoffSeconds?: number;
  readonly podMaxBackoffSeconds?: number;
  readonly enableProfiling?: boolean;
  readonly enableContentionProfiling?: boolean;
  readonly delayCacheUntilActive?: boolean;
  readonly leaderElection?: { readonly leaderElect?: boolean } & Partial<
    Record<
      'leaseDuration' | 'renewDeadline' | 'retryPeriod' | 'resourceLock' | 'resourceName' | 'resourceNamespace',
      string
    >
  >;
  readonly clientConnection?: Partial<
    Record<'kubeconfig' | 'contentType' | 'acceptContentTypes', string> & Record<'qps' | 'burst', number>
  >;
  readonly profiles?: readonly {
    readonly schedulerName?: string;
    readonly percentageOfNodesToScore?: number;
    readonly plugins?: Partial<
      Record<PluginSetName, { readonly enabled?: readonly Plugin[]; readonly disabled?: readonly Plugin[] }>
    >;
    readonly pluginConfig?: readonly { readonly name: string; readonly args?: object }[];
  }[];
  readonly extenders?: readonly ({ readonly urlPrefix: string } & Record<string, unknown>)[];
}
