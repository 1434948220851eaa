// The file that `schedkit learn` writes. It is a stored format.
import { isList, isMapping, type Field } from '../documents/field.js';
import { describePlace } from '../documents/locate.js';
import { firstRoot } from '../documents/parse.js';
import {
  anything,
  boolean,
  int32,
  list,
  map,
  openStruct,
  string,
  type Shape,
  type ShapeFault,
} from '../documents/shape.js';
import type { Source } from '../documents/source.js';
import { causeOf, SchedkitError } from '../errors.js';
import { PURPOSES, type ReleaseData } from './data-format.js';
import { patchIn, releaseIn } from './version.js';

const HEADER = { kind: 'SchedkitFacts', schemaVersion: 1 };

type Shapes = Record<string, Shape<unknown>>;

/** A shape that also asks something of what it has read. `complaint` gives the place and the clause of a fault. */
function checked(shape: Shape<unknown>, complaint: (at: Field) => [Field, string] | undefined): Shape<unknown> {
  return {
    ...shape,
    decode(field, faults) {
      const value = shape.decode(field, faults);
      const [at, message] = complaint(field) ?? [];
      if (at && message)
        faults.push({ code: 'wrong-type', args: { path: '' }, severity: 'error', at, message, remedy: '' });
      return value;
    },
  };
}

const record = (required: Shapes, optional: Shapes = {}) =>
  checked(openStruct({ ...required, ...optional }), (at) => {
    const missing = Object.keys(required).find((key) => !at.get(key).exists);
    return at.value === undefined || missing === undefined ? undefined : [at, `The key ${missing} is missing.`];
  });
const such = (test: (at: Field) => boolean, expected: string) =>
  checked(anything, (at) => (at.value === undefined || test(at) ? undefined : [at, `This must be ${expected}.`]));

const isTree = ({ entries, value }: Field): boolean =>
  isMapping(value) && entries.every(([, at]) => at.text !== undefined || isTree(isList(at.value) ? at.get(0) : at));
const tree = such(isTree, 'a mapping of field names to types');
const text = such((at) => at.text !== undefined, 'a string');
const texts = checked(list(text), (at) => (at.value === null ? [at, 'This must be a list.'] : undefined));
const gates = map(record({ default: boolean, stage: string }, { locked: boolean }));
const args = map(such(({ value }) => isMapping(value), 'a mapping'));
const request = { verb: string, group: string, resource: string };
const within = { namespace: text, name: text };
const purpose = such((at) => PURPOSES.some((each) => each === at.text), `one of ${PURPOSES.join(', ')}`);
const requests = list(record({ purpose, ...request }, { ...within, gate: text }));
const lease = ['leaseDuration', 'renewDeadline', 'retryPeriod', 'resourceLock', 'resourceName', 'resourceNamespace'];

const shape = record(
  {
    version: such((at) => releaseIn(patchIn(at.text)) !== undefined, 'a version such as 1.36.3'),
    flags: map(text),
    flagValues: map(texts),
    gates,
    emulatedGates: map(gates),
    gateNeeds: map(texts),
    gateEffects: map(
      record({}, { addsPlugins: texts, dropsPlugins: texts, args, addsInformers: texts, dropsInformers: texts }),
    ),
    fields: such(
      (at) => isTree(at) && isTree(at.get('profiles', 0, 'plugins', 'multiPoint')),
      'the fields of a config',
    ),
    argFields: map(tree),
    defaults: record({
      leaderElection: record({ leaderElect: boolean, ...Object.fromEntries(lease.map((key) => [key, string])) }),
    }),
    plugins: map(texts),
    retiredPlugins: texts,
    multiPoint: list(record({ name: string, weight: int32 }, { gated: boolean })),
    args,
    informers: texts,
    pluginInformers: map(texts),
    healthPaths: texts,
    requests,
    serverChecks: requests,
    resources: list(
      record(
        { group: string, name: string, kind: string, namespaced: boolean, versions: texts },
        { shortNames: texts, subresources: texts },
      ),
    ),
    rbac: list(record({ kind: string, metadata: record({ name: string }) })),
    gatedRules: list(record({ verbs: texts })),
    notObserved: list(record({ what: string, why: string })),
  } satisfies Record<Exclude<keyof ReleaseData, 'custom'>, Shape<unknown>>,
  {
    custom: record({
      images: texts,
      plugins: map(list(record({ ...request, blocks: boolean }, within))),
      lacks: texts,
    }),
  },
);

export const isFactsFile = ({ text }: Source): boolean => text.includes(`"${HEADER.kind}"`);

export function parseFacts(source: Source): ReleaseData {
  const refuse = (why: string) => new SchedkitError('unreadable', why);
  const damaged = (place: string, why: string) =>
    refuse(`${place}: the facts file is damaged. ${why} Write it again with schedkit learn.`);
  if (!isFactsFile(source)) throw refuse(`${source.name} is no facts file. Write one with schedkit learn.`);
  let value: unknown;
  try {
    value = JSON.parse(source.text);
  } catch (error) {
    throw damaged(source.name, `It is no JSON: ${causeOf(error).replace(/, ".*/s, '')}.`);
  }
  const root = firstRoot(source).with(value);
  const format = root.get('schemaVersion');
  if ((format.number ?? 0) > HEADER.schemaVersion)
    throw refuse(
      `${source.name} has format ${format.number ?? ''}, and this schedkit reads format ${HEADER.schemaVersion}. Upgrade schedkit, or write the file again with schedkit learn.`,
    );
  if (format.number !== HEADER.schemaVersion) throw damaged(source.name, 'It does not state its schemaVersion.');
  const faults: ShapeFault[] = [];
  shape.decode(root, faults);
  const [fault] = faults;
  if (fault) throw damaged(describePlace(fault.at), fault.message);
  return value as ReleaseData;
}

/** One entry a line, so that the difference between two files can be read. */
function format(value: unknown, depth = 0): string {
  const indent = ' '.repeat(depth);
  const block = (open: string, lines: string[], close: string) =>
    lines.length ? `${open}\n${lines.map((line) => `${indent} ${line}`).join(',\n')}\n${indent}${close}` : open + close;
  if (depth > 1) return JSON.stringify(value);
  if (isList(value) && value.some(isMapping))
    return block(
      '[',
      value.map((item) => format(item, depth + 1)),
      ']',
    );
  if (!isMapping(value)) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return block(
    '{',
    entries.map(([key, item]) => `${JSON.stringify(key)}:${format(item, depth + 1)}`),
    '}',
  );
}

export const formatFacts = (data: ReleaseData): string => `${format({ ...HEADER, ...data })}\n`;
