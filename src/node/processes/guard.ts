// What keeps a child from outliving this process.
import { spawn, type ChildProcess } from 'node:child_process';
import { CLEAN_ENVIRONMENT } from './environment.js';

const DRAIN_MS = 2000;

/** A shell that waits on a pipe which only this process holds, so that it sees this process die, even by SIGKILL. */
function watchingShell(script: string, args: readonly string[]) {
  const shell = spawn('/bin/sh', ['-c', script, 'sh', ...args], {
    detached: true,
    env: CLEAN_ENVIRONMENT,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const closed = new Promise((resolve) => shell.on('close', resolve).on('error', resolve));
  const { stdin } = shell;
  stdin.on('error', () => undefined);
  const disarm = async () => {
    if (!stdin.writableEnded) stdin.end('\n\n');
    await closed;
  };
  return { stdin, disarm };
}

/** Runs a command if this process dies without calling the returned function. */
export const onSuddenDeath = (command: readonly string[]): (() => Promise<void>) =>
  watchingShell('read -r _ || exec "$@"', command).disarm;

/**
 * Starts a child that cannot outlive this process. A detached child leads a process group, and all that it has started
 * there ends with it. `release` lets it run on.
 */
export function startGuarded<C extends ChildProcess>(
  start: () => C,
  isDetached: boolean,
): { child: C; release: () => Promise<void> } {
  // The shell comes first, so that the child is unguarded only until its id is written.
  const { stdin, disarm } = watchingShell('read -r target && ! read -r _ && kill -s KILL -- "$target"', []);
  let child: C;
  try {
    child = start();
  } catch (error) {
    void disarm();
    throw error;
  }
  const target = child.pid && (isDetached ? -child.pid : child.pid);
  if (target) stdin.write(`${target}\n`);
  else void disarm();
  child.on('exit', () => {
    try {
      if (target && isDetached && !stdin.writableEnded) process.kill(target, 'SIGKILL');
    } catch {
      // Nothing is left of its group.
    }
    void disarm();
    // A helper that is not in its group may hold its pipes open, so the last output is awaited only briefly.
    setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), DRAIN_MS).unref();
  });
  return { child, release: disarm };
}
