import type { PlacementKind } from '../../core/simulation/kinds.js';
import type { Ending } from '../../core/simulation/measures.js';
import type { Start } from '../../core/simulation/start.js';
import type { Gap } from '../../core/statement.js';
import type { ControlPlaneOptions } from '../control-plane.js';
import { whileAlive } from '../while-alive.js';
import { LoadedCluster } from './cluster.js';
import { Play, type Playing } from './play.js';
import { startServer } from './server.js';

/** Deleting about this many pods takes as long as starting a server. */
const PODS_PER_START = 1500;

export interface Staging {
  readonly start: Start;
  readonly kinds: readonly PlacementKind[];
  readonly server: ControlPlaneOptions;
  readonly isOwnBuild: boolean;
}

/** Whether a run changes nothing but pods, and so few that putting them back is faster than a new server. */
function isWorthUndoing({ start: { inventory, pods }, isOwnBuild }: Staging): boolean {
  const moving = pods.filter(({ node }) => node === undefined).length;
  const writesMore =
    isOwnBuild || inventory.objects.some(({ kind }) => /^(PersistentVolumeClaim|ResourceSlice|PodGroup)$/.test(kind));
  return !writesMore && moving < PODS_PER_START + inventory.objects.length + pods.length - moving;
}

/** Plays each repeat from the same state, and passes on how it ended. Nothing is left running or on the disk afterwards. */
export async function playRepeats<P extends Playing>(
  staging: Staging,
  repeats: readonly P[],
  onEnding: (repeat: P, ending: Ending) => void,
): Promise<Gap[]> {
  const { start, kinds, server, isOwnBuild } = staging;
  const waiting = [...repeats];
  const gaps: Gap[] = [];
  while (waiting.length) {
    const plane = await startServer(server);
    const playOn = async (signal: AbortSignal) => {
      const cluster = new LoadedCluster(plane, start, kinds, signal);
      await cluster.load(isOwnBuild);
      let play: Play | undefined;
      for (const repeat of waiting.splice(0, isWorthUndoing(staging) ? Infinity : 1)) {
        await play?.undo();
        play = new Play(cluster, repeat);
        onEnding(repeat, await play.run());
        gaps.push(...play.gaps);
      }
      for (const gap of cluster.refusals.values()) gaps.push(gap);
    };
    await whileAlive(plane, server.signal, 'nothing was simulated', playOn).finally(() => plane.stop());
  }
  return gaps;
}
