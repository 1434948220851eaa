// What kubeadm refuses or drops in a `scheduler` section.
import { isList, isMapping, type Field } from '../../documents/field.js';
import { groupBy } from '../../documents/objects.js';
import { anything, boolean, list, string, struct, type ShapeFault } from '../../documents/shape.js';
import { nearest } from '../../documents/suggest.js';
import type { Problem } from '../../setup/launch.js';
import { namedArguments } from '../arguments.js';
import { nameOfFlag } from './manifest.js';
import { asKubeadmReads } from './patches/apply.js';
import { ENV } from './patches/pod-shape.js';

/** The form of `extraArgs` that an API version takes, and that version in a sentence. */
export type ArgsForm = readonly ['map' | 'list', string];

const extraVolumes = list(
  struct({ name: string, hostPath: string, mountPath: string, readOnly: boolean, pathType: string }),
);
const ARGUMENTS = list(struct({ name: string, value: anything }));

export function problemAt(at: Field, code: string, message: string, remedy: string, more?: Partial<Problem>): Problem {
  return { code, args: {}, severity: 'error', at, message, remedy, values: [at.text], ...more };
}

function judgeForm(at: Field, form: ArgsForm | undefined): Problem | undefined {
  if (form?.[0] === 'map' && isList(at.value)) {
    const message = `${form[1]} takes extraArgs as a map, and refuses a list.`;
    return problemAt(at, 'list-for-map', message, 'Write each flag as name: value.');
  }
  if (form?.[0] === 'list' && isMapping(at.value)) {
    const value = at.entries.map(([name, entry]) => ({ name, value: entry.scalar ?? '' }));
    const message = `${form[1]} takes extraArgs as a list, and refuses a map.`;
    const edits = [{ op: 'set', at, value }] as const;
    return problemAt(at, 'map-for-list', message, 'Write each flag as an item with name and value.', { edits });
  }
  return undefined;
}

function judgeFlags(at: Field): Problem[] {
  const unquoted = [...at.entries.map(([, value]) => value), ...at.items.map((item) => item.get('value'))]
    .filter((value) => value.exists && value.text === undefined)
    .map((value) =>
      problemAt(
        value,
        'not-a-string',
        'A value in extraArgs must be a string, or the configuration is refused.',
        'Quote it.',
        { edits: value.scalar ? [{ op: 'set', at: value, value: value.scalar }] : undefined },
      ),
    );
  const nameless = [
    ...at.entries.flatMap(([name, entry]) => (name ? [] : entry)),
    ...at.items.filter((item) => (isMapping(item.value) || !item.exists) && !item.get('name').scalar),
  ].map((item) => problemAt(item, 'no-name', 'kubeadm refuses an entry of extraArgs without a name.', 'Give it one.'));
  return [...unquoted, ...nameless];
}

/** The flags whose values add up, so that their order decides nothing. */
const ADDING_UP = /^(feature-gates|tls-(cipher|sni|curve)|requestheader-|emulated-)|-(paths|metrics|labels)$/;

function judgeOrder(extraArgs: Field): Problem[] {
  return [...groupBy(namedArguments(extraArgs), nameOfFlag)].flatMap(([name, flags]) => {
    const last = flags.at(-1);
    if (!last?.entry || ADDING_UP.test(name) || flags.every(({ text }) => text <= last.text)) return [];
    const message = `extraArgs has ${name} more than once. This release of kubeadm sorts the values, so the last one written is not the one that counts.`;
    const more = { severity: 'warning', args: { flag: name }, values: flags.map(({ text }) => text) } as const;
    return problemAt(last.entry, 'repeat-sorted', message, 'Keep only the value that you mean.', more);
  });
}

function replacedVolumes(volumes: Field): Problem[] {
  return [...groupBy(volumes.items, (item) => item.get('name').text)].flatMap(([name, [, ...later]]) =>
    later.flatMap((item) => {
      const message = `An earlier entry of extraVolumes is called ${name ?? ''} too, and kubeadm keeps only the last of one name.`;
      const more = { severity: 'warning', args: { name } } as const;
      return name ? problemAt(item.get('name'), 'volume-replaced', message, 'Give each its own name.', more) : [];
    }),
  );
}

/** The whole section, under a key that kubeadm does not know. */
function misspeltSection({ parent }: Field): Problem[] {
  return (parent?.entries ?? []).flatMap(([key, at]) => {
    if (key === 'scheduler' || !nearest(key.replace(/^kube-?/i, ''), ['scheduler'])) return [];
    if (!at.entries.some(([inner]) => inner.startsWith('extra'))) return [];
    const more = { severity: 'warning', args: { path: key } } as const;
    return problemAt(at, 'unknown-field', `Unknown field ${key}. kubeadm ignores it.`, 'Did you mean scheduler?', more);
  });
}

export function judgeSection(scheduler: Field, form: ArgsForm | undefined, hasEnv: boolean, sorts: boolean): Problem[] {
  const at = scheduler.get('extraArgs');
  const wrongForm = judgeForm(at, form);
  const extraArgs = wrongForm || isMapping(at.value) ? anything : form?.[0] === 'map' ? struct({}) : ARGUMENTS;
  const faults: ShapeFault[] = [];
  struct({ extraArgs, extraVolumes, ...(hasEnv && { extraEnvs: ENV }) }).decode(scheduler, faults);
  const withRemedy = (fault: ShapeFault): ShapeFault =>
    fault.code === 'unknown-field' && fault.at.key === 'extraEnvs'
      ? { ...fault, remedy: 'It came with v1beta4. Before that, set env by a patch of the pod.' }
      : fault;
  return [
    ...(wrongForm ? [wrongForm] : [...judgeFlags(at), ...(sorts ? judgeOrder(at) : [])]),
    ...faults.map(withRemedy).map(asKubeadmReads),
    ...replacedVolumes(scheduler.get('extraVolumes')),
    ...misspeltSection(scheduler),
  ];
}
