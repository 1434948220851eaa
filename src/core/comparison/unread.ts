// What could not be read on either side, and whether the difference between them may lie there.
import { omissionsOf } from '../diagnosis/omissions.js';
import { holdsRbac } from '../diagnosis/rights.js';
import type { FailedRender } from '../diagnosis/scope.js';
import { toJson } from '../documents/json-values.js';
import { describePlace, fileOf } from '../documents/locate.js';
import { describeObject, distinct, groupBy } from '../documents/objects.js';
import type { Source } from '../documents/source.js';
import { partsOf, type Part } from '../engine/parts.js';
import { voidsObject } from '../rbac/validation.js';
import type { Gap } from '../statement.js';
import type { NotCompared, SideName } from './comparison.js';
import { onBoth, type Both } from './pair-up.js';
import { withoutRoot, type SurveyedInput } from './side.js';
import {
  contentOfInstaller,
  contentOfItem,
  contentOfOmissions,
  contentOfRender,
  contentOfText,
} from './unread-content.js';

interface GapOfSide extends Gap {
  /** For what may hold RBAC: something that is equal on the two sides if it has not changed. */
  readonly content?: string;
  /** The source of which it is a part. */
  readonly source?: Source;
  /** Other gaps say the same, unless its content has changed. */
  readonly isRepeat?: boolean;
}

export interface Unread {
  readonly gaps: readonly NotCompared[];
  readonly mayHideGain: boolean;
  /** Whether the other side may have what a source of this side has, although it does not show it. */
  readonly mayBeUnseen: (source: Source, side: SideName) => boolean;
}

/** An object has a controller install something that is not in the input. */
const NOT_INSTALLED = ['not-followed', 'scheduler-not-rendered'];
/** These are about a chart whose output is compared, and which `partlyRendered` answers for. */
const OF_RENDERED_CHART = ['missing-dependency', 'chart-release'];

const whyFailed = ({ culprit, why }: FailedRender) =>
  (culprit ? `${describePlace(culprit.at)}: ${culprit.cause}` : why).replace(/\s+/g, ' ').slice(0, 300);

function refusedObjects({ scopes }: SurveyedInput): GapOfSide[] {
  const refused = scopes.flatMap(({ policy }) => policy.refused);
  return distinct(refused, ({ object }) => object).flatMap(({ object, refusals }) => {
    if (!refusals.some(voidsObject)) return [];
    const source = fileOf(object.field);
    const what = `${describeObject(object)} in ${source.name}`;
    const why = 'the API server would refuse it; run schedkit check';
    return { code: 'refused', what, why, source, content: toJson(object.field.value) };
  });
}

function brokenFiles({ source, broken: [first] }: Part): GapOfSide[] {
  if (!first) return [];
  const why = `${describePlace(first.at)}: ${first.cause}`;
  return [{ code: 'broken', what: source.name, why, source, content: contentOfText(source.text) }];
}

function partlyRendered(source: Source, side: SurveyedInput): GapOfSide[] {
  const omissions = omissionsOf(source);
  if (!omissions) return [];
  const { failure, assumption } = omissions;
  const why = failure ? whyFailed(failure) : `a part of it was not rendered; ${assumption.settle}`;
  const content = contentOfOmissions(source, side);
  return [{ code: 'partly-rendered', what: source.name, why, source, content, isRepeat: !failure }];
}

