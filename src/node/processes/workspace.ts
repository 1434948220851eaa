import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onSuddenDeath } from './guard.js';

/** A private (0700) temporary folder that goes away, however this process ends. */
export interface Workspace {
  readonly path: string;
  remove(): Promise<void>;
  /** Lets it stay. */
  keep(): Promise<void>;
}

export async function createWorkspace(): Promise<Workspace> {
  const path = await mkdtemp(join(tmpdir(), 'schedkit-'));
  // The pause lets the guards of the processes that write here end them first.
  const disarm = onSuddenDeath(['sh', '-c', 'sleep 1; rm -rf -- "$1"', 'sh', path]);
  return {
    path,
    keep: disarm,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      await disarm();
    },
  };
}

export async function inWorkspace<T>(work: (path: string) => Promise<T>): Promise<T> {
  const workspace = await createWorkspace();
  try {
    return await work(workspace.path);
  } finally {
    await workspace.remove();
  }
}
