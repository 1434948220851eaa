import { isAuditLine } from './audit.js';
import type { Digest } from './digest.js';

/** An audit line that matters holds one of these, with or without a space after the colon. */
const REFUSED = /"code": ?40[13]|"forbid"/g;

/** Feeds whole lines to a digest. In an audit log, it skips the lines that show nothing refused without parsing them. */
export class LineReader {
  /** How many lines have been read. */
  line = 0;
  private isAudit = false;

  constructor(private readonly digest: Digest) {}

  read(text: string): void {
    let refused = -1;
    const follows = new Map<string, number>();
    const nextOf = (user: string, start: number) => {
      let at = follows.get(user) ?? -1;
      if (at < start) follows.set(user, (at = (text.indexOf(JSON.stringify(user), start) + 1 || Infinity) - 1));
      return at;
    };
    for (let start = 0; start < text.length;) {
      const end = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
      this.line++;
      let wanted = !this.isAudit || text[start] !== '{';
      if (!wanted) {
        REFUSED.lastIndex = start;
        if (refused < start) refused = REFUSED.exec(text)?.index ?? Infinity;
        wanted = refused < end;
        if (this.line < this.digest.followedUntil)
          for (const user of this.digest.followed.keys()) wanted ||= nextOf(user, start) < end;
      }
      if (wanted) {
        const written = text.slice(start, end);
        this.isAudit = isAuditLine(written);
        this.digest.add(written, this.line);
      }
      start = end + 1;
    }
  }
}
