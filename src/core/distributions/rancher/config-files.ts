// The servers that config.yaml, its drop-ins and a systemd unit describe.
import { isMapping, type Field } from '../../documents/field.js';
import { groupBy } from '../../documents/objects.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { shownArgument } from '../../documents/secrets/text.js';
import type { Source } from '../../documents/source.js';
import { nodeView } from '../../setup/files.js';
import type { Survey } from '../distribution.js';
import { unitsIn, type Unit } from '../systemd/unit-file.js';
import { k3dServersIn } from './k3d.js';
import { PRODUCTS, TITLES, type Product } from './product.js';
import type { Server } from './server.js';
import { configPathOf, mainPathOf, ServerSettings } from './settings.js';
import { addedTo, type AddSetting } from './wiring.js';

export const RESTART = {
  k3s: 'Restart each server, also after a change to the config alone: systemctl restart k3s',
  rke2: 'Restart each server, also after a change to the config alone: systemctl restart rke2-server',
};

/** The files of one server, with its product if a unit or a standard path shows that. */
export interface Installation {
  readonly settings: ServerSettings;
  readonly files: readonly Source[];
  readonly unit?: Unit;
  readonly product?: Product;
}

const slashed = ({ path, name }: Source) => (path ?? name).replaceAll('\\', '/');
const isDropIn = (source: Source) => mainPathOf(slashed(source)) !== slashed(source);

function installation(source: Source, files: readonly Source[], product?: Product, unit?: Unit): Installation {
  const settings = new ServerSettings(source);
  for (const file of files) settings.addFile(file);
  if (unit && product) {
    settings.addCommand(unit.command);
    settings.addEnvironment(product, unit.environment);
  }
  return { settings, files, product, unit };
}

const passesArguments = (source: Source) =>
  source.text.includes('kube-scheduler-') &&
  firstRoot(source).entries.some(([key]) => key.startsWith('kube-scheduler-'));

const SERVER_KEY =
  /^(token|disable|cni|profile|server|data-dir|tls-san|kube[\w-]+-arg|(cluster|node|etcd|flannel|datastore|write|disable)-[\w-]+)\+?$/;

/** Whether a file could be a server's, though it may say nothing of the scheduler, or nothing at all. */
export function mayBeServerFile(source: Source): boolean {
  const root = firstRoot(source);
  if (parse(source).problems.length || root.get('kind').exists || root.get('apiVersion').exists) return false;
  const isSetting = ([key, { value }]: [string, Field]) => SERVER_KEY.test(key) && !isMapping(value);
  const isNamedSo = /(^|\/)config\.yaml$/.test(mainPathOf(slashed(source))) && isMapping(root.value);
  return !root.exists || isNamedSo || passesArguments(source) || root.entries.some(isSetting);
}

/** `isServerFile` tells a server's file where no unit and no path does. */
export function installationsIn(survey: Survey, isServerFile = passesArguments): Installation[] {
  const inK3d = new Set(k3dServersIn(survey).flatMap(({ configFiles }) => configFiles.map(({ path }) => path)));
  const candidates = survey.sources
    .filter(
      ({ name, origin, path }) => origin === 'stdin' || (/\.ya?ml(\.\w+)?$/i.test(name) && !inK3d.has(path ?? '')),
    )
    .sort((a, b) => (slashed(a) < slashed(b) ? -1 : 1));
  const groups = groupBy(candidates, (source) => mainPathOf(slashed(source)));
  const found = unitsIn(survey).flatMap((unit) => {
    const product = PRODUCTS.find((each) => unit.command[0]?.text.split('/').at(-1) === each);
    if (!product || !unit.command.some(({ text }) => text === 'server')) return [];
    const configPath = configPathOf(product, unit.command, unit.environment);
    const main = [...groups.keys()].find((path) => path.endsWith(configPath)) ?? '';
    const files = groups.get(main) ?? [];
    groups.delete(main);
    return installation(files[0] ?? unit.source, files, product, unit);
  });
  for (const [main, files] of groups) {
    const [first] = files;
    const product = PRODUCTS.find((each) => main.endsWith(`/rancher/${each}/config.yaml`));
    if (first && (product || files.some(isServerFile))) found.push(installation(first, files, product));
  }
  return found;
}

function adderOf({ settings, files: [first] }: Installation): AddSetting {
  return (name, item) => {
    // A drop-in without the plus would replace the list of a file that is not in the input.
    const at = settings.fieldOf(name) ?? (first && firstRoot(first).get(isDropIn(first) ? `${name}+` : name));
    if (!at) return { summary: `Add --${name}=${shownArgument(item)} to the server's command line` };
    return at.document.source.name.endsWith('/50-rancher.yaml')
      ? { summary: `Add ${shownArgument(item)} to ${name} in Rancher's Cluster, from which this file is written` }
      : addedTo(at, item);
  };
}

/** k3s keeps the data of a user other than root in the home folder. */
function homeDataDir({ settings, environment }: Unit): string | undefined {
  const user = settings.get('User') ?? 'root';
  return ['root', '0'].includes(user) ? undefined : `${environment.get('HOME') ?? `/home/${user}`}/.rancher/k3s`;
}

export function installedServer(installed: Installation, product: Product, { node }: Survey): Server {
  const { settings, files, unit } = installed;
  const { source } = settings;
  return {
    product,
    settings,
    described: {
      name: `${TITLES[product]} server`,
      distribution: product,
      at: { source, start: 0, end: 0 },
      problems: unit?.problems,
      gaps: unit?.gaps,
    },
    node: nodeView(node, source),
    dataDir: unit && product === 'k3s' ? homeDataDir(unit) : undefined,
    workingDirectory: unit && (unit.settings.get('WorkingDirectory') ?? '/'),
    isPartial: node.pathOf(source) === undefined && files.every(isDropIn),
    mayHaveFlags: !unit,
    sources: unit ? [...files, unit.source] : files,
    add: adderOf(installed),
    dropIns: `${configPathOf(product, unit?.command ?? [], unit?.environment ?? new Map())}.d`,
    deliver: (path, content) => ({
      edits: [],
      files: [{ path, content, mode: 0o644 }],
      step: `Put the changed files on every server, with the scheduler's config at ${path}.`,
    }),
    restart: RESTART[product],
  };
}
