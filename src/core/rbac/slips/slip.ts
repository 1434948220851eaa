import type { RoleRule } from '../objects.js';

export type RuleList = 'apiGroups' | 'resources' | 'verbs' | 'resourceNames' | 'nonResourceURLs';

/** Why no request matches a word of a rule, and what it stands for. */
export interface Misreading {
  readonly code: string;
  /** A clause that follows "but". */
  readonly why: string;
  /** The words that belong in its place, or that may. */
  readonly meant: readonly string[];
  /** The way out, where putting `meant` in its place is not the one answer. */
  readonly advice?: string;
  /** Only its spelling speaks for it, so beside the right word it is more likely something else. */
  readonly isGuess?: boolean;
}

/** A word in one of a rule's lists that no request can match. */
export interface Slip extends Misreading {
  readonly rule: RoleRule;
  readonly list: RuleList;
  readonly index: number;
  readonly written: string;
}

/** Reads a string that holds several words, or one with space around it. `read` judges each of them. */
export function joined(written: string, read: (word: string) => Misreading | undefined): Misreading | undefined {
  if (!/[\s,;|]/.test(written)) return undefined;
  // An item that is indented too far continues the one above it, dash and all.
  const words = written.split(/[\s,;|]+/).filter((word) => word && word !== '-');
  const readings = words.map(read);
  const meant = words.flatMap((word, index) => readings[index]?.meant ?? word);
  if (!words.length) return undefined;
  const isPlain = words.every((word) => /^[\w.:/*-]+$/.test(word)) && !readings.some((each) => each?.advice);
  return {
    code: 'joined',
    why: 'that is one string, which is compared as a whole',
    meant,
    advice: isPlain ? undefined : 'Write each as an item of its own.',
  };
}
