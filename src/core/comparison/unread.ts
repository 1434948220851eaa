// What could not be read on either side, and whether the difference between them may lie there.
import { holdsRbac } from '../diagnosis/rights.js';
import type { BrokenFile } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { describePlace } from '../documents/locate.js';
import { describeObject, distinct } from '../documents/objects.js';
import { partsOf } from '../engine/parts.js';
import { SchedkitError } from '../errors.js';
import { voidsObject } from '../rbac/validation.js';
import type { Gap } from '../statement.js';
import type { NotCompared, SideName } from './comparison.js';
import { onBoth, type Both } from './pair-up.js';
import { withoutRoot, type SurveyedInput } from './side.js';

interface GapOfSide extends Gap {
  /** For what may hold RBAC: something that is equal on the two sides if it has not changed. */
  readonly content?: string;
}

/** An object has a controller install something that is not in the input. */
const NOT_INSTALLED = ['not-followed', 'scheduler-not-rendered'];

const brokenFilesOf = ({ session }: SurveyedInput) => partsOf(session.input).parts.flatMap(({ broken }) => broken);
const textOf = ({ at }: BrokenFile) => at.source.text.replaceAll('\r\n', '\n');

/** A broken file stops the comparison, unless both sides have it as it is. */
export function requireUnbroken(sides: Both<SurveyedInput>): void {
  const broken = onBoth(sides, brokenFilesOf);
  const texts = onBoth(broken, (files) => new Set(files.map(textOf)));
  for (const side of ['new', 'old'] as const) {
    const file = broken[side].find((each) => !texts.old.has(textOf(each)) || !texts.new.has(textOf(each)));
    if (!file) continue;
    const place = `${describePlace(file.at)}, on the ${side} side (${sides[side].name})`;
    throw new SchedkitError('unreadable', `${place}: ${file.cause}. ${file.remedy}`);
  }
}

function refusedObjects({ scopes }: SurveyedInput): GapOfSide[] {
  const refused = scopes.flatMap(({ policy }) => policy.refused);
  return distinct(refused, ({ object }) => object).flatMap(({ object, refusals }) => {
    const refusal = refusals.find(voidsObject);
    if (!refusal) return [];
    const what = `${describeObject(object)} (${describePlace(refusal.at)})`;
    const why = 'the API server would refuse it; run schedkit check';
    return { code: 'refused', what, why, content: toJson(object.field.value) };
  });
}

function gapsOf(side: SurveyedInput): GapOfSide[] {
  const { input } = side.session;
  const contents = new Map([
    ...partsOf(input).parts.flatMap(({ source: { name, text }, hasUnreadRbac }) =>
      hasUnreadRbac ? [[name, text.replaceAll('\r\n', '\n')] as const] : [],
    ),
    ...input.failedRenders.map((render) => [render.name, side.contentOf(render)] as const),
  ]);
  const ofReading = new Set(input.gaps);
  const contentOf = (gap: Gap) =>
    ofReading.has(gap) || NOT_INSTALLED.includes(gap.code) ? withoutRoot(gap.what, side) : contents.get(gap.what);
  return [
    ...side.gaps.map((gap) => ({ ...gap, content: contentOf(gap) })),
    ...side.omitted,
    ...brokenFilesOf(side).map(({ at }) => ({ code: 'broken', what: describePlace(at), why: 'it is not valid YAML' })),
    ...refusedObjects(side),
  ];
}

/** The RBAC that the old side has read, and that the new side's project file leaves out. */
function newlyIgnored({ old, new: next }: Both<SurveyedInput>): NotCompared[] {
  return old.session.input.sources.flatMap(({ name, text, renderer }) => {
    const what = withoutRoot(renderer ? name.replace(/ \([^(]*\)$/, '') : name, old);
    if (!holdsRbac(text) || !next.ignores(what)) return [];
    return { code: 'ignored', what, why: 'the project file now ignores it', side: 'new', mayHideGain: true } as const;
  });
}

/** What both sides lack is listed once. */
export function notCompared(sides: Both<SurveyedInput>): NotCompared[] {
  const keyOf = ({ code, what }: Gap, side: SideName) => `${code} ${withoutRoot(what, sides[side])}`;
  const gaps = onBoth(sides, (input, side) => distinct(gapsOf(input), (gap) => `${keyOf(gap, side)} ${gap.why}`));
  const keys = onBoth(gaps, (all, side) => new Set(all.map((gap) => keyOf(gap, side))));
  const unchanged = new Set(gaps.old.map(({ content }) => content));
  const ofNew = gaps.new.map((gap): NotCompared => {
    const { code, what, why, content } = gap;
    const side = keys.old.has(keyOf(gap, 'new')) ? 'both' : 'new';
    return { code, what, why, side, ...(content !== undefined && !unchanged.has(content) && { mayHideGain: true }) };
  });
  const ofOld = gaps.old.filter((gap) => !keys.new.has(keyOf(gap, 'old')));
  return [
    ...newlyIgnored(sides),
    ...ofNew,
    ...ofOld.map(({ code, what, why }) => ({ code, what, why, side: 'old' as const })),
  ];
}
