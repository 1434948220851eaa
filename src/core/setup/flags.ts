import ipaddr from 'ipaddr.js';
import type { ElectionFlags } from '../config/leader-election.js';
import { parseDuration } from '../documents/duration.js';
import type { Edit } from '../documents/edit.js';
import type { Place } from '../documents/locate.js';
import { hasMarkedPlaceholder } from '../documents/placeholders.js';
import { parseGoInteger } from '../documents/scalars.js';
import { ADDED, REMOVED_FLAGS, REMOVED_SWITCHES } from '../releases/history.js';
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

  boolean(name: string): boolean | undefined {
    return parseBoolean(this.text(name));
  }
}

export function parseBoolean(text: string | undefined): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text ?? '')) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text ?? '') ? false : undefined;
}

/** As `--help` prints it: empty for a switch. Nothing for a flag that no release is known to have had. */
function typeOfFlag({ data }: Release, name: string): string | undefined {
  if (REMOVED_SWITCHES.has(name)) return '';
  return own(data.flags, name) ?? (REMOVED_FLAGS.has(name) || ADDED.flags.has(name) ? 'string' : undefined);
}

export const isIpAddress = (text: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);

/** What a flag's value must be, if it is not that. */
export function expectedValue({ name, value = '' }: Flag, { data, exact }: Release): string | undefined {
  const type = own(data.flags, name);
  const allowed = name === 'logging-format' ? ['text', 'json'] : exact ? own(data.flagValues, name) : undefined;
  if (allowed) {
    const given = type === 'strings' ? value.split(',') : [value];
    if (value === '' && name !== 'logging-format') return undefined;
    if (given.every((each) => allowed.includes(each))) return undefined;
    return allowed.length > 5 ? `a list of IANA names such as ${allowed[4] ?? ''}` : `one of ${allowed.join(', ')}`;
  }
  const integer = parseGoInteger(value);
  if (name === 'secure-port')
    return integer !== undefined && integer >= 0 && integer < 65536 ? undefined : 'a port from 0 to 65535';
  if (type === '') return name === 'version' || parseBoolean(value) !== undefined ? undefined : 'true or false';
  if (type === 'Level') return /^\+?\d+$/.test(value) ? undefined : 'a whole number';
  if (type?.startsWith('int')) return integer === undefined ? 'a whole number' : undefined;
  if (type === 'float32') return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(value) ? undefined : 'a number';
  if (type === 'duration')
    return parseDuration(value) === undefined ? 'a duration with a unit, such as 15s' : undefined;
  return type === 'ip' && value !== '' && !isIpAddress(value.trim()) ? 'an IP address' : undefined;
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
  const values = {
    leaderElect: flags.boolean(ELECTION_FLAGS.leaderElect),
    leaseDuration: duration(ELECTION_FLAGS.leaseDuration),
    renewDeadline: duration(ELECTION_FLAGS.renewDeadline),
    retryPeriod: duration(ELECTION_FLAGS.retryPeriod),
    resourceLock: flags.text(ELECTION_FLAGS.resourceLock),
    resourceName: flags.text(ELECTION_FLAGS.resourceName) ?? flags.text('lock-object-name'),
    resourceNamespace: flags.text(ELECTION_FLAGS.resourceNamespace) ?? flags.text('lock-object-namespace'),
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
        const [name = '', value] = written.replace(/^\s*(kube)?:/, '').split(/=(.*)/s);
        return written ? { name: name.trim(), on: parseBoolean(value?.trim()), written, flag } : [];
      }),
    );
}
