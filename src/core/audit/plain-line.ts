// Reads an event on one line with a pattern, since JSON.parse alone takes nearly half the time of jq. The pattern spells out
// the whole line, so that anything that it does not know makes it fail, and the line is then parsed.
import { childOf, isMapping } from '../documents/field.js';
import { DECISION } from '../logs/audit.js';
import type { AuditRecord } from './record.js';

/** A pattern keeps a stack that grows with its text. */
const MAX_LENGTH = 2 ** 18;
const MAX_BODY_DEPTH = 20;
/** A log whose keys have no one order is parsed. */
const MAX_REORDERINGS = 20;

const BARE = String.raw`[^"\\\x00-\x1f]*`;
const ESCAPED = String.raw`${BARE}(?:\\(?:["\\/bfnrt]|u[\da-f]{4})${BARE})*`;
const STRING = `"${ESCAPED}"`;
const LIST = String.raw`\[${STRING}(?:, ?${STRING})*\]`;
const AFTER_MEMBER = String.raw`(?:, ?(?=")|(?=\}))`;

/** Any object. Only its strings and its braces are checked. */
const body = (depth = MAX_BODY_DEPTH): string =>
  String.raw`\{[^{}"]*(?:(?:${STRING}${depth ? `|${body(depth - 1)}` : ''})[^{}"]*)*\}`;

/** The keys of an object in their order, each with the pattern of its value. Any of them may be absent. */
interface LineShape {
  readonly [key: string]: string | LineShape;
}

/** As the API server writes an event. */
function serverShape(): LineShape {
  const text = (name: string) => `"(?<${name}>${BARE})"`;
  const decision = `"${DECISION.replaceAll('.', '\\.')}"`;
  const annotations = `(?:(?!${decision})"${BARE}": ?${STRING}${AFTER_MEMBER})*`;
  const extra = String.raw`\{(?:${STRING}: ?${LIST}${AFTER_MEMBER})*\}`;
  return {
    kind: STRING,
    apiVersion: STRING,
    level: STRING,
    auditID: text('id'),
    stage: text('stage'),
    requestURI: `"(?<uri>${ESCAPED})"`,
    verb: text('verb'),
    user: { username: text('user'), uid: STRING, groups: `(?<groups>${LIST})`, extra },
    sourceIPs: LIST,
    userAgent: text('agent'),
    objectRef: {
      resource: text('resource'),
      namespace: text('namespace'),
      name: text('name'),
      uid: STRING,
      apiGroup: text('group'),
      apiVersion: STRING,
      resourceVersion: STRING,
      subresource: text('subresource'),
    },
    responseStatus: {
      metadata: body(0),
      status: STRING,
      message: `"(?<message>${ESCAPED})"`,
      reason: STRING,
      details: body(1),
      code: String.raw`(?<code>[1-5]\d\d)`,
    },
    requestObject: body(),
    responseObject: body(),
    requestReceivedTimestamp: text('received'),
    stageTimestamp: text('written'),
    annotations: String.raw`\{${annotations}(?:${decision}: ?${text('decision')}${AFTER_MEMBER}${annotations})?\}`,
  };
}

function sourceOfShape(shape: string | LineShape): string {
  if (typeof shape === 'string') return shape;
  const members = Object.entries(shape).map(([key, value]) => `(?:"${key}": ?${sourceOfShape(value)}${AFTER_MEMBER})?`);
  return String.raw`\{${members.join('')}\}`;
}

/** The shape, with those keys that a value has in the order in which it has them. */
function inOrderOf(value: unknown, shape: LineShape): LineShape {
  const seen = Object.keys(isMapping(value) ? value : {}).filter((key) => Object.hasOwn(shape, key));
  const queue = [...seen];
  return Object.fromEntries(
    Object.keys(shape).map((place) => {
      const key = (seen.includes(place) ? queue.shift() : undefined) ?? place;
      const inner = shape[key] ?? '';
      return [key, typeof inner === 'string' ? inner : inOrderOf(childOf(value, key), inner)];
    }),
  );
}

const unescaped = (text = '') => (text.includes('\\') ? (JSON.parse(`"${text}"`) as string) : text);

function readerOf(shape: LineShape): (line: string) => AuditRecord | undefined {
  // Groups are read by number, since a match with names takes twice the time.
  const names = [''];
  const source = sourceOfShape(shape).replace(/\(\?<(\w+)>/g, (_, name: string) => (names.push(name), '('));
  const pattern = new RegExp(`^${source}\\r?$`);
  const at = Object.fromEntries(names.map((name, index) => [name, index])) as Record<
    Exclude<keyof AuditRecord, 'impersonated'>,
    number
  >;
  return (line) => {
    const match = line.length <= MAX_LENGTH ? pattern.exec(line) : null;
    const [verb, user] = [match?.[at.verb], match?.[at.user]];
    if (!match || verb === undefined || user === undefined) return undefined;
    const code = match[at.code];
    return {
      id: match[at.id] ?? '',
      stage: match[at.stage] ?? '',
      uri: unescaped(match[at.uri]),
      verb,
      user,
      groups: () => JSON.parse(match[at.groups] ?? '[]') as string[],
      impersonated: undefined,
      agent: match[at.agent] ?? '',
      group: match[at.group] ?? '',
      resource: match[at.resource] ?? '',
      subresource: match[at.subresource] ?? '',
      namespace: match[at.namespace] ?? '',
      name: match[at.name] ?? '',
      code: code === undefined ? undefined : Number(code),
      message: unescaped(match[at.message]),
      decision: match[at.decision],
      received: match[at.received] ?? '',
      written: match[at.written] ?? '',
    };
  };
}

/** Reads the lines of one log, whose keys a log shipper may have put in another order. */
export class PlainLines {
  private shape = serverShape();
  private reorderings = 0;
  /** Nothing, if the line has to be parsed. */
  read = readerOf(this.shape);

  /** Takes the order of the keys from a line that had to be parsed. */
  adaptTo(line: string): void {
    if (this.reorderings++ >= MAX_REORDERINGS) return;
    try {
      const shape = inOrderOf(JSON.parse(line), this.shape);
      if (sourceOfShape(shape) !== sourceOfShape(this.shape)) [this.shape, this.read] = [shape, readerOf(shape)];
    } catch {
      // The event stands behind a prefix.
    }
  }
}
