import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { causeOf } from '../../core/errors.js';

/** A Kubernetes binary sees nothing of the caller's environment, so no variable can point it at a cluster. */
const CLEAN_ENVIRONMENT = { PATH: '/usr/local/bin:/usr/bin:/bin' };

/** A caller's environment, for a tool that needs it, without what could point the tool at a cluster. */
export function withoutCluster(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^(KUBERNETES_|KUBECONFIG$|HELM_KUBE)/.test(name)));
}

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

/**
 * Runs a command if this process dies without calling the returned function, even by SIGKILL: a shell waits on a pipe
 * that only this process holds.
 */
export function onSuddenDeath(command: readonly string[]): () => Promise<void> {
  const guard = spawn('/bin/sh', ['-c', 'read -r _ || exec /bin/sh -c \'"$@"\' sh "$@"', 'sh', ...command], {
    detached: true,
    env: CLEAN_ENVIRONMENT,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const closed = new Promise((resolve) => guard.on('close', resolve).on('error', resolve));
  guard.stdin.on('error', () => undefined);
  return async () => {
    if (!guard.stdin.writableEnded) guard.stdin.end('\n');
    await closed;
  };
}

export function launch(binary: string, args: readonly string[], { cwd, env, onLine }: LaunchOptions = {}): Child {
  // In its own process group, Ctrl-C reaches only the supervisor, which stops its children in order.
  const child = spawn(binary, args, {
    cwd,
    env: { ...CLEAN_ENVIRONMENT, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const { pid } = child;
  const disarm = pid === undefined ? undefined : onSuddenDeath(['kill', '-KILL', String(pid)]);
  const lastLines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input, crlfDelay: Infinity }).on('line', (line) => {
      if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
      onLine?.(line);
    });
  }
  // A helper that the child started may hold its pipes open, so the last lines are awaited only briefly.
  child.on('exit', () => {
    void disarm?.();
    setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), 1000).unref();
  });
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => {
      resolve(`could not be started (${causeOf(error)})`);
    });
    child.on('close', (code, signal) => {
      resolve(signal ? `was ended by ${signal}` : `exited with status ${code ?? '?'}`);
    });
  }).finally(disarm);
  return {
    pid,
    ended,
    get wasKilled() {
      return child.signalCode !== null;
    },
    lastLines,
    async release() {
      for (const pipe of [child.stdout, child.stderr]) {
        // A Go program dies when it writes to a pipe that nobody reads.
        spawn('cat', [], { detached: true, env: CLEAN_ENVIRONMENT, stdio: [pipe, 'ignore', 'ignore'] }).unref();
        pipe.destroy();
      }
      child.unref();
      await disarm?.();
    },
    async stop(graceMs) {
      child.kill(graceMs > 0 ? 'SIGTERM' : 'SIGKILL');
      const timer = setTimeout(() => child.kill('SIGKILL'), graceMs);
      await ended;
      clearTimeout(timer);
    },
  };
}

export interface CommandResult {
  readonly ok: boolean;
  readonly timedOut: boolean;
  readonly stdout: string;
  /** Also says why, when the program could not be run at all. */
  readonly stderr: string;
}

export interface CommandOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

/** Runs a short command to its end. */
export async function runCommand(
  binary: string,
  args: readonly string[],
  options: CommandOptions = {},
): Promise<CommandResult> {
  const { cwd, env = CLEAN_ENVIRONMENT, timeoutMs = 60_000, signal } = options;
  // Most checks run no command, so they do not pay for loading this.
  const { execa } = await import('execa');
  const { failed, timedOut, stdout, stderr, shortMessage } = await execa(binary, args, {
    cwd,
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    stripFinalNewline: false,
    cancelSignal: signal,
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
    maxBuffer: 2 ** 28,
  });
  const cause = timedOut ? `no answer in ${timeoutMs / 1000} s` : stderr ? '' : (shortMessage ?? '');
  return { ok: !failed, timedOut, stdout, stderr: stderr + cause };
}
