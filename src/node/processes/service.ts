import { setTimeout as sleep } from 'node:timers/promises';
import { SchedkitError } from '../../core/errors.js';

/** Something long-running that others can wait for. */
export interface Service {
  readonly name: string;
  /** The names of the services that must be ready first. */
  readonly dependencies: readonly string[];
  /** Rejects if the service fails or is stopped before it is ready. */
  readonly ready: Promise<void>;
  /** Resolves once nothing of the service is left running, with its error if it failed. Never rejects. */
  readonly stopped: Promise<{ readonly error?: Error }>;
  stop(): Promise<void>;
}

export interface ServiceDefinition {
  readonly name: string;
  /** The service starts when these are ready, and fails if one of them ends. */
  readonly after?: readonly Service[];
  readonly signal?: AbortSignal;
  /** Runs until the signal aborts, and calls `ready` once. Throwing is failing. */
  readonly body: (signal: AbortSignal, ready: () => void) => Promise<void>;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else
      signal.addEventListener(
        'abort',
        () => {
          resolve();
        },
        { once: true },
      );
  });
}

/** Asks until there is an answer. Rejects when the signal aborts. */
export async function until<T>(
  signal: AbortSignal,
  ask: () => Promise<T | undefined | false> | T | undefined | false,
  everyMs = 25,
): Promise<T> {
  for (;;) {
    signal.throwIfAborted();
    const answer = await ask();
    if (answer !== undefined && answer !== false) return answer;
    await sleep(everyMs, undefined, { signal });
  }
}

/** Without a reason, each abort would make an error with a stack, and every request to a server has one abort. */
const ENDED = new DOMException('This operation was aborted', 'AbortError');

/** Runs work under a signal that also aborts after a time, and when the work ends. */
export async function withDeadline<T>(
  outer: AbortSignal | undefined,
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | 'timed-out'> {
  const control = new AbortController();
  const abort = () => {
    control.abort(ENDED);
  };
  const timer = setTimeout(abort, Math.min(ms, 2 ** 31 - 1));
  outer?.addEventListener('abort', abort);
  try {
    outer?.throwIfAborted();
    return await work(control.signal);
  } catch (error) {
    if (control.signal.aborted && !outer?.aborted) return 'timed-out';
    throw error;
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', abort);
    abort();
  }
}

export function startService({ name, after = [], signal, body }: ServiceDefinition): Service {
  const control = new AbortController();
  const abort = () => {
    control.abort();
  };
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);

  let lost: Error | undefined;
  for (const dependency of after) {
    void dependency.stopped.then(({ error }) => {
      if (!control.signal.aborted) lost = error ?? new SchedkitError('process', `${dependency.name} was stopped`);
      abort();
    });
  }

  let settle: { resolve: () => void; reject: (error: Error) => void } | undefined;
  const ready = new Promise<void>((resolve, reject) => (settle = { resolve, reject }));
  // A caller may watch `stopped` alone.
  ready.catch(() => undefined);

  const stopped = (async () => {
    let error: Error | undefined;
    try {
      await Promise.race([Promise.all(after.map((dependency) => dependency.ready)), aborted(control.signal)]);
      control.signal.throwIfAborted();
      await body(control.signal, () => settle?.resolve());
    } catch (thrown) {
      if (!control.signal.aborted) error = thrown instanceof Error ? thrown : new Error(String(thrown));
    }
    error ??= lost;
    signal?.removeEventListener('abort', abort);
    abort();
    settle?.reject(error ?? new SchedkitError('process', `${name} was stopped before it was ready`));
    return error ? { error } : {};
  })();

  return {
    name,
    dependencies: after.map((dependency) => dependency.name),
    ready,
    stopped,
    async stop() {
      abort();
      await stopped;
    },
  };
}

/** Services that stop together, last first. */
export class Supervisor {
  private readonly services: Service[] = [];
  private readonly failure = new AbortController();

  /** Aborts, with the error as its reason, when the first service fails. */
  get failed(): AbortSignal {
    return this.failure.signal;
  }

  start(definition: ServiceDefinition): Service {
    const service = startService(definition);
    this.services.push(service);
    void service.stopped.then(({ error }) => {
      if (error) this.failure.abort(error);
    });
    return service;
  }

  async stop(): Promise<void> {
    for (const service of this.services.toReversed()) await service.stop();
  }
}
