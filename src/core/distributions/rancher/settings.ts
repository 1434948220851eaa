import type { Edit } from '../../documents/edit.js';
import { isMapping, type Field } from '../../documents/field.js';
import { firstRoot } from '../../documents/parse.js';
import type { Source } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import { nameOfArgument } from '../arguments.js';

export const SCHEDULER_ARG = 'kube-scheduler-arg';
export const EXTRA_MOUNT = 'kube-scheduler-extra-mount';

/** The settings that a variable gives too, by its name after `K3S_` or `RKE2_`. */
const VARIABLES = {
  URL: 'server',
  CLUSTER_INIT: 'cluster-init',
  DATASTORE_ENDPOINT: 'datastore-endpoint',
  DATA_DIR: 'data-dir',
  KUBE_SCHEDULER_IMAGE: 'kube-scheduler-image',
  KUBE_SCHEDULER_EXTRA_MOUNT: EXTRA_MOUNT,
};

export function listReplaced(at: Field, lost: readonly Argument[], remedy: string): Problem[] {
  const message = `This ${SCHEDULER_ARG} replaces the earlier list, so ${lost.map(nameOfArgument).join(', ')} from there is lost.`;
  return lost.length
    ? [{ code: 'list-replaced', args: { key: SCHEDULER_ARG }, severity: 'warning', at, message, remedy }]
    : [];
}

function notText(at: Field): Problem {
  const texts = at.entries.flatMap(([name, { scalar }]) => (scalar === undefined ? [] : `${name}=${scalar}`));
  const isItem = typeof at.key === 'number';
  const isPlain = texts.length === at.entries.length && (!isItem || texts.length === 1);
  return {
    code: 'not-text',
    args: { key: SCHEDULER_ARG },
    values: Object.keys(at.mapping),
    severity: 'error',
    at,
    message: "This is a map, but the scheduler's arguments are taken only as text, so it does not become a flag.",
    remedy: 'Write a list with an item name=value for each flag.',
    edits: isPlain ? [{ op: 'set', at, value: isItem ? texts[0] : texts }] : undefined,
  };
}

/** The settings of one k3s or RKE2 server. They are added in its own order: files, command line, environment. */
export class ServerSettings {
  readonly problems: Problem[] = [];
  private readonly values = new Map<string, readonly Argument[]>();
  private readonly fields = new Map<string, Field>();

  /** `source` is the first of the files that they come from. */
  constructor(readonly source: Source) {}

  /** Adds a string or a list. It replaces what is there, unless the key ends in `+`. */
  add(key: string, field: Field): void {
    const name = key.replace(/\+$/, '');
    const written = Array.isArray(field.value) ? field.items : [field];
    if (name === SCHEDULER_ARG)
      this.problems.push(...written.filter(({ value, entries }) => isMapping(value) && entries.length).map(notText));
    const items = written.flatMap((at) => (at.scalar ? { text: at.scalar, at, entry: at } : []));
    this.values.set(name, name === key ? items : [...this.list(name), ...items]);
    this.fields.set(name, field);
  }

  addFile(file: Source): void {
    for (const [key, field] of firstRoot(file).entries) {
      if (key === SCHEDULER_ARG) {
        const lost = this.list(key).filter(({ text }) => ![field.text, ...field.texts].includes(text));
        this.problems.push(...listReplaced(field, lost, `Write ${SCHEDULER_ARG}+ to append.`));
      }
      this.add(key, field);
    }
  }

  addCommand(words: readonly Argument[]): void {
    for (const [index, word] of words.entries()) {
      const [, written, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word.text) ?? [];
      const next = words[index + 1];
      if (written === undefined || /^--?[\w-]+-arg$/.test(words[index - 1]?.text ?? '')) continue;
      const takesNext = value === undefined && next && (written.endsWith('-arg') || !next.text.startsWith('-'));
      // A value that is a word of its own cannot be removed without its flag.
      const item = takesNext ? { ...next, entry: undefined } : { ...word, text: value ?? 'true' };
      this.append(written === 'd' ? 'data-dir' : written, item);
    }
  }

  addEnvironment(product: string, environment: ReadonlyMap<string, string>): void {
    for (const [variable, name] of Object.entries(VARIABLES)) {
      const text = environment.get(`${product.toUpperCase()}_${variable}`);
      if (text && !this.last(name)) this.append(name, { text, at: { source: this.source, start: 0, end: 0 } });
    }
  }

  append(name: string, item: Argument): void {
    this.values.set(name, [...this.list(name), item]);
  }

  /** Takes a string to be the list that the returned edit makes of it, so that further edits can each change one item. */
  makeList(name: string): Edit[] {
    const at = this.fieldOf(name);
    if (!at?.nonEmpty) return [];
    const list = at.with([at.nonEmpty]);
    const asItem = (item: Argument) => (item.entry === at ? { ...item, at: list.get(0), entry: list.get(0) } : item);
    this.values.set(name, this.list(name).map(asItem));
    this.fields.set(name, list);
    return [{ op: 'set', at, value: list.value }];
  }

  get names(): string[] {
    return [...this.values.keys()];
  }

  /** Whether one of them is the scheduler's own. */
  get concernScheduler(): boolean {
    return this.names.some((name) => name.startsWith('kube-scheduler-'));
  }

  /** The last field that gives a setting, so that nothing replaces what is added there. */
  fieldOf(name: string): Field | undefined {
    return this.fields.get(name);
  }

  list(name: string): readonly Argument[] {
    return this.values.get(name) ?? [];
  }

  last(name: string): Argument | undefined {
    return this.list(name).at(-1);
  }

  isSet(name: string): boolean {
    return !['', 'false'].includes(this.last(name)?.text ?? '');
  }
}

/** The path of a server's main config file. Its drop-ins are in that path plus `.d`. */
export function configPathOf(
  product: string,
  command: readonly Argument[],
  environment: ReadonlyMap<string, string>,
): string {
  const words = command.flatMap(({ text }, index) =>
    /^--?[\w-]+-arg$/.test(command[index - 1]?.text ?? '') ? [] : text.split(/=(.*)/s),
  );
  const flag = words.findIndex((word) => word === '--config' || word === '-c');
  return (
    environment.get(`${product.toUpperCase()}_CONFIG_FILE`) ??
    (flag < 0 ? undefined : words[flag + 1]) ??
    `/etc/rancher/${product}/config.yaml`
  );
}

/** The path of the main config file that a file belongs to. */
export const mainPathOf = (path: string): string => path.replace(/\.d\/[^/]+\.ya?ml$/i, '');
