import posix from 'path-browserify';
import { firstRoot } from '../documents/parse.js';
import type { Source } from '../documents/source.js';
import { nodeView, withCreatedFiles } from '../setup/files.js';
import type { Launch } from '../setup/launch.js';
import { ownArguments } from './arguments.js';
import type { Distribution, Survey } from './distribution.js';
import type { Plan, RenderedFile, Target } from './plan.js';

const DATA_DIR = '/var/lib/microshift';
const CONFIG = '/resources/kube-scheduler/config/config.yaml';
const KUBECONFIG = '/resources/kube-scheduler/kubeconfig';
const REWRITTEN =
  'stock MicroShift rewrites this file at every start, so the layout is for those who embed a scheduler the same way';

function recognise(source: Source, { node, isCreatedOnNodes }: Survey): Launch {
  const root = firstRoot(source);
  const named = root.get('clientConnection', 'kubeconfig').text ?? '';
  const implied = named.slice(0, -KUBECONFIG.length);
  const agrees = named.startsWith('/') && named.endsWith(KUBECONFIG) && source.path?.endsWith(implied + CONFIG);
  const ownKubeconfig = (node.pathOf(source)?.slice(0, -CONFIG.length) ?? (agrees ? implied : DATA_DIR)) + KUBECONFIG;
  const at = root.get('kind');
  return {
    name: 'MicroShift',
    distribution: 'microshift',
    title: 'MicroShift',
    at,
    args: ownArguments({ 'authentication-kubeconfig': ownKubeconfig, 'authorization-kubeconfig': ownKubeconfig }, at),
    build: 'stock',
    files: withCreatedFiles(nodeView(node, source), 'MicroShift', isCreatedOnNodes),
    ownKubeconfig,
    primary: true,
    onControlPlaneHost: true,
    isProcess: true,
    givenConfig: { file: source },
    gaps: [{ code: 'rewritten', what: `whether ${source.name} lasts`, why: REWRITTEN }],
  };
}

/** The config of a scheduler that a program embeds: private to its user, and with no election unless one is asked for. */
export function embeddedConfig(plan: Plan, dataDir: string, kubeconfig: string, leaderElect: boolean): RenderedFile {
  plan.useKubeconfig(kubeconfig);
  plan.require(
    ['leaderElection', 'leaderElect'],
    leaderElect,
    'an embedded scheduler has no rival; ask for an election with --set leaderElection.leaderElect=true',
  );
  return { ...plan.configFile(posix.join(dataDir, CONFIG)), mode: 0o400, privateFrom: dataDir };
}

const launchesIn = (survey: Survey) =>
  survey.sources.filter(({ path }) => path?.endsWith(CONFIG)).map((source) => recognise(source, survey));

const RESTART = 'Restart the program that embeds the scheduler.';

const target: Target = {
  summary: "The config in MicroShift's layout, for those who embed a scheduler the same way",
  takes: ['dataDir', 'grants'],
  sites: (survey) =>
    launchesIn(survey).map((launch) => ({
      launch,
      wire(plan) {
        plan.suggest(['clientConnection', 'kubeconfig'], launch.ownKubeconfig);
        plan.notes.push(`Mind that ${REWRITTEN}.`);
        return { edits: [], steps: [RESTART] };
      },
    })),
  render(plan) {
    const dataDir = plan.dataDir(DATA_DIR);
    const asked =
      !plan.electionOff &&
      plan.options.tuning.settings.some((setting) => setting.startsWith('leaderElection.leaderElect='));
    plan.notes.push(`Mind that ${REWRITTEN}.`);
    return plan.withUserRbac({
      files: [embeddedConfig(plan, dataDir, posix.join(dataDir, KUBECONFIG), asked)],
      steps: ['Copy the file under host/ to the same path, keeping its modes (cp -a).', RESTART],
    });
  },
};

export const microshift: Distribution = {
  locations: [DATA_DIR + CONFIG],
  kubeconfigs: /\/kube-scheduler\/kubeconfig$/,
  creates: /^\/var\/lib\/microshift\/(certs\/|resources\/.*\/kubeconfig$)/,
  recognise: launchesIn,
  targets: { microshift: target },
};
