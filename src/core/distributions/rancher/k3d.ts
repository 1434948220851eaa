import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { distinct, type KubeObject } from '../../documents/objects.js';
import { isTemplate } from '../../documents/parse.js';
import { shownArgument } from '../../documents/secrets/text.js';
import type { Source } from '../../documents/source.js';
import { releaseIn } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import type { Launch, Problem } from '../../setup/launch.js';
import type { Assumption, Gap } from '../../statement.js';
import { nameOfArgument } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { K3dFiles } from './k3d-files.js';
import { ALL_SERVERS, K3dNodes } from './k3d-nodes.js';
import { runsScheduler, serverLaunch, type Server } from './server.js';
import { configPathOf, mainPathOf, SCHEDULER_ARG, ServerSettings } from './settings.js';

const SIMPLE = { group: 'k3d.io', kind: 'Simple' };
const STOCK_IMAGE = /^(latest|stable|\+.*)$|(^|\/)(rancher|k3s-io)\/k3s($|[:@])/;
const JOINED_BY_SPACE = new RegExp(`^(--?${SCHEDULER_ARG})\\s+`);

export interface K3dServer extends Server {
  /** The k3s config files that are brought into it. */
  readonly configFiles: readonly Source[];
  /** The number of servers is a variable. */
  readonly isOpen: boolean;
}

const argumentsIn = (root: Field, { isOld }: K3dNodes) =>
  root.get('options', 'k3s', isOld ? 'extraServerArgs' : 'extraArgs');

function wordOf(entry: Field): Argument & { at: Field } {
  const at = entry.text === undefined ? entry.get('arg') : entry;
  return { text: (at.text ?? '').replace(JOINED_BY_SPACE, '$1='), at, entry };
}

function spaceProblems(entry: Field): Problem[] {
  const { text, at } = wordOf(entry);
  if (text === at.text) return [];
  return [
    {
      code: 'joined-by-space',
      args: { flag: SCHEDULER_ARG },
      severity: 'error',
      at,
      message: 'k3d passes each item as one word, so k3s takes the space for a part of the flag, and exits.',
      remedy: `Write --${SCHEDULER_ARG}=${shownArgument(text.replace(/^[^=]*=/, ''))}`,
      edits: [{ op: 'set', at, value: text }],
    },
  ];
}

/** `+v1.33` is a channel. The tag of another image counts if it is one of k3s's. */
function releaseOf(image: string): string | undefined {
  const tag = /(?:^\+|:)(v1\.[^/@:]*)(?:@|$)/.exec(image)?.[1];
  return STOCK_IMAGE.test(image) || tag?.includes('k3s') ? releaseIn(tag) : undefined;
}

/** `files` came with k3d 5.7 and v1alpha5. */
function deliver(
  root: Field,
  { isOld }: K3dNodes,
  destination: string,
  content: string,
): ReturnType<Server['deliver']> {
  const nodeFilters = [isOld ? 'server[*]' : ALL_SERVERS];
  if (root.get('apiVersion').text === 'k3d.io/v1alpha5')
    return {
      edits: [{ op: 'append', at: root.get('files'), value: { source: content, destination, nodeFilters } }],
      step: 'Use k3d 5.7 or later, which reads files.',
    };
  const path = posix.basename(destination);
  return {
    edits: [
      { op: 'append', at: root.get('volumes'), value: { volume: `\${PWD}/${path}:${destination}`, nodeFilters } },
    ],
    files: [{ path, content, mode: 0o644 }],
    step: `Run k3d from the folder that holds ${path}.`,
  };
}

