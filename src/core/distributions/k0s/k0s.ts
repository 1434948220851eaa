import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { keyOfPlace, sourceOf } from '../../documents/locate.js';
import { distinct, type KubeObject } from '../../documents/objects.js';
import { firstRoot } from '../../documents/parse.js';
import type { Argument } from '../../setup/argv.js';
import { nodeView, type FileView } from '../../setup/files.js';
import { isGap, type Gap } from '../../statement.js';
import { valuesOfFlag } from '../arguments.js';
import type { Distribution, Survey } from '../distribution.js';
import { yamlFile, type Site, type Target } from '../plan.js';
import { unitsIn, type Unit } from '../systemd/unit-file.js';
import { ClusterConfig, CONFIG_HEADER } from './cluster-config.js';
import { isSwitchedOn } from './command-line.js';
import {
  configPathOf,
  controllerLaunch,
  DATA_DIR,
  KUBECONFIG,
  OWN_CONFIG,
  passConfig,
  SCHEDULER_CONFIG,
} from './controller.js';
import { k0sctlSites } from './k0sctl.js';
import { k0smotronSites } from './k0smotron.js';

const GROUP = posix.dirname(CONFIG_HEADER.apiVersion);
/** k0s does not look at the kind, which was once Cluster. */
const CONFIG_KINDS = [CONFIG_HEADER.kind, 'Cluster'];
const K0SCTL = { group: 'k0sctl.k0sproject.io', kind: 'Cluster' };
const COPY = `Copy host${SCHEDULER_CONFIG} to every controller. The user kube-scheduler must be able to read it.`;
const RESTART = 'Restart each controller: k0s stop && k0s start';

/** The data directory is a flag of k0s. Where its command line is not in the input, the config's own word stands. */
function impliedDataDir(config: ClusterConfig, files: FileView): string | undefined {
  const path = configPathOf(config);
  const lookup = path?.startsWith('/') ? files(path, 'config') : undefined;
  if (lookup?.state !== 'found' || files(posix.join(DATA_DIR, KUBECONFIG), 'kubeconfig').state === 'found')
    return undefined;
  const named = firstRoot(lookup.source).get('clientConnection', 'kubeconfig').text;
  return named?.startsWith('/') && named.endsWith(`/${KUBECONFIG}`) ? named.slice(0, -KUBECONFIG.length) : undefined;
}

function siteOf(root: Field, unit: Unit | undefined, survey: Survey): Site | Gap | [] {
  const { command, problems = [], gaps = [] } = unit ?? {};
  const config = new ClusterConfig(root);
  const files = nodeView(survey.node, root.document.source);
  const dataDir = command ? undefined : impliedDataDir(config, files);
  const launch = controllerLaunch({ name: 'k0s controller', config, command: command ?? [], files, dataDir });
  if (!launch || isGap(launch)) return launch ?? [];
  const dynamic = isSwitchedOn(command ?? [], '--enable-dynamic-config')
    ? ['A running cluster keeps its dynamic config, so give it spec.scheduler too: k0s config edit']
    : [];
  return {
    launch: { ...launch, problems: [...(launch.problems ?? []), ...problems], gaps: [...(launch.gaps ?? []), ...gaps] },
    wire: (plan, hasConfig) => ({
      edits: passConfig(plan, launch, hasConfig ? undefined : SCHEDULER_CONFIG),
      files: hasConfig ? [] : [plan.configFile(SCHEDULER_CONFIG)],
      steps: [
        'Put the changed files on every controller. The user kube-scheduler must be able to read its config.',
        ...dynamic,
        RESTART,
      ],
    }),
  };
}

const isController = ([program, subcommand]: readonly Argument[]) =>
  posix.basename(program?.text ?? '') === 'k0s' && ['controller', 'server'].includes(subcommand?.text ?? '');

/** The configs that their header does not give away: one that has none, and one at a path that only a unit names. */
function otherConfigs(command: readonly Argument[], { sources, node }: Survey): Field[] {
  const [flag] = valuesOfFlag(command, '--config', '-c').slice(-1);
  const named = flag?.text.startsWith('/') ? node.read(flag.text, 'other', sourceOf(flag.at)) : undefined;
  const headless = sources
    .filter(({ name }) => posix.basename(name) === posix.basename(OWN_CONFIG))
    .map(firstRoot)
    .filter((root) => root.entries.every(([key]) => key === 'spec' || key === 'metadata'));
  return [...headless, ...(named?.state === 'found' ? [firstRoot(named.source)] : [])].filter(
    (root) => root.get('spec').exists,
  );
}

function sitesIn(survey: Survey): (Site | Gap)[] {
  const { inventory } = survey;
  const unit = unitsIn(survey).find(({ command }) => isController(command));
  // Many tools have a kind of these names, so one without an apiVersion must have a key of k0s.
  const isOwn = ({ apiVersion, field }: KubeObject, ...keys: string[]) =>
    apiVersion !== '' || keys.some((key) => field.get('spec', key).exists);
  const clusters = inventory.ofKind(K0SCTL.kind, K0SCTL.group).filter((object) => isOwn(object, 'k0s'));
  const objects = CONFIG_KINDS.flatMap((kind) => inventory.ofKind(kind, GROUP))
    .filter((object) => isOwn(object, ...(object.kind === CONFIG_HEADER.kind ? ['scheduler', 'featureGates'] : [])))
    .map(({ field }) => field);
  const beside = ({ field }: KubeObject) => objects.filter(({ document }) => document.source === field.document.source);
  const merged = new Set(clusters.flatMap(beside));
  const roots = distinct([...objects, ...otherConfigs(unit?.command ?? [], survey)], keyOfPlace);
  return [
    ...roots.flatMap((root) => (merged.has(root) ? [] : siteOf(root, unit, survey))),
    ...clusters.flatMap((cluster) => k0sctlSites(cluster, beside(cluster), survey)),
  ];
}

const target: Target = {
  summary: 'The config, and a ClusterConfig that passes it',
  takes: ['dataDir', 'grants'],
  render(plan) {
    plan.useKubeconfig(posix.join(plan.dataDir(DATA_DIR), KUBECONFIG));
    const extraArgs = { config: SCHEDULER_CONFIG, 'leader-elect': plan.electionOff ? 'false' : undefined };
    const cluster = {
      ...CONFIG_HEADER,
      metadata: { name: 'k0s' },
      spec: { scheduler: { extraArgs } },
    };
    return plan.withUserRbac({
      files: [plan.configFile(SCHEDULER_CONFIG), yamlFile('k0s.yaml', cluster)],
      steps: [COPY, 'Merge spec.scheduler of k0s.yaml into /etc/k0s/k0s.yaml.', RESTART],
    });
  },
  sites: (survey) => [...sitesIn(survey), ...k0smotronSites(survey)].flatMap((site) => (isGap(site) ? [] : site)),
};

export const k0s: Distribution = {
  locations: [OWN_CONFIG],
  kinds: [...CONFIG_KINDS.map((kind) => ({ group: GROUP, kind })), K0SCTL],
  kubeconfigs: /\/pki\/scheduler\.conf$/,
  creates: /^\/var\/lib\/k0s\/pki\//,
  recognise: (survey) => sitesIn(survey).map((site) => (isGap(site) ? site : site.launch)),
  targets: { k0s: target },
};
