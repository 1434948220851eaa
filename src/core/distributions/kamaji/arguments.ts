import type { Field } from '../../documents/field.js';
import type { Place } from '../../documents/locate.js';
import { shownArgument } from '../../documents/secrets/text.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { kubeconfigFlags, nameOfArgument, ownArguments } from '../arguments.js';

export const KUBECONFIG = '/etc/kubernetes/scheduler.conf';
const FORCED = { ...kubeconfigFlags(KUBECONFIG), 'bind-address': '0.0.0.0', 'leader-elect': 'true' };

export const isForced = (flag: string): boolean => Object.hasOwn(FORCED, flag);

type Item = Argument & { readonly entry: Field };

const keyOf = ({ text }: Argument) => text.replace(/=.*/s, '');

function replaced(item: Item, winner: Argument): Problem {
  const flag = nameOfArgument(item);
  const base = { args: { flag }, values: [item.text], severity: 'warning', at: item.at } as const;
  return winner.byDistribution
    ? {
        ...base,
        code: 'overwritten',
        message: `Kamaji silently overwrites --${flag} with ${winner.text.slice(keyOf(winner).length + 1)}.`,
        remedy: 'Remove it.',
        edits: [{ op: 'remove', at: item.entry }],
      }
    : {
        ...base,
        code: 'repeated',
        message: `Kamaji keeps only the last --${flag}, so this one is lost.`,
        remedy: 'Write the flag once, with all that it should hold.',
      };
}

function parted(flag: Item, value: Item, joined: string): Problem {
  return {
    code: 'split-flag',
    args: { flag: nameOfArgument(flag) },
    values: shownArgument(joined) === joined ? [value.text] : [],
    signal: 'flag',
    severity: 'error',
    at: flag.at,
    message: `Kamaji sorts the arguments, which parts ${flag.text} from its value, so the scheduler exits at start.`,
    remedy: `Write one item: ${shownArgument(joined)}`,
    edits: [
      { op: 'set', at: flag.entry, value: joined },
      { op: 'remove', at: value.entry },
    ],
  };
}

/** Kamaji keys each item by what stands before its first `=`, drops an empty value with its `=`, and sorts the items. */
function sorted(items: readonly Argument[], at: Place): Argument[] {
  const byKey = new Map([...items, ...ownArguments(FORCED, at)].map((item) => [keyOf(item), item]));
  return [...byKey.values()]
    .map((item) => (item.text === `${keyOf(item)}=` ? { ...item, text: keyOf(item) } : item))
    .sort((a, b) => (a.text < b.text ? -1 : 1));
}

/** The command line that Kamaji makes of `extraArgs`. A flag that it parts from its value is read as it was meant. */
export function commandLineOf(list: Field, at: Place): { args: Argument[]; problems: Problem[] } {
  const written = list.items.map((entry): Item => ({ text: entry.scalar ?? '', at: entry, entry }));
  const order = sorted(written, at).map(({ text }) => text);
  const problems: Problem[] = [];
  const items: Item[] = [];
  for (const item of written) {
    const flag = items.at(-1);
    const isValue = flag && /^--[^=]+$/.test(flag.text) && !item.text.startsWith('-');
    if (!isValue || (order.includes(flag.text) && order[order.indexOf(flag.text) + 1] === item.text)) items.push(item);
    else {
      const text = `${flag.text}=${item.text}`;
      problems.push(parted(flag, item, text));
      items.splice(-1, 1, { ...flag, text });
    }
  }
  const args = sorted(items, at);
  for (const item of items) {
    const winner = args.find((each) => keyOf(each) === keyOf(item));
    const isSame = winner?.at === item.at || [item.text, `${item.text}=true`].includes(winner?.text ?? '');
    if (winner && !isSame && !problems.some((problem) => problem.at === item.at)) problems.push(replaced(item, winner));
  }
  return { args, problems };
}
