import type { Field } from '../../documents/field.js';
import { groupBy } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import type { Source } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { Problem } from '../../setup/launch.js';
import type { Survey } from '../distribution.js';
import { unitsIn, type Unit } from '../systemd/unit-file.js';
import type { Product } from './product.js';

/** The settings of one k3s or RKE2 server: its config file, the drop-ins by name, and then its command line. */
export class ServerSettings {
  readonly problems: Problem[] = [];
  private readonly values = new Map<string, Argument[]>();

  constructor(
    /** The first file, or the unit. */
    readonly source: Source,
    files: readonly Source[],
    readonly unit?: Unit,
  ) {
    for (const [key, field] of files.flatMap((file) => firstRoot(file).entries)) this.addFromFile(key, field);
    const words = unit?.command ?? [];
    for (const [index, word] of words.entries()) {
      const [, written, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word.text) ?? [];
      const next = words[index + 1];
      if (written === undefined || /^--?[\w-]+-arg$/.test(words[index - 1]?.text ?? '')) continue;
      const takesNext = value === undefined && next && (written.endsWith('-arg') || !next.text.startsWith('-'));
      const name = written === 'd' ? 'data-dir' : written;
      this.values.set(name, [...this.list(name), takesNext ? next : { ...word, text: value ?? 'true' }]);
    }
  }

  private addFromFile(key: string, field: Field): void {
    const name = key.replace(/\+$/, '');
    const items = (field.scalar === undefined ? field.items : [field]).map((at) => ({
      text: at.scalar ?? '',
      at,
      entry: at,
    }));
    const earlier = this.list(name);
    if (key === 'kube-scheduler-arg' && earlier.length) {
      this.problems.push({
        code: 'list-replaced',
        args: { key },
        severity: 'warning',
        at: field,
        message: `This kube-scheduler-arg replaces the earlier list, so ${earlier.map(({ text }) => text.split('=')[0]).join(', ')} from there is lost.`,
        remedy: 'Write kube-scheduler-arg+ to append.',
      });
    }
    this.values.set(name, key.endsWith('+') ? [...earlier, ...items] : items);
  }

  get names(): string[] {
    return [...this.values.keys()];
  }

  list(name: string): Argument[] {
    return this.values.get(name) ?? [];
  }

  last(name: string): Argument | undefined {
    return this.list(name).at(-1);
  }

  isSet(name: string): boolean {
    return !['', 'false'].includes(this.last(name)?.text ?? '');
  }
}

const slashed = ({ path, name }: Source) => (path ?? name).replaceAll('\\', '/');
/** The path of the main config file that a file belongs to. */
const mainOf = (source: Source) => slashed(source).replace(/\.d\/[^/]+\.ya?ml$/i, '');

function configPathOf({ command, environment }: Unit, product: Product): string {
  const words = command.flatMap(({ text }) => text.split(/=(.*)/s));
  const flag = words.findIndex((word) => word === '--config' || word === '-c');
  return (
    environment.get(`${product.toUpperCase()}_CONFIG_FILE`) ??
    (flag < 0 ? undefined : words[flag + 1]) ??
    `/etc/rancher/${product}/config.yaml`
  );
}

/** A server, with its product if a unit or a standard path shows that. */
export interface Server {
  readonly settings: ServerSettings;
  readonly product?: Product;
}

export function serversIn(survey: Survey): Server[] {
  const candidates = survey.sources.filter(
    (source) => /\.ya?ml(\.\w+)?$/i.test(source.name) || source.origin === 'stdin',
  );
  const groups = new Map(
    [...groupBy(candidates, mainOf)].map(([main, files]) => [
      main,
      files.sort((a, b) => (slashed(a) < slashed(b) ? -1 : 1)),
    ]),
  );
  const servers = unitsIn(survey).flatMap((unit): Server | [] => {
    const product = /(?:^|\/)(k3s|rke2)$/.exec(unit.command[0]?.text ?? '')?.[1] as Product | undefined;
    if (!product || !unit.command.some(({ text }) => text === 'server')) return [];
    const main = [...groups.keys()].find((path) => path.endsWith(configPathOf(unit, product))) ?? '';
    const files = groups.get(main) ?? [];
    groups.delete(main);
    return { product, settings: new ServerSettings(files[0] ?? unit.source, files, unit) };
  });
  for (const [main, files] of groups) {
    const [first] = files;
    const passesArguments = (source: Source) =>
      source.text.includes('kube-scheduler-') &&
      firstRoot(source).entries.some(([key]) => key.startsWith('kube-scheduler-'));
    const product = /\/rancher\/(k3s|rke2)\/config\.yaml$/.exec(main)?.[1] as Product | undefined;
    if (first && (product || files.some(passesArguments)))
      servers.push({ product, settings: new ServerSettings(first, files) });
  }
  return servers;
}
