import type { Inventory } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import type { NodeFiles } from '../setup/files.js';
import type { Launch, NotChecked } from '../setup/launch.js';
import type { Workload } from '../setup/workload.js';
import type { Target } from './plan.js';

/** All that was read for one cluster. */
export interface Survey {
  readonly inventory: Inventory;
  readonly workloads: readonly Workload[];
  readonly sources: readonly Source[];
  readonly node: NodeFiles;
  /** For objects that name none. */
  readonly namespace: string;
  readonly skip: (entry: NotChecked) => void;
}

/** One way of starting a scheduler, in both directions. */
export interface Distribution {
  /** The files and folders under `--host-root` that describe it. */
  readonly locations?: readonly string[];
  readonly recognise: (survey: Survey) => Launch[];
  readonly targets?: Readonly<Record<string, Target>>;
}
