// The words of a comparison, for the terminal and for Markdown alike.
import { chunk } from 'es-toolkit/array';
import { toJson } from '../documents/json-values.js';
import { describeObject, groupBy } from '../documents/objects.js';
import { listed, listedFew, plural } from '../documents/suggest.js';
import type { Location } from '../report/report.js';
import type {
  ChangeCause,
  Comparison,
  NotCompared,
  RightsChange,
  RightsEntry,
  SchedulerChange,
  SettingChange,
  SubjectChange,
} from './comparison.js';

export interface OutlineItem {
  readonly sign: '+' | '-' | '~' | '?';
  readonly text: string;
  readonly warning?: string;
  readonly details: readonly string[];
}

export interface OutlineSection {
  readonly title: string;
  readonly items: readonly OutlineItem[];
}

const CAUSES: Record<ChangeCause['kind'], string> = {
  rule: 'rule',
  binding: 'binding',
  subject: 'subject',
  'role-ref': 'roleRef',
  label: 'label',
  selector: 'selector',
  account: 'service account',
};
const SIDES = { old: 'old side', new: 'new side', both: 'both sides' };

/** How many resources share a line. */
const MOST_RESOURCES = 4;

/** Changes that differ only in their resource, as those of a new binding do, each as one. */
function byLine(changes: readonly RightsChange[]): RightsChange[] {
  const alike = groupBy(changes, (change) =>
    JSON.stringify({ ...change, resource: !change.resource, cause: { ...change.cause, column: 0, endColumn: 0 } }),
  );
  return [...alike.values()]
    .flatMap((same) => chunk(same, MOST_RESOURCES))
    .flatMap((same) =>
      same.slice(0, 1).map((first) => ({ ...first, resource: listed(same.flatMap(({ resource }) => resource ?? [])) })),
    );
}

function describeEntry({ verbs, apiGroup, resource = '', resourceName, nonResourceURL }: RightsEntry): string {
  const group = apiGroup ? ` (${apiGroup})` : '';
  const name = resourceName === undefined ? '' : ` "${resourceName}"`;
  return `${verbs.join(', ')} ${nonResourceURL ?? resource + group + name}`;
}

export class Outliner {
  constructor(
    /** Makes a text of the input stand for itself. */
    private readonly quote: (text: string) => string,
    /** How many items of a list are named. */
    private readonly most: number,
  ) {}

  sections({ subjects, schedulers, notChecked }: Comparison): OutlineSection[] {
    // Subjects to whom the same happens share a section.
    const alike = groupBy(
      subjects.map((change) => ({ change, items: this.itemsOf(change) })),
      ({ change, items }) => ((change.renamedFrom ?? change.runsAs ?? change.members) ? change : toJson(items)),
    );
    const gaps = this.gaps(notChecked);
    return [
      ...[...alike.values()].map((same) => ({
        title: this.titleOf(same.map(({ change }) => change)),
        items: same[0]?.items ?? [],
      })),
      ...schedulers.map((scheduler) => this.scheduler(scheduler)),
      ...(gaps.length ? [{ title: 'Not checked', items: gaps }] : []),
    ];
  }

  private few(texts: readonly string[]): string {
    return listedFew(texts.slice(0, this.most).map(this.quote), this.most, texts.length);
  }

  private place({ file, line, inFile }: Location, isOld: boolean): string {
    return `${this.quote(inFile === false ? file : `${file}:${line}`)}${isOld ? ' (old)' : ''}`;
  }

  private titleOf(changes: readonly SubjectChange[]): string {
    const subjects = changes.map(({ subject }) => subject);
    const names = this.few(subjects.map(({ kind, name, namespace }) => describeObject({ kind, name, namespace })));
    if (subjects[0]?.kind.endsWith('Role')) return `Whoever is bound to ${names}`;
    const { renamedFrom, runsAs, members } = changes[0] ?? {};
    if (renamedFrom)
      return `${names}, renamed from ${this.quote(`${renamedFrom.namespace ?? ''}/${renamedFrom.name}`)}`;
    if (runsAs) return `${names}, which runs as ${this.quote(runsAs.new)} in place of ${this.quote(runsAs.old)}`;
    return members ? `${names}, which includes ${this.few(members)}` : names;
  }

  /** The holders of a role have its rights wherever it is bound to them. */
  private entry(entry: RightsEntry, isOfRole: boolean): string {
    const { unknownRole, nonResourceURL, namespace } = entry;
    const where = isOfRole ? '' : namespace === undefined ? ' cluster-wide' : ` in ${this.quote(namespace)}`;
    if (unknownRole === undefined) return this.quote(describeEntry(entry)) + (nonResourceURL ? '' : where);
    return `whatever ${this.quote(unknownRole)} allows${where}; that role is not in the input`;
  }

