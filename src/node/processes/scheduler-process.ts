import { Digest } from '../../core/logs/digest.js';
import type { DeniedRequest, LogSummary } from '../../core/logs/events.js';
import { Progress } from '../../core/logs/progress.js';
import { refusalIn } from '../../core/logs/refusal.js';
import { launch, type Child, type LaunchOptions } from './process.js';

const MAX_DIGESTED_LINES = 100_000;

/**
 * A kube-scheduler, and what its own log says of its progress. A health endpoint cannot tell that: /healthz answers 200
 * while every request is forbidden, /readyz came with 1.31, and the port may be another process's.
 */
export class SchedulerProcess extends Progress {
  readonly child: Child;
  private readonly digest = new Digest('kube-scheduler');
  private lines = 0;

  /** `secrets` are those of its config and flags, which are taken out of its words. */
  constructor(
    binary: string,
    args: readonly string[],
    { onLine, verbosity = Progress.FLAG, ...options }: LaunchOptions & { readonly verbosity?: string },
    private readonly secrets: readonly string[] = [],
  ) {
    super();
    this.child = launch(binary, [...args, verbosity], {
      ...options,
      onLine: (line) => {
        this.read(line);
        onLine?.(line);
      },
    });
  }

  override read(line: string): void {
    super.read(line);
    // Only the start of a long run is ever explained, and the digest has a limit of its own.
    if (++this.lines < MAX_DIGESTED_LINES && this.digest.hasRoom) this.digest.add(line, this.lines);
  }

  /** Adds a denial that the server has told of to what `log` reports. */
  noteDenial(denied: DeniedRequest): void {
    this.digest.addDenial(denied, ++this.lines);
  }

  log(): LogSummary {
    const summary = this.digest.summary();
    return { ...summary, facts: { ...summary.facts, isScheduler: true } };
  }

  get lastWords(): string {
    return refusalIn(this.child.lastLines.join('\n'), this.secrets);
  }

  /** How it ended, with its last word. */
  async ending(): Promise<string> {
    const how = await this.child.ended;
    const said = this.child.wasKilled ? '' : this.lastWords;
    return `kube-scheduler ${how}${said ? `: ${said}` : ''}`;
  }
}
