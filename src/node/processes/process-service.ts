import { SchedkitError } from '../../core/errors.js';
import { launch, type Child, type LaunchOptions } from './process.js';
import { aborted, until, withDeadline, type Service, type ServiceDefinition } from './service.js';

export interface ProcessDefinition extends LaunchOptions {
  readonly name: string;
  readonly after?: readonly Service[];
  readonly binary: string;
  readonly args: readonly string[];
  readonly isReady: (signal: AbortSignal) => Promise<boolean> | boolean;
  readonly onStart?: (child: Child) => void;
}

const START_TIMEOUT_MS = 90_000;

/** A throw-away process as a service: it holds nothing worth a graceful stop, so it is killed. */
export function processService({
  name,
  after,
  binary,
  args,
  isReady,
  onStart,
  ...options
}: ProcessDefinition): ServiceDefinition {
  return {
    name,
    after,
    async body(signal, ready) {
      const child = launch(binary, args, options);
      onStart?.(child);
      const fail = (how: string) => {
        const said = child.lastLines
          .filter((line) => /^(E\d{4}|F\d{4}|Error|panic)|"(fatal|error)"| [CE] \| /.test(line))
          .slice(-3);
        return new SchedkitError('process', [`${name} ${how}`, ...said].join('\n'));
      };
      const died = child.ended.then((how) => Promise.reject(fail(how)));
      try {
        const outcome = await withDeadline(signal, START_TIMEOUT_MS, (waiting) =>
          Promise.race([died, until(waiting, () => isReady(waiting))]),
        );
        if (outcome === 'timed-out') throw fail(`was not ready in ${START_TIMEOUT_MS / 1000} s`);
        ready();
        await Promise.race([died, aborted(signal)]);
      } finally {
        died.catch(() => undefined);
        await child.stop(0);
      }
    },
  };
}
