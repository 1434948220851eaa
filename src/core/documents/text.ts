// The one place where bytes become text.
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { Base64 } from 'js-base64';

export type ByteOrderMark = 'utf-8' | 'utf-16le' | 'utf-16be';

export const byteOrderMarkOf = (bytes: Uint8Array): ByteOrderMark | undefined => getBOMEncoding(bytes) ?? undefined;

/** A decoder for the text that starts with these bytes. Like kubectl, it reads UTF-8, and UTF-16 after its mark. */
export function decoderFor(start: Uint8Array): { decode(bytes?: Uint8Array, options?: { stream: boolean }): string } {
  return new TextDecoder(byteOrderMarkOf(start));
}

export const decodeText = (bytes: Uint8Array): string => decoderFor(bytes).decode(bytes);

/** Nothing, if the text is not base64. */
export function bytesOfBase64(text: string): Uint8Array | undefined {
  return Base64.isValid(text) && text.replace(/[\s=]/g, '').length % 4 !== 1 ? Base64.toUint8Array(text) : undefined;
}

export const textOfBase64 = (text: string): string => decodeText(bytesOfBase64(text) ?? new Uint8Array());

export const toBase64 = (data: string | Uint8Array): string =>
  typeof data === 'string' ? Base64.encode(data) : Base64.fromUint8Array(data);
