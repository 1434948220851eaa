import { PlainLines } from './plain-line.js';
import { recordOfCutLine, recordsIn, type AuditRecord } from './record.js';

/** Lines that gave no event. */
export interface Skipped {
  count: number;
  first: number;
}

/** An object that is written over several lines, as jq and kubectl indent it. */
interface IndentedObject {
  readonly indent: number;
  readonly line: number;
  readonly texts: string[];
  length: number;
  /** It has shown a key of an event, so no list in it holds further events. */
  isEvent: boolean;
}

const MAX_INDENTED_LENGTH = 16 * 2 ** 20;
const OPENS_OBJECT = /^[\s[]*\{\s*$/;
/** The list of an EventList, and those in which CloudWatch and Azure export events. */
const OPENS_EVENTS = /^\s*"(items|events|logEvents|records)": ?\[\s*$/;
const PUNCTUATION = /^[\s[\]{},]*$/;

/** Finds the events in the lines of a log, and counts the lines that have none. */
export class AuditLines {
  /** How many lines have been read. */
  line = 0;
  /** They have a part of an event. */
  readonly damaged: Skipped = { count: 0, first: 0 };
  readonly foreign: Skipped = { count: 0, first: 0 };
  /** Those in damaged lines of which nothing could be read. */
  lostEvents = 0;
  private readonly plain = new PlainLines();
  private open: IndentedObject | undefined;
  /** That of the object whose list of events is being read, an item at a time. */
  private listIndent: number | undefined;

  constructor(private readonly take: (record: AuditRecord, line: number) => void) {}

  read(text: string): void {
    for (let start = 0; start < text.length;) {
      const end = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
      const written = text.slice(start, end);
      start = end + 1;
      this.line++;
      if (this.open && this.continues(this.open, written)) continue;
      const record = this.plain.read(written);
      if (record) this.take(record, this.line);
      else this.readOther(written);
    }
  }

  /** Settles an object that is still open. */
  end(): void {
    const { open } = this;
    this.open = undefined;
    if (open) this.parse(open.texts.join('\n'), open.line, open.texts.length);
  }

  private readOther(text: string): void {
    if (OPENS_OBJECT.test(text))
      this.open = { indent: text.search(/\S/), line: this.line, texts: ['{'], length: 0, isEvent: false };
    else if (PUNCTUATION.test(text))
      this.listIndent = text.indexOf('}') === this.listIndent ? undefined : this.listIndent;
    else if (this.listIndent === undefined || !/^\s+"/.test(text)) this.parse(text, this.line, 1);
  }

  private continues(open: IndentedObject, text: string): boolean {
    const indent = text.search(/\S/);
    const isInside = indent < 0 || indent > open.indent;
    const closes = !isInside && text[indent] === '}';
    if (isInside && !open.isEvent && OPENS_EVENTS.test(text)) {
      [this.open, this.listIndent] = [undefined, open.indent];
      return true;
    }
    if (isInside || closes) open.texts.push(closes ? '}' : text);
    open.isEvent ||= /^\s*"(auditID|verb)"/.test(text);
    open.length += text.length + 1;
    if (!isInside || open.length > MAX_INDENTED_LENGTH) this.end();
    if (closes && /^\s*\},\s*\{\s*$/.test(text))
      this.open = { indent, line: this.line, texts: ['{'], length: 0, isEvent: false };
    return isInside || closes;
  }

  private parse(text: string, line: number, lines: number): void {
    const records = recordsIn(text);
    for (const record of records) this.take(record, line);
    if (records.length === 1 && lines === 1) this.plain.adaptTo(text);
    if (records.length) return;
    const isDamaged = /auditID|audit\.k8s\.io\/v|"stageTimestamp"/.test(text);
    const skipped = isDamaged ? this.damaged : this.foreign;
    skipped.first ||= line;
    skipped.count += lines;
    if (!isDamaged) return;
    const cut = recordOfCutLine(text);
    if (cut) this.take(cut, line);
    this.lostEvents += (text.match(/auditID/g)?.length ?? 1) - Number(cut !== undefined);
  }
}
