// What keeps a child from outliving this process: a shell that waits on a pipe which only this process holds. The pipe
// closes however this process ends, even by SIGKILL. A line written to it sends the shell away.
import { spawn, type ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { isExecutable } from '../binaries/executables.js';
import { CLEAN_ENVIRONMENT } from './environment.js';

const DRAIN_MS = 2000;

/** Closes the pipe of a shell, and waits until that shell is gone. Only the first call counts. */
function closer(pipe: Writable): (line: '' | '\n') => Promise<void> {
  const closed = new Promise((resolve) => pipe.on('close', resolve).on('error', resolve));
  return async (line) => {
    if (!pipe.writableEnded) pipe.end(line);
    await closed;
  };
}

/** Runs a command if this process dies without calling the returned function. */
export function onSuddenDeath(command: readonly string[]): () => Promise<void> {
  const shell = spawn('/bin/sh', ['-c', 'read -r _ || exec "$@"', 'sh', ...command], {
    detached: true,
    env: CLEAN_ENVIRONMENT,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const close = closer(shell.on('error', () => undefined).stdin);
  return () => close('\n');
}

/** Starts the waiting shell and then becomes the program, so that the program is not unguarded for a moment. */
const guarding = (target: string) =>
  `/bin/sh -c 'read -r _ || kill -s KILL -- "$1"' sh ${target} <&3 >/dev/null 2>&1 & exec "$@" 3<&-`;

export interface GuardOptions {
  readonly cwd?: string;
  readonly env: NodeJS.ProcessEnv;
  /** It leads a process group, so that all that it has started there ends with it, and Ctrl-C does not reach it. */
  readonly detached: boolean;
  readonly stdin: 'ignore' | 'inherit';
  readonly stderr: 'pipe' | 'inherit';
}

/** Starts a program, given by its path, that cannot outlive this process. `release` lets it run on. */
export function startGuarded(
  binary: string,
  args: readonly string[],
  { stdin, stderr, ...options }: GuardOptions,
): { child: ChildProcess; release: () => Promise<void> } {
  // Windows has no such shell. What cannot be started is left to fail with its own cause.
  if (process.platform === 'win32' || !isExecutable(binary)) {
    const child = spawn(binary, args, { ...options, detached: false, stdio: [stdin, 'pipe', stderr] });
    return { child, release: () => Promise.resolve() };
  }
  const script = guarding(options.detached ? '-$$' : '$$');
  const child = spawn('/bin/sh', ['-c', script, 'sh', binary, ...args], {
    ...options,
    stdio: [stdin, 'pipe', stderr, 'pipe'],
  });
  const close = closer(child.stdio[3] as Writable);
  child.on('exit', () => {
    void close(options.detached ? '' : '\n');
    // A helper that is not in its group may hold its pipes open, so the last output is awaited only briefly.
    setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), DRAIN_MS).unref();
  });
  return { child, release: () => close('\n') };
}
