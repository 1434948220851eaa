import { isEqual } from 'es-toolkit/predicate';
import { CONFIG_KIND } from '../../config/schema.js';
import { changed, type Edit } from '../../documents/edit.js';
import { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';
import { parse } from '../../documents/parse.js';
import { editsToward } from '../../documents/toward.js';
import type { Survey } from '../distribution.js';
import { yamlFile, type Plan, type Site, type Target } from '../plan.js';
import { launchOf, ROLL_OUT } from './launch.js';
import { clustersIn, configsOf } from './objects.js';
import { RATE_FIELDS } from './problems.js';
import { KUBECONFIG, plainNumber } from './section.js';

/** kOps takes further objects only when it creates a cluster, and keeps them in its state store. */
const stepsFor = (file: string, name: string) => [
  `For a new cluster: kops create -f ${file}`,
  `For one that exists, kops replace -f takes the Cluster but refuses the ${CONFIG_KIND}: put that document into the file ${name}/clusteraddons/default of the state store, beside any others there.`,
  `Replace the control plane nodes, which restarts the scheduler: ${ROLL_OUT}`,
];

function leaveKubeconfigOut(plan: Plan): void {
  plan.require(['clientConnection', 'kubeconfig'], undefined, 'kOps sets it, and refuses a config that does');
}

/** qps and burst stay in spec.kubeScheduler if they are there, since they would overwrite the document's. */
function configEdits(cluster: KubeObject, config: Field | undefined, plan: Plan): Edit[] {
  const section = cluster.field.get('spec', 'kubeScheduler');
  const edits: Edit[] = [];
  let wanted = plan.config;
  for (const key of RATE_FIELDS.filter((each) => section.get(each).value)) {
    const [at, rate] = [section.get(key), wanted.get('clientConnection', key)];
    edits.push(...editsToward(at.with(plainNumber(at)), rate.value));
    wanted = wanted.with(changed(wanted.value, rate.path, { op: 'remove' }));
  }
  if (isEqual(wanted.get('clientConnection').value, {}) && !config?.get('clientConnection').exists)
    wanted = wanted.with(changed(wanted.value, ['clientConnection'], { op: 'remove' }));
  if (config) return [...edits, ...editsToward(config, wanted.value)];
  if (wanted.entries.every(([key]) => key === 'apiVersion' || key === 'kind')) return edits;
  // It goes last, so that kops replace has taken every other object before it stops at this one.
  const last = parse(section.document.source).documents.at(-1) ?? section.document;
  return [...edits, { op: 'add-objects', at: Field.root(last), objects: [wanted.value] }];
}

function siteOf(cluster: KubeObject, survey: Survey): Site {
  const launch = launchOf(cluster, survey);
  const { name: file } = cluster.field.document.source;
  return {
    launch,
    wire(plan) {
      const { image } = plan.options;
      const edits = image === undefined ? [] : editsToward(cluster.field.get('spec', 'kubeScheduler', 'image'), image);
      if (!launch.givenConfig) {
        plan.useKubeconfig(KUBECONFIG);
        return { edits, steps: [`Give kOps the change: kops replace -f ${file}`, ...stepsFor(file, '').slice(-1)] };
      }
      leaveKubeconfigOut(plan);
      edits.push(...configEdits(cluster, configsOf(cluster, survey)[0], plan));
      return { edits, holdsConfig: true, steps: stepsFor(file, cluster.name || 'CLUSTER') };
    },
  };
}

export const kopsTarget: Target = {
  summary: 'The scheduler section of a Cluster, and the config as a further document',
  takes: ['image', 'grants'],
  render(plan) {
    leaveKubeconfigOut(plan);
    plan.effective();
    const { image } = plan.options;
    // kOps's own --leader-elect=true would beat the file.
    const leaderElection = plan.electionOff ? { leaderElect: false } : undefined;
    const kubeScheduler = (image ?? leaderElection) && { image, leaderElection };
    const spec = { kubernetesVersion: plan.version, kubeScheduler };
    return plan.withUserRbac({
      files: [yamlFile('kops.yaml', { apiVersion: 'kops.k8s.io/v1alpha2', kind: 'Cluster', spec }, plan.config.value)],
      steps: [
        "Add the settings of kops.yaml to your Cluster's file, or have that done: schedkit render kops --into cluster.yaml",
        ...stepsFor('cluster.yaml', 'CLUSTER'),
      ],
    });
  },
  sites: (survey) => clustersIn(survey).map((cluster) => siteOf(cluster, survey)),
};
