// An event of audit.k8s.io/v1, read from parsed JSON.
import { childOf, isList, isMapping } from '../documents/field.js';
import { DECISION } from '../logs/audit.js';

export interface Impersonated {
  readonly user: string;
  readonly groups: readonly string[];
  readonly uid: string;
  readonly extra: readonly (readonly [string, readonly string[]])[];
}

/** What is absent is the empty string. */
export interface AuditRecord {
  readonly id: string;
  readonly stage: string;
  readonly uri: string;
  readonly verb: string;
  readonly user: string;
  /** They are read once for each user, and not for each event. */
  readonly groups: () => readonly string[];
  readonly impersonated: Impersonated | undefined;
  readonly agent: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly code: number | undefined;
  readonly message: string;
  readonly decision: string | undefined;
  readonly received: string;
  readonly written: string;
}

/** Log services nest an event no deeper than this, as in Azure's `records[].properties.log`. */
const MAX_WRAPPING = 6;

const text = (value: unknown) => (typeof value === 'string' ? value : '');
const texts = (value: unknown) => (isList(value) ? value.filter((item) => typeof item === 'string') : []);
const mapping = (value: unknown) => (isMapping(value) ? value : {});

function impersonatedIn({ username, groups, uid, extra }: Record<string, unknown>): Impersonated {
  const entries = Object.entries(mapping(extra)).map(([key, values]) => [key, texts(values)] as const);
  return { user: text(username), groups: texts(groups), uid: text(uid), extra: entries };
}

function recordOf(event: Record<string, unknown>): AuditRecord {
  const [user, object, status] = [mapping(event.user), mapping(event.objectRef), mapping(event.responseStatus)];
  const decision = childOf(event.annotations, DECISION);
  return {
    id: text(event.auditID),
    stage: text(event.stage),
    uri: text(event.requestURI),
    verb: text(event.verb),
    user: text(user.username),
    groups: () => texts(user.groups),
    impersonated: isMapping(event.impersonatedUser) ? impersonatedIn(event.impersonatedUser) : undefined,
    agent: text(event.userAgent),
    group: text(object.apiGroup),
    resource: text(object.resource),
    subresource: text(object.subresource),
    namespace: text(object.namespace),
    name: text(object.name),
    code: typeof status.code === 'number' ? status.code : undefined,
    message: text(status.message),
    decision: typeof decision === 'string' ? decision : undefined,
    received: text(event.requestReceivedTimestamp),
    written: text(event.stageTimestamp),
  };
}

/** The events in a value: itself, the items of a list, or what a log service has wrapped. Nothing inside an event is one. */
function recordsBelow(value: unknown, depth: number): AuditRecord[] {
  if (isMapping(value) && typeof value.verb === 'string' && isMapping(value.user)) return [recordOf(value)];
  if (depth > MAX_WRAPPING) return [];
  if (typeof value === 'string') return value.includes('auditID') ? recordsIn(value, depth + 1) : [];
  const children = isList(value) ? value : Object.values(mapping(value));
  return children.flatMap((child) => recordsBelow(child, depth + 1));
}

/** The server writes who asked for what, and then the status, before the bodies, where a log service cuts a long line. */
const HEAD = /^[^]{0,8192}?"objectRef":\{[^{}]*\}(,"responseStatus":\{[^]{0,4096}?"code":\d+\})?/;

export function recordOfCutLine(written: string): AuditRecord | undefined {
  const [head, status] = HEAD.exec(written) ?? [];
  const [record] = head ? recordsIn(`${head}}`) : [];
  // Without its status, no more is known of a request than when it was received.
  return record && (status ? record : { ...record, stage: 'RequestReceived' });
}

/** The events in a text of JSON, which may stand after a time or a pod's name, and before a comma. */
export function recordsIn(written: string, depth = 0): AuditRecord[] {
  const [start, end] = [written.indexOf('{'), written.lastIndexOf('}') + 1];
  if (start < 0 || end <= start) return [];
  const json = written.slice(start, end);
  try {
    return recordsBelow(JSON.parse(written.trimStart().startsWith('[{') ? `[${json}]` : json), depth);
  } catch {
    return [];
  }
}
