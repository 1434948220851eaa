// Secrets in text that has no fields: a command line, a URL, or what another program has said.
import { escapeRegExp } from 'es-toolkit/string';
import { isPlainValue, isReferenceName, isSecretName } from './names.js';

export const HIDDEN = '<redacted>';

/** A range that is not shown freely. A `secret` is never shown, and a `doubtful` one only if a finding marks it. */
export interface Guarded {
  readonly start: number;
  readonly end: number;
  readonly secrecy: 'secret' | 'doubtful';
}

/** Secrets that are known by their own form, or by their place in a fixed one. */
const FORMS = new RegExp(
  [
    /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*-----|$)/,
    // The join tokens of kubeadm, Talos, k3s and RKE2.
    /(?<![\w./-])(?=[a-z.]*\d)[a-z\d]{6}\.[a-z\d]{16}(?![\w.-])|\bK10[\da-f]*::[^\s"']+/,
    // Base64 that is too long to be a name, and is no certificate.
    /(?<![\w/.+-])(?!LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS)(?=[A-Za-z/+]{0,60}\d)(?=[a-z\d/+]{0,60}[A-Z])[A-Za-z\d+][A-Za-z\d+/]{59,}={0,2}/,
    /(?<=\b(?:Bearer|Basic) )(?![a-z]+\b)[\w.~+/=-]{8,}/,
    // The password of a URL or of a database address, or a token in the place of the user.
    /(?<=:\/\/[^\s/:@"']{0,100}:)(?!\d*\/)[^\s"]{1,500}(?=@)|(?<=https?:\/\/)[^\s/:@"']+(?=@)|(?<=\w:)[^\s:/]{1,500}(?=@tcp\()/,
    // Go's YAML readers quote a value that starts with `*`, or that has the wrong type.
    /(?<=unknown anchor ')[^']+|(?<=cannot (?:unmarshal|decode) !!\w{1,20} `)[^`]+/,
    // kustomize quotes the line of a secretGenerator's file that it cannot read.
    /(?<=line \[)[\d ]+(?=\] has invalid utf8)|(?<=invalid utf8 bytes ?: ).*|(?<=")[^"\n]+(?=" is not a valid key name)/,
    // The data of a Secret, as Go or JSON prints it.
    /(?<=\b(?:[sS]tringData|[dD]ata)\\{0,3}"?: ?(?:map\[string\][\w {}[\]]{1,20}\{|map\[(?!string\])|\{))[^\]}]+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** A name, and what parts it from its value. The value of a flag may be the next word, list item or line. */
const NAMED =
  /(?<![\w./:-])(?:(?<flag>--?[A-Za-z][\w.-]{0,80})(?:\\*["']?(?:[\s,\\]|-\s|#.*\n){1,200})(?!["']?--)|(?<name>-{0,2}[A-Za-z_][\w.-]{0,80})(?<separator>=| = |\\*["']?:[ \t]*))/g;
const FLAG_REFUSED = /invalid argument \\*"(?<value>.{1,500}?)\\*" for \\*"(?<flag>[^"\\]+)/dg;
const QUOTED = /(\\*["'])((?:\\.|.)*?)\1/y;
const BARE = /(?:[^\s"'\\]|\\(?![\s"'\\])|["'](?=\w))+/y;

/** A word of a sentence, or a name without digits. */
const isProse = (word: string): boolean =>
  /^(?:[A-Za-z][a-z]+(?:[A-Z][a-z]+)*|[a-z]+(?:[./-][a-z]+)+)[.,;]?$/.test(word);

/** The value that starts at an offset: in quotes, or up to the quote that `word` opened, or else one word. */
function valueAt(text: string, at: number, word: number): { start: number; value: string; isQuoted: boolean } {
  const match = (pattern: RegExp, from: number) => Object.assign(pattern, { lastIndex: from }).exec(text);
  const [, quote = '', quoted] = match(QUOTED, at) ?? [];
  if (quoted !== undefined) return { start: at + quote.length, value: quoted, isQuoted: true };
  const whole = text[at - 1] === '=' && /["']/.test(text[word - 1] ?? '') ? match(QUOTED, word - 1)?.[2] : undefined;
  return { start: at, value: whole?.slice(at - word) ?? match(BARE, at)?.[0] ?? '', isQuoted: false };
}

/** After `name: `, a sentence may go on, as in "token: no such file". A line of YAML ends with its value. */
function isValueAfterColon(text: string, name: number, start: number, value: string, isQuoted: boolean): boolean {
  const [before, after] = [text.slice(Math.max(0, name - 80), name), text.slice(start + value.length).slice(0, 20)];
  if (isQuoted) return !/^\\*["'] not found/.test(after);
  if (/^[|>{[&!]|:$|:\/\/|^map\[/.test(value)) return false;
  if (text[start - 1] === ':' || (/(^|\n)[\s#-]*$/.test(before) && /^[ \t]*(#|\r?\n|$)/.test(after))) return true;
  return value.length > 5 && !isProse(value) && !/^[\d.:]+$/.test(value);
}

function guardedAfterName(text: string, { 0: written, index, groups = {} }: RegExpExecArray): Guarded | undefined {
  const { flag, name = flag ?? '', separator = '' } = groups;
  const isSecret = isSecretName(name);
  const isColon = separator.includes(':');
  if (!isSecret && (!name.startsWith('-') || isColon || isReferenceName(name))) return undefined;
  const { start, value, isQuoted } = valueAt(text, index + written.length, index);
  // A comment between a flag and its value is often an older value.
  const range = { start: written.includes('#') ? index + written.indexOf('#') : start, end: start + value.length };
  if (isPlainValue(value.replace(/[,\]}]+$/, '')) || (flag && value.endsWith(':'))) return undefined;
  if (isColon)
    return isValueAfterColon(text, index, start, value, isQuoted) ? { ...range, secrecy: 'secret' } : undefined;
  // "--token is required" has no token in it.
  if (isSecret && !(flag && !isQuoted && /^[a-z]{1,8}[.,]?$/.test(value))) return { ...range, secrecy: 'secret' };
  // The name in a nested setting, as in --kube-scheduler-arg=port=0, is judged on its own.
  const isNested = /-(args?|gates)$/.test(name) && /^[\w.+-]+=./.test(value);
  return isNested || /^[\d.:]+$/.test(value) ? undefined : { ...range, secrecy: 'doubtful' };
}

/** The secrets in a text, and the values of flags of which nothing is known. */
export function guardedInText(text: string): Guarded[] {
  const found: Guarded[] = [];
  const until = { secret: 0, doubtful: 0 };
  for (const match of text.matchAll(NAMED)) {
    // Within a value that is guarded already, only a secret in a doubtful one is news.
    const { flag, name = flag ?? '' } = match.groups ?? {};
    if (match.index < (isSecretName(name) ? until.secret : Math.max(until.secret, until.doubtful))) continue;
    const guarded = guardedAfterName(text, match);
    if (!guarded) continue;
    found.push(guarded);
    until[guarded.secrecy] = guarded.end;
  }
  for (const { 0: secret, index } of text.matchAll(FORMS))
    found.push({ start: index, end: index + secret.length, secrecy: 'secret' });
  for (const { groups, indices } of text.matchAll(FLAG_REFUSED)) {
    const [start = 0, end = 0] = indices?.groups?.value ?? [];
    if (isSecretName(groups?.flag ?? '')) found.push({ start, end, secrecy: 'secret' });
  }
  return found;
}

export const isSecretRange = ({ secrecy }: Guarded): boolean => secrecy === 'secret';

/** The ranges in order, with those that touch made one. */
export function merged(ranges: readonly Guarded[]): Guarded[] {
  const result: Guarded[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (!last || range.start > last.end) result.push(range);
    else {
      const secrecy = isSecretRange(last) ? last.secrecy : range.secrecy;
      result[result.length - 1] = { start: last.start, end: Math.max(last.end, range.end), secrecy };
    }
  }
  return result;
}

/** A part of a text, with a mark in the place of each range. */
export function withRangesHidden(text: string, ranges: readonly Guarded[], from = 0, to = text.length): string {
  let [shown, reached] = ['', from];
  for (const range of merged(ranges.filter(({ start, end }) => start < to && end > from))) {
    const start = Math.max(range.start, from);
    // A range of several lines leaves each its indentation.
    const indentation =
      range.start < from ? (/^[ \t]*/.exec(text.slice(from, Math.min(range.end, to)))?.[0] ?? '') : '';
    shown += text.slice(reached, start) + indentation + (isSecretRange(range) ? HIDDEN : '…');
    reached = Math.min(range.end, to);
  }
  return shown + text.slice(reached, to);
}

/**
 * Text of the user's or of another program, without its secrets. It is for such text alone, before it is put into a
 * message of ours. `known` are the secrets of the input that the program was given, which it may quote in any way.
 */
export function withoutSecrets(text: string, known: readonly string[] = []): string {
  const pieces = new Set(known.flatMap((secret) => [secret, ...(secret.match(/[\w+/=.-]{6,}/g) ?? [])]));
  const quoted = [...pieces]
    .filter((piece) => piece.length > 3 && !isProse(piece) && text.includes(piece))
    .flatMap((piece) => [...text.matchAll(new RegExp(escapeRegExp(piece), 'g'))])
    .map(({ 0: piece, index }): Guarded => ({ start: index, end: index + piece.length, secrecy: 'secret' }));
  return withRangesHidden(text, [...guardedInText(text).filter(isSecretRange), ...quoted]);
}

/** A word of a command line as it may be shown, given the last flag before it. */
export function shownArgument(word: string, before = ''): string {
  if (/^--?[\w.-]+$/.test(before) && isSecretName(before) && !word.startsWith('--') && !isPlainValue(word))
    return HIDDEN;
  // Most words are too short and too plain to be any form of a secret.
  if (/^[\w./-]{0,20}$/.test(word)) return word;
  const [, head = '', name = '', value = ''] = /^((-{0,2}[\w.-]+)(?:=|\s+))(.+)$/s.exec(word) ?? [];
  const isAssigned = name.startsWith('-') || head.endsWith('=');
  return isAssigned && isSecretName(name) && !isPlainValue(value) ? head + HIDDEN : withoutSecrets(word);
}
