import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { causeOf } from '../../core/errors.js';
import { CLEAN_ENVIRONMENT } from './environment.js';
import { startGuarded } from './guard.js';

const KEPT_LINES = 30;

export interface Child {
  readonly pid: number | undefined;
  /** How it ended, such as "exited with status 1". Never rejects. */
  readonly ended: Promise<string>;
  /** A signal ended it. */
  readonly wasKilled: boolean;
  readonly lastLines: readonly string[];
  /** SIGTERM, then SIGKILL after the grace period. */
  stop(graceMs: number): Promise<void>;
  /** Lets it run on after this process has ended. */
  release(): Promise<void>;
}

export interface LaunchOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly onLine?: (line: string) => void;
}

/** Starts a long-running program. Whatever it starts in turn ends with it. */
export function launch(binary: string, args: readonly string[], { cwd, env, onLine }: LaunchOptions = {}): Child {
  // In its own process group, Ctrl-C reaches only the supervisor, which stops its children in order.
  const { child, release } = startGuarded(binary, args, {
    cwd,
    env: { ...CLEAN_ENVIRONMENT, ...env },
    detached: true,
    stdin: 'ignore',
    stderr: 'pipe',
  });
  const pipes = [child.stdout, child.stderr].filter((pipe) => pipe !== null);
  const lastLines: string[] = [];
  for (const input of pipes) {
    createInterface({ input, crlfDelay: Infinity }).on('line', (line) => {
      if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
      onLine?.(line);
    });
  }
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => {
      resolve(`could not be started (${causeOf(error)})`);
    });
    child.on('close', (code, signal) => {
      resolve(signal ? `was ended by ${signal}` : `exited with status ${code ?? '?'}`);
    });
  });
  return {
    pid: child.pid,
    ended,
    get wasKilled() {
      return child.signalCode !== null;
    },
    lastLines,
    async release() {
      for (const pipe of pipes) {
        // A Go program dies when it writes to a pipe that nobody reads.
        spawn('cat', [], { detached: true, env: CLEAN_ENVIRONMENT, stdio: [pipe, 'ignore', 'ignore'] }).unref();
        pipe.destroy();
      }
      child.unref();
      await release();
    },
    async stop(graceMs) {
      child.kill(graceMs > 0 ? 'SIGTERM' : 'SIGKILL');
      const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
      await ended;
      clearTimeout(timer);
    },
  };
}
