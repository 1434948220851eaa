// How the binary parses a flag's value, by the type that `--help` prints.
import ipaddr from 'ipaddr.js';
import { parseDuration } from '../documents/duration.js';
import { parseGoInteger } from '../documents/scalars.js';
import { own } from '../releases/release.js';
import { parseBoolean } from './flags.js';

export const isIpAddress = (text: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);

/** The items of a list, which is one record of CSV. Nothing, if a quote is out of place. */
export function listItems(text: string): string[] | undefined {
  const items = [...`,${text}`.matchAll(/,(?:"((?:[^"]|"")*)"|([^",]*))/gy)];
  if (items.reduce((length, [item]) => length + item.length, -1) < text.length) return undefined;
  return text ? items.map(([, quoted, plain = '']) => quoted?.replaceAll('""', '"') ?? plain) : [];
}

/** The keys of `key=value,…`. A single pair may have commas. */
export function pairKeys(text: string): string[] | undefined {
  const pairs = text.split('=').length === 2 ? [text.replace(/^"+|"+$/g, '')] : listItems(text);
  return pairs?.length && pairs.every((pair) => pair.includes('='))
    ? pairs.map((pair) => pair.replace(/=.*/s, ''))
    : undefined;
}

function isInteger(text: string, bits: number): boolean {
  const integer = parseGoInteger(text);
  return integer !== undefined && BigInt.asIntN(bits, integer) === integer;
}

const isLevel = (text: string) => /^\d+$/.test(text) && Number(text) < 2 ** 31;

function isFloat(text: string): boolean {
  if (/^([-+]?inf(inity)?|nan|[-+]?0x[\da-f_.]+p[-+]?\d+)$/i.test(text)) return true;
  const digits = text.replace(/(?<=\d)_(?=\d)/g, '');
  const isDecimal = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(digits);
  return isDecimal && Number.isFinite(Math.fround(Number(digits)));
}

function isModuleList(text: string): boolean {
  return text.split(',').every((item) => item === '' || isLevel(/^[^=]+=(.*)$/s.exec(item)?.[1] ?? ''));
}

const TYPES: Record<string, readonly [expected: string, parses: (text: string) => boolean]> = {
  '': ['true or false', (text) => parseBoolean(text) !== undefined],
  Level: ['a whole number', isLevel],
  duration: ['a duration with a unit, such as 15s', (text) => parseDuration(text) !== undefined],
  float32: ['a number', isFloat],
  int: ['a whole number', (text) => isInteger(text, 64)],
  int32: ['a whole number of at most 32 bits', (text) => isInteger(text, 32)],
  int32Slice: [
    'whole numbers, with commas between them',
    (text) => text.split(',').every((each) => isInteger(each, 32)),
  ],
  ip: ['an IP address', (text) => text === '' || isIpAddress(text.trim())],
  namedCertKey: ['CERTIFICATE,KEY, and after a colon any names', (text) => /^[^:,]*,[^:,]*(:.*\S.*)?$/s.test(text)],
  'pattern=N,...': ['PATTERN=LEVEL, as in schedule_one=4', isModuleList],
  quantity: [
    'a quantity such as 512Ki',
    (text) => text !== '' && /^[-+]?\d*\.?\d*([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/.test(text),
  ],
  stringToString: ['KEY=VALUE', (text) => pairKeys(text) !== undefined],
  strings: ['a list with commas, and quotes only around a whole item', (text) => listItems(text) !== undefined],
};

/** What a value of a type must be, if it is not that. */
export function expectedOfType(type: string, text: string): string | undefined {
  const [expected, parses] = own(TYPES, type) ?? [];
  return parses?.(text) === false ? expected : undefined;
}
