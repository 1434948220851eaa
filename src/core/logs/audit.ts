import { Field } from '../documents/field.js';
import { reasonsIn } from './denials.js';
import type { DeniedRequest, Moment } from './events.js';
import { momentOf } from './time.js';

export const isAuditLine = (text: string): boolean => /^\s*\{/.test(text) && text.includes('"auditID"');

export interface AuditEntry extends DeniedRequest {
  readonly outcome: 'allowed' | 'denied' | 'unauthorized' | 'other';
  readonly message: string;
  readonly at: Moment;
}

export const DECISION = 'authorization.k8s.io/decision';

/** Admission answers 403 too, after the authorizer has allowed the request. */
export const wasDenied = (decision: string | undefined, code: number | undefined, message: string): boolean =>
  decision === 'forbid' || (code === 403 && decision === undefined && !/admission|quota/.test(message));

export function readAuditLine(text: string, line: number): AuditEntry | undefined {
  let event: Field;
  try {
    event = Field.of(JSON.parse(text), 'audit', 'generated');
  } catch {
    return undefined;
  }
  const who = event.get('impersonatedUser').exists ? event.get('impersonatedUser') : event.get('user');
  const [object, status, annotations] = [event.get('objectRef'), event.get('responseStatus'), event.get('annotations')];
  const [code, decision] = [status.get('code').number, annotations.get(DECISION).text];
  const message = status.get('message').text ?? '';
  const denied = wasDenied(decision, code, message);
  const resource = object.get('resource').text ?? '';
  return {
    outcome: code === 401 ? 'unauthorized' : denied ? 'denied' : code !== undefined && code < 300 ? 'allowed' : 'other',
    user: who.get('username').text ?? '',
    groups: who.get('groups').texts,
    request: {
      verb: event.get('verb').text ?? '',
      group: object.get('apiGroup').text ?? '',
      resource,
      subresource: object.get('subresource').nonEmpty,
      name: object.get('name').nonEmpty,
      namespace: object.get('namespace').nonEmpty,
      path: resource ? undefined : (event.get('requestURI').text ?? '').split('?')[0],
    },
    ...reasonsIn(annotations.get('authorization.k8s.io/reason').text ?? ''),
    fromScheduler: event.get('userAgent').text?.startsWith('kube-scheduler/'),
    message,
    at: momentOf(event.get('requestReceivedTimestamp').text ?? event.get('stageTimestamp').text ?? '', line),
  };
}