function gapsOf(side: SurveyedInput): GapOfSide[] {
  const { input } = side.session;
  const { parts } = partsOf(input);
  const objects = parts.flatMap((part) => part.objects);
  const installers = groupBy(objects, describeObject);
  const sources = new Map(input.sources.map((source) => [source.name, source]));
  const renders = new Map(input.failedRenders.map((render) => [render.name, render]));
  const ofReading = new Set(input.gaps);

  const withContent = (gap: Gap): GapOfSide => {
    const { code, what } = gap;
    const [source, render] = [sources.get(what), code === 'not-rendered' ? renders.get(what) : undefined];
    if (render) return { ...gap, why: whyFailed(render), content: contentOfRender(render, side) };
    if (NOT_INSTALLED.includes(code) || (code === 'left-out' && installers.has(what))) {
      const contents = installers.get(what)?.map((object) => contentOfInstaller(object, objects));
      return { ...gap, content: contents?.sort().join() ?? withoutRoot(what, side) };
    }
    if (ofReading.has(gap) && !OF_RENDERED_CHART.includes(code))
      return { ...gap, content: contentOfItem(what, side) ?? withoutRoot(what, side) };
    const isTemplate = code.endsWith('template');
    const mayHoldRbac = source && (isTemplate ? holdsRbac(source.text) : ['binary', 'not-yaml'].includes(code));
    return mayHoldRbac ? { ...gap, source, content: contentOfText(source.text) } : gap;
  };
  return [
    ...distinct(side.gaps, ({ code, what, why }) => `${code} ${what} ${why}`).map(withContent),
    ...input.sources.flatMap((source) => partlyRendered(source, side)),
    ...side.omitted,
    ...parts.flatMap(brokenFiles),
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

const OTHER_SIDE = { old: 'new', new: 'old' } as const;

/** What both sides lack is listed once. */
export function unreadOn(sides: Both<SurveyedInput>): Unread {
  // What is named by its line stays the same when that moves.
  const keyOf = ({ code, what }: Gap, side: SideName) =>
    `${code} ${withoutRoot(what, sides[side]).replace(/:\d+$/, '')}`;
  const keysOf = (all: readonly Gap[], side: SideName) => new Set(all.map((gap) => keyOf(gap, side)));
  const gaps = onBoth(sides, gapsOf);
  const contents = onBoth(gaps, (all) => new Set(all.map(({ content }) => content)));
  const isChanged = ({ content }: GapOfSide, side: SideName) =>
    content !== undefined && !contents[OTHER_SIDE[side]].has(content);
  const changed = onBoth(gaps, (all, side) => all.filter((gap) => isChanged(gap, side)));
  const [keys, changedKeys] = [onBoth(gaps, keysOf), keysOf(changed.new, 'new')];

  const ofNew = gaps.new.flatMap((gap): NotCompared[] => {
    const { code, what, why, isRepeat } = gap;
    const side = keys.old.has(keyOf(gap, 'new')) ? 'both' : 'new';
    if (isChanged(gap, 'new')) return [{ code, what, why, side, mayHideGain: true }];
    return isRepeat ? [] : [{ code, what, why, side }];
  });
  const ofOld = gaps.old.flatMap((gap): NotCompared[] => {
    const { code, what, why, isRepeat } = gap;
    const key = keyOf(gap, 'old');
    if (isChanged(gap, 'old') && !changedKeys.has(key)) return [{ code, what, why, side: 'old', mayHideLoss: true }];
    return isRepeat || keys.new.has(key) ? [] : [{ code, what, why, side: 'old' }];
  });
  const all = [...newlyIgnored(sides), ...ofNew, ...ofOld];

  const isHiding = { old: all.some((gap) => gap.mayHideLoss), new: all.some((gap) => gap.mayHideGain) };
  const intact = onBoth(sides, (input, side) => {
    const spoilt = new Set(changed[side].map(({ source }) => source));
    const sources = input.session.input.sources.filter((source) => !spoilt.has(source));
    return new Set(sources.map(({ name }) => withoutRoot(name, input)));
  });
  const mayBeUnseen = ({ name, origin }: Source, side: SideName) =>
    isHiding[OTHER_SIDE[side]] &&
    origin !== 'built-in' &&
    !intact[OTHER_SIDE[side]].has(withoutRoot(name, sides[side]));
  return { gaps: all, mayHideGain: isHiding.new, mayBeUnseen };
}
