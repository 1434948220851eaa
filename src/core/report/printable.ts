import { toJson } from '../documents/json-values.js';

/** What would move a terminal's cursor, or reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line, in which every character stands for itself. */
export const printable = (text: string): string => text.replace(UNPRINTABLE, escaped);

/** The same for text of several lines, whose line ends and tabs stay. */
export const printableLines = (text: string): string =>
  text.replace(UNPRINTABLE, (character, at: number) =>
    '\n\t'.includes(character) || text.startsWith('\r\n', at) ? character : escaped(character),
  );

export const printableJson = (value: unknown, indent?: number): string => `${printableLines(toJson(value, indent))}\n`;