  private right(change: RightsChange, sign: '+' | '-'): OutlineItem {
    const { cause, otherCauses = [], variants, binding, role, aggregatedFrom, except = [], escalation = [] } = change;
    const chain = [binding, binding && role, aggregatedFrom].flatMap((name) => (name ? this.quote(name) : []));
    const places = [cause, ...otherCauses].map((each) => this.place(each, sign === '-'));
    const kept = except.slice(0, this.most).map((entry) => this.entry(entry, !binding));
    const rest = except.length > kept.length || change.hasMoreExceptions ? '; and more' : '';
    const reasons = escalation.slice(0, this.most).join('; ');
    return {
      sign,
      text:
        this.entry(change, !binding) +
        (variants ? `, in ${variants.length > 1 ? 'variants' : 'variant'} ${this.few(variants)}` : '') +
        (change.isUnconfirmed ? ' (unconfirmed)' : ''),
      warning: reasons
        ? `leads to more rights: it can ${reasons}${escalation.length > this.most ? '; and more' : ''}`
        : undefined,
      details: [
        ...(kept.length ? [`${sign === '+' ? 'had' : 'keeps'} ${kept.join('; ')}${rest}`] : []),
        `${CAUSES[cause.kind]} at ${listedFew(places, this.most)}${chain.length ? `, through ${chain.join(' → ')}` : ''}`,
      ],
    };
  }

  private itemsOf({ gained, lost }: SubjectChange): OutlineItem[] {
    return [
      ...byLine(gained).map((change) => this.right(change, '+')),
      ...byLine(lost).map((change) => this.right(change, '-')),
    ];
  }

  private setting({ topic, path, old, new: next, at }: SettingChange, isChanged: boolean): OutlineItem {
    const values = [old, next].flatMap((value) =>
      value === undefined ? [] : this.quote(typeof value === 'string' && value ? value : toJson(value)),
    );
    return {
      sign: old === undefined ? '+' : next === undefined ? '-' : '~',
      text: `${this.quote(path)}: ${values.join(' → ')}${!at && isChanged && topic === 'config' ? ', by default' : ''}`,
      details: at ? [`at ${this.place(at, at.side === 'old')}`] : [],
    };
  }

  private scheduler(scheduler: SchedulerChange): OutlineSection {
    const { name, status, changes } = scheduler;
    const where =
      status === 'changed' ? `in ${this.quote(scheduler.file)}` : `at ${this.place(scheduler, status === 'removed')}`;
    return {
      title: `Scheduler ${this.quote(name)}, ${status} ${where}`,
      items: changes.map((change) => this.setting(change, status === 'changed')),
    };
  }

  private gaps(notChecked: readonly NotCompared[]): OutlineItem[] {
    const rankOf = (gap: NotCompared) => [gap.mayHideGain, gap.mayHideLoss, gap.side !== 'both', true].indexOf(true);
    const inOrder = notChecked.toSorted((a, b) => rankOf(a) - rankOf(b));
    const groups = groupBy(inOrder, (gap) => JSON.stringify([gap.why, gap.side, gap.mayHideGain, gap.mayHideLoss]));
    const isOld = ([first]: readonly NotCompared[]) => first?.side === 'both' && !first.mayHideGain;
    const unlisted = [...groups.values()].filter(isOld).slice(this.most);
    const shown = [...groups.values()].slice(0, groups.size - unlisted.length);
    const rest = `${unlisted.flat().length} more on both sides, which ${this.quote('--verbose')} lists`;
    const items = shown.flatMap(([first, ...others]): OutlineItem | [] => {
      if (!first) return [];
      const names = this.few([first, ...others].map(({ what }) => what));
      return {
        sign: '?',
        text: `${names} (${SIDES[first.side]}): ${this.quote(first.why)}`,
        warning:
          (first.mayHideGain && 'this is new or has changed, and may hide a gain') ??
          (first.mayHideLoss && 'this may hide a loss, and may have given what is shown as a gain'),
        details: [],
      };
    });
    return unlisted.length ? [...items, { sign: '?', text: rest, details: [] }] : items;
  }
}

/** One sentence, which holds no text of the input. */
export function verdictOf({ subjects, schedulers, notChecked }: Comparison): string {
  const counted = (count: number, word: string, rest = '') => (count ? [plural(count, word) + rest] : []);
  const gained = subjects.flatMap((each) => each.gained);
  const escalating = gained.filter(({ escalation }) => escalation).length;
  const lost = subjects.flatMap((each) => each.lost).length;
  const hiding = notChecked.filter(({ mayHideGain }) => mayHideGain).length;
  const changes = [
    ...counted(gained.length, 'gain', escalating ? ` (${escalating} leading to more rights)` : ''),
    ...(lost ? [`${lost} ${lost === 1 ? 'loss' : 'losses'}`] : []),
    ...counted(subjects.filter(({ renamedFrom }) => renamedFrom).length, 'renamed account'),
    ...counted(schedulers.length, 'changed scheduler'),
  ];
  const found = listed(changes) || `No change in rights or schedulers${notChecked.length ? ' in what was read' : ''}`;
  const unchecked = `; ${notChecked.length} not checked${hiding ? `, of which ${hiding} may hide a gain` : ''}`;
  return `${found}${notChecked.length ? unchecked : ''}.`;
}
