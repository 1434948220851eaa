import { isBoolean } from 'es-toolkit/predicate';
import type { Edit } from '../../documents/edit.js';
import { formatPath, isList, isMapping, type Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { didYouMean } from '../../documents/suggest.js';
import { editsToward } from '../../documents/toward.js';
import { minorOf } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem, Wiring } from '../../setup/launch.js';
import { itemsOfFlag, wordsOfList } from './command-line.js';

export const CONFIG_HEADER = { apiVersion: 'k0s.k0sproject.io/v1beta1', kind: 'ClusterConfig' };
export const RAW_ARGS_SINCE = 34;
const SCHEDULER_KEYS = ['extraArgs', 'rawArgs'];

const refused = (code: string, at: Field, fact: string, remedy: string, edits?: Edit[]): Problem => ({
  code,
  args: { path: formatPath(at.path) },
  severity: 'error',
  at,
  message: `${fact}, so k0s refuses its config.`,
  remedy,
  edits,
});

/** k0s decodes its config strictly, and turns no number or boolean into a string. */
function* judgeShape(spec: Field): Generator<Problem> {
  const scheduler = spec.get('scheduler');
  for (const [key, at] of scheduler.entries) {
    if (SCHEDULER_KEYS.some((known) => known.toLowerCase() === key.toLowerCase()) || hasPlaceholder(key)) continue;
    const remedy =
      didYouMean(key, SCHEDULER_KEYS).trim() ||
      'It has only extraArgs and rawArgs. Put a config into a file, and name that in extraArgs.config.';
    yield refused('unknown-field', at, `spec.scheduler has no field ${key}`, remedy);
  }
  const forms = [
    [scheduler.get('extraArgs'), isMapping, 'a map', 'Write each entry as name: "value".'],
    [scheduler.get('rawArgs'), isList, 'a list', 'Write each flag as an item.'],
    [spec.get('featureGates'), isList, 'a list', 'Write each gate as an item with name and enabled.'],
    ...spec
      .get('featureGates')
      .items.flatMap((gate) => [
        [gate.get('enabled'), isBoolean, 'a boolean', 'Write true or false, without quotes.'] as const,
        [gate.get('components'), isList, 'a list', 'Write each component as an item.'] as const,
      ]),
  ] as const;
  for (const [at, hasForm, form, remedy] of forms)
    if (at.exists && !hasForm(at.value) && !hasPlaceholder(at.text))
      yield refused('wrong-form', at, `${at.key} is not ${form}`, remedy);
  for (const at of [
    ...scheduler.get('extraArgs').entries.map(([, value]) => value),
    ...scheduler.get('rawArgs').items,
  ]) {
    if (!at.exists || at.text !== undefined) continue;
    const fact = `${formatPath(at.path.slice(-2))} is not a string`;
    yield at.scalar === undefined
      ? refused('not-a-string', at, fact, 'Write one string.')
      : refused('not-a-string', at, fact, 'Put the value in quotes.', [{ op: 'set', at, value: at.scalar }]);
  }
}

/** What a ClusterConfig says of the scheduler. */
export class ClusterConfig {
  private readonly roots: readonly Field[];

  /** k0sctl merges further documents into the first: maps key by key, while a list replaces. None need exist. */
  constructor(
    private readonly first: Field,
    ...merged: Field[]
  ) {
    this.roots = [first, ...merged];
  }

  /** The document in which a change is made. */
  get root(): Field {
    const { roots, first } = this;
    const withSection = roots.findLast((root) => root.get('spec', 'scheduler').exists);
    return withSection ?? roots.findLast(({ exists }) => exists) ?? first;
  }

  /** A field below `spec`. */
  get(...path: string[]): Field {
    return (this.roots.findLast((root) => root.get('spec', ...path).exists) ?? this.root).get('spec', ...path);
  }

  get extraArgs(): Argument[] {
    const entries = new Map(this.roots.flatMap((root) => root.get('spec', 'scheduler', 'extraArgs').entries));
    return [...entries].map(([name, at]) => ({
      text: `--${name}=${at.scalar ?? ''}`,
      at,
      entry: at,
      unresolved: at.exists && at.scalar === undefined,
    }));
  }

  get rawArgs(): Argument[] {
    return wordsOfList(this.get('scheduler', 'rawArgs')).filter(({ entry }) => entry?.scalar !== undefined);
  }

  /**
   * k0s appends these to the feature-gates of extraArgs. Here each is a flag of its own, which has its own place.
   * An item that names no components is for all, and one without `enabled` turns its gate off.
   */
  get gates(): Argument[] {
    const items = this.get('featureGates').items.filter((item) => {
      const components = item.get('components').texts;
      return item.get('name').nonEmpty && (!components.length || components.includes('kube-scheduler'));
    });
    return [...new Map(items.map((item) => [item.get('name').text, item]))].map(([name = '', entry]) => ({
      text: `--feature-gates=${name}=${entry.get('enabled').scalar ?? 'false'}`,
      at: entry.get('name'),
      entry,
    }));
  }

  get hasSettings(): boolean {
    return this.extraArgs.length + this.rawArgs.length > 0;
  }

  problems(release: string | undefined): Problem[] {
    const problems = this.roots.flatMap((root) => [...judgeShape(root.get('spec'))]);
    const rawArgs = this.get('scheduler', 'rawArgs');
    if (rawArgs.exists && release && minorOf(release) < RAW_ARGS_SINCE) {
      const fact = `rawArgs comes with k0s 1.${RAW_ARGS_SINCE}, and this is ${release}`;
      problems.push(refused('unknown-field', rawArgs, fact, 'Move the flags to extraArgs.'));
    }
    return [...problems, ...this.overriddenGates()];
  }

  private overriddenGates(): Problem[] {
    const at = this.get('scheduler', 'extraArgs', 'feature-gates');
    const written = at.text?.split(',').map((setting) => setting.replaceAll(' ', '').toLowerCase()) ?? [];
    return this.gates.flatMap(({ text }): Problem | [] => {
      const [, gate = '', on] = text.split('=');
      if (!written.includes(`${gate.toLowerCase()}=${on === 'true' ? 'false' : 'true'}`)) return [];
      return {
        code: 'gate-overridden',
        args: { gate },
        values: [on],
        severity: 'warning',
        at,
        message: `k0s puts spec.featureGates after these gates, so its ${gate}=${on} wins.`,
        remedy: `Set ${gate} in one place.`,
      };
    });
  }

  /** What an embedded config lacks to be one. */
  get headerEdits(): Edit[] {
    const { root } = this;
    return Object.entries(CONFIG_HEADER).flatMap(([key, value]): Edit[] =>
      root.get(key).exists ? [] : [{ op: 'set', at: root.get(key), value }],
    );
  }

  get wiring(): Wiring {
    return {
      flag: (name, value) => {
        const extraArgs = this.get('scheduler', 'extraArgs');
        const edits = editsToward(this.get('scheduler', 'extraArgs', name), value);
        const later = itemsOfFlag(this.get('scheduler', 'rawArgs'), name).map((at): Edit => ({ op: 'remove', at }));
        return {
          summary: `Set ${name} in spec.scheduler.extraArgs`,
          edits:
            extraArgs.exists && !isMapping(extraArgs.value)
              ? undefined
              : [...(edits.length ? this.headerEdits : []), ...edits, ...later],
        };
      },
    };
  }
}
