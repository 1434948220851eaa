// The keys and types that Talos accepts in either form of the scheduler's settings.
import { configShape } from '../../config/schema.js';
import { isList, type Field } from '../../documents/field.js';
import { anything, boolean, list, map, string, struct, type Shape, type ShapeFault } from '../../documents/shape.js';
import { nearest } from '../../documents/suggest.js';
import type { Problem } from '../../setup/launch.js';
import { booleanAt, SECTION_KEYS } from './documents.js';
import { isBefore, refusal, type Machine } from './machine.js';

/** Talos' YAML reader takes any scalar for a string. */
const text: Shape<string> = { ...string, decode: (field, faults) => field.scalar ?? string.decode(field, faults) };
const flag: Shape<boolean> = {
  ...boolean,
  decode: (field, faults) => booleanAt(field) ?? boolean.decode(field, faults),
};
const texts: Shape<unknown> = {
  ...anything,
  decode: (field, faults) => (isList(field.value) ? list(text) : text).decode(field, faults),
};

const COMMON = {
  image: text,
  extraArgs: map(texts),
  env: map(text),
  resources: struct({ requests: map(anything), limits: map(anything) }),
  config: map(anything),
};
const VOLUME = { hostPath: text, mountPath: text, readonly: flag };
const SECTION_SHAPE = struct({ ...COMMON, extraVolumes: list(struct(VOLUME)) });
const DOCUMENT_SHAPE = struct({ ...COMMON, enabled: flag, apiVersion: text, kind: text, sops: anything });

/** What to do with a key that belongs elsewhere. */
function remedyForMisplaced(key: string, isDocument: boolean): string | undefined {
  if (key === 'extraVolumes')
    return 'Remove it. To mount a path, delete this document and use cluster.scheduler, which Talos still reads.';
  if (/^(en|dis)abled$/.test(key))
    return `To turn the scheduler off, set ${isDocument ? 'enabled: false' : 'machine.controlPlane.scheduler.disabled'}.`;
  return configShape.child?.(key) ? 'Move it under config.' : undefined;
}

function unknownKey({ at, values }: ShapeFault, settings: Field, isDocument: boolean): Problem {
  const key = String(at.key);
  const isAtTop = at.path.length === settings.path.length + 1;
  const inVolume = typeof at.parent?.key === 'number';
  const ofForm = SECTION_KEYS.map((each) => (isDocument && each === 'extraVolumes' ? 'enabled' : each));
  const known = isAtTop ? ofForm : inVolume ? Object.keys(VOLUME) : ['requests', 'limits'];
  const to = nearest(key, known);
  const where = isAtTop ? (isDocument ? 'a KubeSchedulerConfig document' : 'cluster.scheduler') : undefined;
  const remedy =
    (isAtTop ? remedyForMisplaced(key, isDocument) : undefined) ??
    (to ? `Write ${to}.` : `Remove it. Known here: ${known.join(', ')}.`);
  const message = `Talos has no key ${key} in ${where ?? (inVolume ? 'a volume' : 'resources')}, and refuses the config.`;
  const isRenamed = to !== undefined && remedy === `Write ${to}.` && at.parent?.get(to).value === undefined;
  const edits = isRenamed ? ([{ op: 'rename', at, to }] as const) : undefined;
  return { ...refusal('unknown-key', at, message, remedy), args: { key }, values, edits };
}

/** What Talos refuses as it decodes a section or a document, in a patch as in a machine config. */
export function judgeKeys(settings: Field, isDocument: boolean, machine: Machine): Problem[] {
  const faults: ShapeFault[] = [];
  (isDocument ? DOCUMENT_SHAPE : SECTION_SHAPE).decode(settings, faults);
  const lists = settings.get('extraArgs').entries.filter(([, { value }]) => isList(value) && isBefore(machine, 13));
  return [
    ...faults.map((fault) => (fault.code === 'unknown-field' ? unknownKey(fault, settings, isDocument) : fault)),
    ...lists.map(([, at]) =>
      refusal('argument-list', at, 'Talos takes a list as the value of a flag only from 1.13 on.', 'Write one string.'),
    ),
  ];
}
