import { SchedkitError } from '../../core/errors.js';
import type { Finding } from '../../core/report/report.js';
import type { TlsOptions } from '../../core/setup/tls.js';
import type { BinaryOptions } from '../../node/binaries/binaries.js';
import type { Service } from '../../node/processes/service.js';
import type { TuningOptions } from '../render.js';

export type RunEvent =
  | {
      readonly event: 'starting';
      readonly pid: number | undefined;
      readonly config: string;
      readonly kubernetesVersion: string;
      readonly attempt: number;
    }
  /** A standby has all that it needs, and waits for the lease; when it gets that, it is reported ready again as the leader. */
  | {
      readonly event: 'ready';
      readonly pid: number | undefined;
      readonly role: 'leader' | 'standby';
      readonly ms: number;
    }
  | {
      readonly event: 'failed';
      readonly message: string;
      readonly findings: readonly Finding[];
      readonly restartInMs?: number;
    }
  | { readonly event: 'stopped' };

export interface RunOptions extends TuningOptions, BinaryOptions {
  /** For the client, and for delegated authentication and authorization. */
  readonly kubeconfig: string;
  /** Where the config is written. Default: a temporary folder. */
  readonly dataDir?: string;
  /** Default: 10259. 0 serves nothing. */
  readonly securePort?: number;
  /** Default: 127.0.0.1. */
  readonly bindAddress?: string;
  readonly tls?: TlsOptions;
  /** Default: what the config or a preset says, and else off. */
  readonly leaderElect?: boolean;
  /** For the API server and the scheduler together. Default: 120 s. */
  readonly readyTimeoutMs?: number;
  /** Between SIGTERM and SIGKILL. Default: 10 s. */
  readonly stopTimeoutMs?: number;
  /** Start a scheduler that has been ready again when it dies, after 1 s, 2 s, and so on up to 30 s. */
  readonly restart?: boolean;
  /** Your own build, in place of the release's. */
  readonly schedulerBinary?: string;
  /** Default: `kube-scheduler`. */
  readonly name?: string;
  /** Services that must be ready first. */
  readonly after?: readonly Service[];
  readonly onEvent?: (event: RunEvent) => void;
  /** Each line that the scheduler logs. */
  readonly onLog?: (line: string) => void;
}

/** The scheduler, or the API server before it, did not become ready, or it died. */
export class SchedulerFailure extends SchedkitError {
  override readonly name = 'SchedulerFailure';

  constructor(
    message: string,
    /** The causes that its log shows. */
    readonly findings: readonly Finding[] = [],
  ) {
    super('process', message);
  }
}
