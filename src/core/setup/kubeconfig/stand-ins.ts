// People take the credentials out of a kubeconfig before they share or commit it, and put something in their place.
import { hasMarkedPlaceholder } from '../../documents/placeholders.js';
import { bytesOfBase64, decodeText } from '../../documents/text.js';
import type { Assumption } from '../../statement.js';

const MARKS = /redact|omit|remov|hidden|masked|censor|elided|truncat|\bsnip|x{4}|\.\.\.|…|\*\*|^\s*<.*>\s*$/i;
const PEM_BODY = /-----BEGIN [A-Z\d ]+-----([^-]*)-----END /g;

export const isRedacted = (text: string | undefined = ''): boolean => MARKS.test(text) || hasMarkedPlaceholder(text);

/** What is marked as left out, a single short word, or the first line of a PEM file alone. */
export const isStandIn = (text: string): boolean =>
  isRedacted(text) || /^([\p{L}\d_-]{1,40}|-----BEGIN[ A-Z-]*)$/u.test(text.trim());

/** Whether bytes are one DER sequence of the length that it declares. */
function isWholeDer(bytes: Uint8Array): boolean {
  const [tag, form = 0, high = 0, low = 0] = bytes;
  const length = form === 0x82 ? 4 + high * 256 + low : form === 0x81 ? 3 + high : 2 + form;
  return tag === 0x30 && bytes.length > 40 && bytes.length === length;
}

/** Whether a text holds a whole certificate or key, however it is wrapped or encoded. Such a text was not redacted. */
export function holdsKeyMaterial(text: string): boolean {
  const bodies = [...text.matchAll(PEM_BODY)].map(([, body = '']) => body);
  return (bodies.length ? bodies : [text]).some((body) => {
    const bytes = bytesOfBase64(body.replace(/\s|\\[nr]/g, ''));
    return bytes !== undefined && bytes.length > 40 && (isWholeDer(bytes) || holdsKeyMaterial(decodeText(bytes)));
  });
}

export const notRedacted = (key: string): Assumption => ({
  kind: 'node',
  assumed: `${key} was not cut short or replaced in this copy`,
  settle: 'give the log of the scheduler to schedkit explain',
});
