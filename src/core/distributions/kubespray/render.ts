import { omit } from 'es-toolkit/object';
import { changed, type Edit } from '../../documents/edit.js';
import { Field, formatPath } from '../../documents/field.js';
import { describePlace } from '../../documents/locate.js';
import { editsToward } from '../../documents/toward.js';
import { SchedkitError } from '../../errors.js';
import type { Survey } from '../distribution.js';
import { KUBEADM_KUBECONFIG } from '../kubeadm/render.js';
import { yamlFile, type Plan, type Site, type Target } from '../plan.js';
import { furtherKeys, sectionsOf, type ConfigSection } from './config.js';
import { wiringOf } from './flags.js';
import { nodesIn } from './inventory.js';
import { launchOf, UPGRADE } from './launch.js';
import { AnsibleVariables, isOpaque } from './variables.js';

const RUN = `For a new cluster, run cluster.yml as usual. In one that exists, this rewrites the config and the pod, which restarts the scheduler: ${UPGRADE}`;

function ifKnown(variable: Field, edits: Edit[]): Edit[] {
  if (!edits.length || !isOpaque(variable)) return edits;
  const why = `only Ansible knows the value of ${formatPath(variable.path)}, so it must be changed by hand`;
  throw new SchedkitError('unwritable', `${describePlace(variable)}: ${why}`);
}

function sectionEdits(section: ConfigSection, wanted: Field): Edit[] {
  const { rest, variables, taken } = section;
  const further: Record<string, unknown> = omit(wanted.mapping, Object.keys(taken));
  const present = furtherKeys(section);
  const keys = new Set([...Object.keys(present.mapping), ...Object.keys(further)]);
  const ofRest = rest.entries.length
    ? [...keys].flatMap((key) => editsToward(present.get(key), further[key]))
    : editsToward(present, keys.size ? further : undefined);
  const ofVariables = Object.entries(variables).flatMap(([key, at]) =>
    ifKnown(at, editsToward(at, wanted.get(key).value)),
  );
  return [...ofVariables, ...ifKnown(rest, ofRest)];
}

/** The edits that have the template write the plan's config. */
function configEdits(variables: AnsibleVariables, plan: Plan): Edit[] {
  plan.require(['clientConnection', 'kubeconfig'], undefined, 'Kubespray sets it');
  plan.effective();
  return Object.entries(sectionsOf(variables)).flatMap(([key, section]) =>
    sectionEdits(section, key === 'top' ? plan.config : plan.config.get(key)),
  );
}

function siteOf(name: string, variables: AnsibleVariables, survey: Survey): Site {
  const launch = launchOf(name, variables, survey, true);
  return {
    launch,
    wire(plan) {
      if (launch.givenConfig) return { edits: configEdits(variables, plan), holdsConfig: true, steps: [RUN] };
      plan.useKubeconfig(KUBEADM_KUBECONFIG);
      return { edits: [], steps: ['Copy the config to every control plane node, and restart the scheduler there.'] };
    },
  };
}

const isOfKubernetes = ({ entries, document }: Field) =>
  entries.some(([name]) => name.startsWith('kube_')) || (document.source.path ?? '').includes('/group_vars/');

export const kubesprayTarget: Target = {
  summary: 'The variables of an inventory from which Kubespray writes the config',
  takes: ['grants'],
  render(plan) {
    const empty = Field.of({}, 'variables', 'generated');
    const variables = new AnsibleVariables([empty], empty);
    // kubeadm's own --leader-elect=true would beat the file.
    const election = plan.electionOff ? wiringOf(variables).flag('leader-elect', 'false').edits : undefined;
    const value = [...configEdits(variables, plan), ...(election ?? [])].reduce<unknown>(
      (settled, edit) => (edit.op === 'set' ? changed(settled, edit.at.path, edit) : settled),
      undefined,
    );
    return plan.withUserRbac({
      files: [yamlFile('kube-scheduler.yml', value ?? { kube_scheduler_profiles: [] })],
      steps: [
        "Copy kube-scheduler.yml into your inventory's group_vars/k8s_cluster/. If you set one of its variables already, merge them instead: schedkit render kubespray --into INVENTORY",
        RUN,
      ],
    });
  },
  sites: (survey) =>
    nodesIn(survey)
      .filter(({ isEvident, variables }) => isEvident || variables.layers.some(isOfKubernetes))
      .map(({ name, variables }) => siteOf(name, variables, survey)),
};
