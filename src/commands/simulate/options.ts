import type { PresetName } from '../../core/config/presets.js';
import type { BinaryOptions } from '../../node/binaries/binaries.js';
import type { SessionOptions } from '../../node/session.js';
import type { TuningOptions } from '../render.js';

export interface SimulationProgress {
  /** The name of the run. */
  readonly run: string;
  /** Which of all repeats of all runs this is, from 1. */
  readonly repeat: number;
  readonly repeats: number;
  /** The pods that are bound or refused, of those that there are to place. */
  readonly decided: number;
  readonly pods: number;
}

export interface SimulateOptions extends SessionOptions, BinaryOptions {
  /** The candidates: each the path of a file, its text, or the config as a value. */
  readonly configs?: readonly NonNullable<TuningOptions['config']>[];
  /** These two apply to each candidate, or make one from the baseline. */
  readonly presets?: readonly PresetName[];
  readonly set?: readonly string[];
  /** Places the bound pods afresh too, but for those of DaemonSets and static ones. */
  readonly repack?: boolean;
  /** Pods whose scores are wanted: `NAME`, `NAMESPACE/NAME`, or `KIND/NAME` for a workload's first. */
  readonly explain?: readonly string[];
  /** Also the scores of every other pod, or in a large cluster of as many as can be logged without slowing the run much. */
  readonly scores?: boolean;
  /** How often each run is repeated. Default: 1. */
  readonly runs?: number;
  /** Keeps each config's rate limit and backoff, and measures how fast pods are bound. */
  readonly timing?: boolean;
  /** Where to write a snapshot of the input: JSON if the name ends in `.json`, and else YAML. */
  readonly save?: string;
  /** Lets `save` replace a file that is no snapshot. */
  readonly force?: boolean;
  /** Your own build of kube-scheduler. */
  readonly schedulerBinary?: string;
  /** How long a scheduler may do nothing while a pod waits for it. Default: 30 s. */
  readonly timeoutMs?: number;
  readonly onProgress?: (progress: SimulationProgress) => void;
}
