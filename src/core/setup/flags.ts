import type { ElectionFlags } from '../config/leader-election.js';
import { parseDuration } from '../documents/duration.js';
import type { Edit } from '../documents/edit.js';
import type { Place } from '../documents/locate.js';
import { hasMarkedPlaceholder } from '../documents/placeholders.js';
import { REMOVED_FLAGS, REMOVED_SWITCHES } from '../releases/history.js';
import { own, type Release } from '../releases/release.js';
import type { Argument } from './argv.js';

export interface Flag {
  /** Without dashes; `_` is read as `-`, as the binary reads it. */
  readonly name: string;
  /** Absent when the command line ends before it. */
  readonly value: string | undefined;
  readonly at: Place;
  /** The one or two words that it was written as. */
  readonly words: readonly Argument[];
  readonly byDistribution: boolean;
  readonly unresolved: boolean;
}

/** A command line, as the binary's flag parser reads it. */
export class Flags {
  readonly all: Flag[] = [];
  /** Words that are no flag, which the binary refuses, with the flag before them. */
  readonly strays: { readonly word: Argument; readonly after?: Flag }[] = [];
  /** Words that hold several. They are read as they were meant, so that the slip is reported once. */
  readonly joined: Argument[] = [];

  constructor(args: readonly Argument[], release: Release) {
    const words = args.flatMap((word): Argument | Argument[] => {
      if (hasMarkedPlaceholder(word.text)) return { ...word, unresolved: true };
      if (!/^--?[\w-]+(\s+\S|=.*\s--?[a-z])/s.test(word.text)) return word;
      this.joined.push(word);
      return word.text
        .trim()
        .split(/\s+/)
        .map((text) => ({ ...word, text, entry: undefined }));
    });
    let ended = false;
    for (let word = words.shift(); word; word = words.shift()) {
      const match = ended
        ? null
        : (/^--([^-=][^=]*)(?:=(.*))?$/s.exec(word.text) ?? /^-(v|h$)=?(.+)?$/s.exec(word.text));
      if (!match || hasMarkedPlaceholder(match[1])) {
        if (word.text === '--') ended = true;
        else if (word.text) this.strays.push({ word, after: this.all.at(-1) });
        continue;
      }
      const name = match[1] === 'h' ? 'help' : (match[1] ?? '').replaceAll('_', '-');
      const type = typeOfFlag(release, name);
      // Whether an unknown flag takes a value is judged by what follows it.
      const takesNext =
        match[2] === undefined && (type === undefined ? /^[^-]/.test(words[0]?.text ?? '') : type !== '');
      const next = takesNext ? words.shift() : undefined;
      this.all.push({
        name,
        value: takesNext ? next?.text : (match[2] ?? 'true'),
        at: word.at,
        words: next ? [word, next] : [word],
        byDistribution: word.byDistribution ?? false,
        unresolved: Boolean(word.unresolved) || Boolean(next?.unresolved),
      });
    }
  }

  /** The last one wins. */
  get(name: string): Flag | undefined {
    return this.all.findLast((flag) => flag.name === name);
  }

  /** The value, if it is known and not empty. */
  text(name: string): string | undefined {
    const flag = this.get(name);
    return flag?.unresolved || flag?.value === '' ? undefined : flag?.value;
  }

  /** Whether the input leaves open what one of these flags is, or has a word that may be one. */
  isOpen(...names: string[]): boolean {
    return (
      this.all.some(({ name, unresolved }) => unresolved && names.includes(name)) ||
      this.strays.some(({ word }) => word.unresolved)
    );
  }

  boolean(name: string): boolean | undefined {
    return parseBoolean(this.text(name));
  }
}

export function parseBoolean(text: string | undefined): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text ?? '')) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text ?? '') ? false : undefined;
}

/** As `--help` prints it: empty for a switch. Nothing for a flag that it neither has nor had. */
function typeOfFlag({ data }: Release, name: string): string | undefined {
  if (REMOVED_SWITCHES.has(name)) return '';
  return own(data.flags, name) ?? (REMOVED_FLAGS.has(name) ? 'string' : undefined);
}

/** Takes a flag out of the input, if each of its words has an entry of its own. */
export function removeFlag({ words }: Flag): Edit[] | undefined {
  const edits = words.flatMap(({ entry }): Edit[] => (entry ? [{ op: 'remove', at: entry }] : []));
  return edits.length === words.length ? edits : undefined;
}

/** The flags that beat the config's `leaderElection`, by its field. */
export const ELECTION_FLAGS = {
  leaderElect: 'leader-elect',
  leaseDuration: 'leader-elect-lease-duration',
  renewDeadline: 'leader-elect-renew-deadline',
  retryPeriod: 'leader-elect-retry-period',
  resourceLock: 'leader-elect-resource-lock',
  resourceName: 'leader-elect-resource-name',
  resourceNamespace: 'leader-elect-resource-namespace',
} as const;

export function electionFlags(flags: Flags): ElectionFlags {
  const duration = (name: string) => parseDuration(flags.text(name) ?? '');
  // An empty value beats the config too.
  const text = (name: string) => flags.text(name) ?? (flags.get(name)?.value === '' ? '' : undefined);
  const values = {
    leaderElect: flags.boolean(ELECTION_FLAGS.leaderElect),
    leaseDuration: duration(ELECTION_FLAGS.leaseDuration),
    renewDeadline: duration(ELECTION_FLAGS.renewDeadline),
    retryPeriod: duration(ELECTION_FLAGS.retryPeriod),
    resourceLock: text(ELECTION_FLAGS.resourceLock),
    resourceName: text(ELECTION_FLAGS.resourceName) ?? flags.text('lock-object-name'),
    resourceNamespace: text(ELECTION_FLAGS.resourceNamespace) ?? flags.text('lock-object-namespace'),
  };
  return {
    values: Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)),
    places: Object.fromEntries(Object.entries(ELECTION_FLAGS).map(([field, name]) => [field, flags.get(name)?.at])),
  };
}

/** The flags that `--config` disables, with the field that takes the place of each. */
export const REPLACED_BY_CONFIG: ReadonlyMap<string, readonly string[]> = new Map([
  ['kubeconfig', ['clientConnection', 'kubeconfig']],
  ['kube-api-qps', ['clientConnection', 'qps']],
  ['kube-api-burst', ['clientConnection', 'burst']],
  ['kube-api-content-type', ['clientConnection', 'contentType']],
  ['profiling', ['enableProfiling']],
  ['contention-profiling', ['enableContentionProfiling']],
]);

export interface GateSetting {
  /** What stands before a colon, if anything does. */
  readonly component?: string;
  readonly name: string;
  /** Absent when the text is no boolean. */
  readonly on: boolean | undefined;
  readonly written: string;
  readonly flag: Flag;
}

/** Every `--feature-gates` flag counts, not only the last. */
export function gateSettings(flags: Flags): GateSetting[] {
  return flags.all
    .filter(({ name, unresolved }) => name === 'feature-gates' && !unresolved)
    .flatMap((flag) =>
      (flag.value ?? '').split(',').flatMap((written) => {
        const [, component, setting = ''] = /^(?:([^:]*):)?(.*)$/s.exec(written) ?? [];
        const [name = '', value] = setting.split(/=(.*)/s);
        return written
          ? { component: component?.trim(), name: name.trim(), on: parseBoolean(value?.trim()), written, flag }
          : [];
      }),
    );
}
