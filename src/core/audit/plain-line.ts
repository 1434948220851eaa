// Reads the commonest line of an audit log without JSON.parse: a success at the Metadata level, exactly as the API
// server writes it. The pattern spells out the whole line, so that a body, another order of keys or anything else that
// it does not know makes it fail, and the line is then parsed.
import { once } from 'es-toolkit/function';
import { DECISION } from '../logs/audit.js';
import type { AuditRecord } from './record.js';

/** A pattern keeps a stack that grows with its text. */
const MAX_LENGTH = 8192;

const pattern = once(() => {
  const bare = String.raw`[^"\\\x00-\x1f]*`;
  const escaped = String.raw`${bare}(?:\\(?:["\\/bfnrt]|u[\da-f]{4})${bare})*`;
  const [taken, skipped] = [`"(${bare})"`, `"${escaped}"`];
  const list = String.raw`\[${skipped}(?:,${skipped})*\]`;
  const extra = String.raw`\{${skipped}:${list}(?:,${skipped}:${list})*\}`;
  const optional = (key: string, value: string) => `(?:,"${key}":${value})?`;
  const decision = `"${DECISION.replaceAll('.', '\\.')}"`;
  const annotation = `(?!${decision})"${bare}":${skipped}`;
  return new RegExp(
    [
      String.raw`^\{"kind":"Event","apiVersion":"audit\.k8s\.io/v1","level":"Metadata"`,
      `,"auditID":${taken},"stage":${taken},"requestURI":"(${escaped})","verb":${taken}`,
      String.raw`,"user":\{"username":${taken}`,
      optional('uid', skipped) + optional('groups', `(${list})`) + optional('extra', extra),
      String.raw`\}`,
      optional('sourceIPs', list) + optional('userAgent', taken),
      String.raw`(?:,"objectRef":\{"resource":${taken}`,
      optional('namespace', taken) + optional('name', taken) + optional('uid', skipped) + optional('apiGroup', taken),
      optional('apiVersion', skipped) + optional('resourceVersion', skipped) + optional('subresource', taken),
      String.raw`\})?`,
      optional('responseStatus', String.raw`\{"metadata":\{\}(?:,"status":"Success")?,"code":([1-5]\d\d)\}`),
      `,"requestReceivedTimestamp":${taken},"stageTimestamp":${taken}`,
      optional('annotations', String.raw`\{(?:${annotation},)*${decision}:${taken}(?:,${annotation})*\}`),
      String.raw`\}\r?$`,
    ].join(''),
  );
});

export function plainRecord(line: string): AuditRecord | undefined {
  const match = line.length <= MAX_LENGTH && pattern().exec(line);
  if (!match) return undefined;
  const [uri, groups, code] = [match[3] ?? '', match[6] ?? '[]', match[13]];
  return {
    id: match[1] ?? '',
    stage: match[2] ?? '',
    uri: uri.includes('\\') ? (JSON.parse(`"${uri}"`) as string) : uri,
    verb: match[4] ?? '',
    user: match[5] ?? '',
    groups: () => JSON.parse(groups) as string[],
    impersonated: undefined,
    agent: match[7] ?? '',
    resource: match[8] ?? '',
    namespace: match[9] ?? '',
    name: match[10] ?? '',
    group: match[11] ?? '',
    subresource: match[12] ?? '',
    code: code === undefined ? undefined : Number(code),
    message: '',
    received: match[14] ?? '',
    written: match[15] ?? '',
    decision: match[16],
  };
}
