import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

export interface Row {
  readonly work: string;
  readonly measured: string;
  readonly ratio: string;
  readonly target: string;
  readonly met?: boolean;
}

export const CLI = resolve('dist/cli.cjs');

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
export const seconds = (ms: number): string => `${(ms / 1000).toPrecision(3)} s`;

export interface Command {
  readonly argv: readonly string[];
  /** A run that ends otherwise has not done the work. */
  readonly status?: number;
}

export const schedkit = (status: number, ...args: string[]): Command => ({
  argv: [process.execPath, CLI, ...args],
  status,
});

function execute({ argv: [program = '', ...args], status = 0 }: Command, home: string): string {
  const done = spawnSync(program, args, {
    env: { PATH: '/usr/bin:/bin', HOME: home },
    cwd: home,
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  if (done.status !== status)
    throw new Error(`${[program, ...args].join(' ')} exited with ${done.status ?? done.signal ?? ''}: ${done.stderr}`);
  return done.stderr;
}

/** The median time of each whole process, in milliseconds. The commands take turns, so that noise hits them alike. */
export function timesOf(commands: readonly Command[], rounds: number, home: string): number[] {
  const times = commands.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, command] of commands.entries()) {
      const started = performance.now();
      execute(command, home);
      times[index]?.push(performance.now() - started);
    }
  }
  return times.map(median);
}

/** The peak resident memory of a Node command, in MB. */
export function megabytesOf({ argv: [node = '', ...args], status }: Command, home: string): number {
  const hook =
    'data:text/javascript,import{readFileSync}from"fs";process.on("exit",()=>console.error(readFileSync("/proc/self/status","utf8")))';
  return Math.round(
    (Number(/VmHWM:\s*(\d+)/.exec(execute({ argv: [node, '--import', hook, ...args], status }, home))?.[1]) * 1024) /
      1e6,
  );
}