function serverOf({ field: root, name: own }: KubeObject, nodes: K3dNodes, index: number, survey: Survey): K3dServer {
  const { source } = root.document;
  const reaching = (list: Field) => list.items.filter((entry) => nodes.reaches(entry, index));
  const image = root.get('image').nonEmpty ?? 'latest';
  const cluster = own || (root.get('name').nonEmpty ?? 'k3s-default');
  const name = `k3d cluster ${cluster}${index ? `, server ${index}` : ''}`;
  const files = new K3dFiles(
    reaching(root.get('volumes')),
    reaching(root.get('files')),
    STOCK_IMAGE.test(image),
    survey,
  );
  const words = reaching(argumentsIn(root, nodes)).map(wordOf);
  const environment = new Map(
    reaching(root.get('env')).map((entry) => {
      const [variable = '', value = ''] = (entry.get('envVar').text ?? '').split(/=(.*)/s);
      return [variable, value];
    }),
  );

  const main = configPathOf('k3s', words, environment);
  const paths = [posix.dirname(main), `${main}.d`].flatMap((folder) => files.pathsIn(folder));
  const gaps: Gap[] = [];
  const configFiles = [...new Set([main, ...paths.filter((path) => mainPathOf(path) === main)])].flatMap((path) => {
    const lookup = files.view(path, 'other');
    if (lookup.state === 'found' && !isTemplate(lookup.source)) return lookup.source;
    const why = lookup.state === 'found' ? 'it is a template' : lookup.why;
    if (paths.includes(path)) gaps.push({ code: 'server-settings', what: `${path} of ${name}`, why });
    return [];
  });
  const settings = new ServerSettings(source);
  for (const file of configFiles) settings.addFile(file);
  settings.addCommand(words);
  settings.addEnvironment('k3s', environment);

  return {
    product: 'k3s',
    settings,
    described: { name, distribution: 'k3d', at: root.get('kind'), release: releaseOf(image), gaps },
    node: files.view,
    workingDirectory: '/',
    hasEtcd: nodes.servers.length > 1,
    isOpen: nodes.isOpen,
    configFiles,
    add(key, item) {
      const [at, arg] = [argumentsIn(root, nodes), `--${key}=${item}`];
      return {
        summary: `Add --${key}=${shownArgument(item)} to options.k3s.${at.key ?? ''}, for the servers`,
        edits: [{ op: 'append', at, value: nodes.isOld ? arg : { arg, nodeFilters: [ALL_SERVERS] } }],
      };
    },
    deliver: (path, text) => deliver(root, nodes, path, text),
    configPath: '/etc/kube-scheduler.yaml',
    restart: `k3d reads its config only to create a cluster. Delete ${cluster} if it exists, which loses all that is in it, and run: k3d cluster create --config ${source.name}`,
  };
}

const configOf = ({ settings }: Server) =>
  settings.list(SCHEDULER_ARG).findLast((item) => nameOfArgument(item) === 'config');

/** The servers elect one scheduler, so a config that only some have is in force only while one of those leads. */
function unevenConfig(servers: readonly Server[]): Problem[] {
  const config = servers.map(configOf).find(Boolean);
  if (!config || servers.every(configOf)) return [];
  return [
    {
      code: 'some-servers',
      args: { flag: 'config' },
      severity: 'warning',
      at: config.at,
      message:
        'Only some of the servers get this config, so it has no effect while the scheduler of another one leads.',
      remedy: `Give the argument and the file the node filter ${ALL_SERVERS}.`,
    },
  ];
}

/** The servers of a cluster that differ. The first carries the cluster's problems. */
function serversOf(object: KubeObject, survey: Survey): K3dServer[] {
  const root = object.field;
  const nodes = new K3dNodes(root);
  const entries = argumentsIn(root, nodes).items;
  const all = [...entries, ...['volumes', 'files', 'env'].flatMap((key) => root.get(key).items)];
  const servers = distinct(nodes.servers, (index) => all.map((entry) => nodes.reaches(entry, index)).join()).map(
    (index) => serverOf(object, nodes, index, survey),
  );
  const problems = entries
    .filter((entry) => nameOfArgument(wordOf(entry)) === SCHEDULER_ARG)
    .flatMap((entry) => [...spaceProblems(entry), ...nodes.problemsOf(entry)])
    .concat(unevenConfig(servers.filter(runsScheduler)));
  return servers.map((server, index) => (index ? server : { ...server, described: { ...server.described, problems } }));
}

export const k3dServersIn = (survey: Survey): K3dServer[] =>
  survey.inventory.ofKind(SIMPLE.kind, SIMPLE.group).flatMap((object) => serversOf(object, survey));

function recognise(server: K3dServer): (Launch | Gap)[] {
  const { settings, described } = server;
  if (!settings.concernScheduler && !described.problems?.length) return [...(described.gaps ?? [])];
  const unless: Assumption = {
    kind: 'placeholder',
    assumed: `${described.name} has one server`,
    settle: 'check the file with its values filled in, as in: envsubst < FILE | schedkit check -',
  };
  const alternatives = server.isOpen ? [{ unless, launch: serverLaunch({ ...server, hasEtcd: true }) }] : [];
  return [{ ...serverLaunch(server), alternatives }];
}

/** k3d, which runs k3s in containers. */
export const k3d: Distribution = {
  kinds: [SIMPLE],
  recognise: (survey) => k3dServersIn(survey).filter(runsScheduler).flatMap(recognise),
};
