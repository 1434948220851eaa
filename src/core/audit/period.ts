import { plural } from '../documents/suggest.js';
import type { AuditRecord } from './record.js';

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

/** The time from the first event of a log to its last, in whatever order they stand. */
export class Period {
  private first = Infinity;
  private last = -Infinity;
  /** Most events share their second with the one before, which saves reading it. */
  private second = '\0';

  add({ verb, received, written }: AuditRecord): void {
    // A watch may have been received long before the log begins.
    if (verb !== 'watch' || !written) this.addTime(received);
    this.addTime(written);
  }

  private addTime(text: string): void {
    if (text.startsWith(this.second)) return;
    const time = Math.floor(Date.parse(text) / 1000);
    if (Number.isNaN(time)) return;
    this.second = text.slice(0, 'yyyy-mm-ddThh:mm:ss'.length);
    this.first = Math.min(this.first, time);
    this.last = Math.max(this.last, time);
  }

  /** To the second. Nothing, if no event has a time. */
  get bounds(): { from: string; to: string; seconds: number } | undefined {
    const written = (time: number) => new Date(time * 1000).toISOString().replace('.000Z', 'Z');
    const seconds = this.last - this.first;
    return seconds < 0 ? undefined : { from: written(this.first), to: written(this.last), seconds };
  }

  /** `from … to … (3 hours)`. */
  describe(): string {
    const { bounds } = this;
    if (!bounds) return 'over a period that the log does not state';
    const [unit, size] = UNITS.find(([, length]) => bounds.seconds >= 2 * length) ?? ['second', 1];
    return `from ${bounds.from} to ${bounds.to} (${plural(Math.floor(bounds.seconds / size), unit)})`;
  }
}
