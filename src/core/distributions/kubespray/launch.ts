import { composed, composedList } from '../../documents/composed.js';
import { formatPath, type Field } from '../../documents/field.js';
import { minorOf, releaseIn } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import { imageView, mountedView, nodeView, withCreatedFiles } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import { nameOfArgument } from '../arguments.js';
import type { Survey } from '../distribution.js';
import { launchOf as kubeadmLaunchOf } from '../kubeadm/section.js';
import { configOf, judgeRepeats, sectionsOf } from './config.js';
import { extraArgsOf, wiringOf, type ExtraArg } from './flags.js';
import { judgeVariables, lackingKey, MAPPINGS, problem, VOLUME_KEYS } from './problems.js';
import { CONFIG_DIR, isFilled, isOpaque, OWN_VARIABLES, type AnsibleVariables } from './variables.js';

export const UPGRADE = 'ansible-playbook -i INVENTORY -b upgrade-cluster.yml';
const OWN_VOLUME = 'kubescheduler-config';

/** kubeadm's `scheduler` section, as the template writes it. It passes on no pathType. */
function schedulerSection(variables: AnsibleVariables, config: string, extraArgs: Field, at: Field): Field {
  const volumes = variables.get('scheduler_extra_volumes');
  const given = (isOpaque(volumes) ? [volumes] : volumes.items)
    .filter((volume) => !lackingKey(volume))
    .map((volume) => {
      const parts = VOLUME_KEYS.map((key) => {
        const part = isOpaque(volume) ? volume : volume.get(key);
        return [key, part.with(variables.printed(part))] as const;
      });
      return composed(volume.with({}), Object.fromEntries(parts));
    });
  const own = at.with({ name: OWN_VOLUME, hostPath: config, mountPath: config, readOnly: true });
  return composed(at.with({}), { extraArgs, extraVolumes: composedList(volumes, [own, ...given]) });
}

/** kubeadm's command line, with each of its extraArgs led back to the variable. */
function ledBack(args: readonly Argument[], extraArgs: readonly ExtraArg[]): Argument[] {
  const left = [...extraArgs];
  return args
    .toReversed()
    .map((argument) => {
      const index = left.findLastIndex(({ name, value }) => argument.text === `--${name}=${value}`);
      return index < 0 ? [argument] : (left.splice(index, 1)[0]?.words ?? []);
    })
    .reverse()
    .flat();
}

function gapsOf(variables: AnsibleVariables, name: string): Gap[] {
  return [...MAPPINGS.slice(1), 'scheduler_extra_volumes' as const]
    .map((variable) => variables.get(variable))
    .filter(isOpaque)
    .map((at) => ({
      code: 'placeholder',
      what: `${formatPath(at.path)} of ${name}`,
      why: 'only Ansible knows its value',
    }));
}

/** `isCommon` says that the variables are those of every control plane node, and not those of one host or group. */
export function launchOf(name: string, variables: AnsibleVariables, survey: Survey, isCommon: boolean): Launch {
  const { home } = variables;
  const at = OWN_VARIABLES.map((each) => home.get(each)).find(({ exists }) => exists) ?? home.entries[0]?.[1] ?? home;
  const config = `${variables.printed(variables.get('kube_config_dir')) || CONFIG_DIR}/kubescheduler-config.yaml`;
  const version = variables.get('kube_version').text;
  // Kubespray writes v1beta3 before 1.31, where the last of two equal keys wins.
  const isMap = minorOf(releaseIn(version) ?? '') < 31;
  const extraArgs = extraArgsOf(variables, config, at);
  const written = isMap
    ? composed(at.with({}), Object.fromEntries(extraArgs.map((each) => [each.name, each.at.with(each.value)])))
    : composedList(
        at,
        extraArgs.map((each) => each.at.with({ name: each.name, value: each.value })),
      );
  const patches = variables.get('kubeadm_patches');
  const isForScheduler = (patch: Field) =>
    !/^(kube-apiserver|kube-controller-manager|etcd|kubelet)/.test(patch.get('target').text ?? '');
  const patched = patches.items.some(isForScheduler) || isOpaque(patches) || patches.get('enabled').value === true;
  const base = kubeadmLaunchOf({
    name,
    distribution: 'kubespray',
    scheduler: schedulerSection(variables, config, written, at),
    version,
    form: isMap ? ['map', "kubeadm's v1beta3"] : ['list', "kubeadm's v1beta4"],
    node: withCreatedFiles(nodeView(survey.node, home.document.source), 'Kubespray', (path) =>
      path.startsWith(`${CONFIG_DIR}/ssl/`),
    ),
    patched,
  });

  const further = variables.get('kube_kubeadm_scheduler_extra_args');
  const args = [...ledBack(base.args, extraArgs), ...(isOpaque(further) ? [{ text: '{{ … }}', at: further }] : [])];
  const isOwnConfig =
    args.findLast((argument) => nameOfArgument(argument) === 'config')?.text === `--config=${config}` &&
    !variables.get('scheduler_extra_volumes').named(OWN_VOLUME);
  const sections = sectionsOf(variables);
  const unread = (each: Field) =>
    problem(
      'other-config',
      'warning',
      each,
      'has no effect, since the scheduler is given another config',
      'Move it into that config.',
    );
  const ofConfig = Object.values(sections).flatMap((section) =>
    isOwnConfig
      ? judgeRepeats(section)
      : [section.rest, ...Object.values(section.variables)].filter(isFilled).map(unread),
  );
  const { mounts = [], generation } = base;
  const domain = [variables.get('dns_domain'), variables.get('cluster_name')].find(({ exists }) => exists);
  const howToMount = 'Add it to scheduler_extra_volumes, with name, hostPath and mountPath.';
  return {
    ...base,
    title: 'Kubespray',
    readFrom: variables.layers,
    at,
    args,
    files: mountedView(mounts, imageView(!patched, mounts, howToMount)),
    clusterDomain: domain && { text: variables.printed(domain), at: domain },
    givenConfig: isOwnConfig ? { inline: configOf(sections) } : undefined,
    wiring: wiringOf(variables),
    generation: generation && {
      ...generation,
      when: 'the next upgrade by Kubespray',
      rewrite: `Run ${UPGRADE}.`,
      otherwise: 'Add it to kubeadm_patches, with target: kube-scheduler.',
    },
    problems: [...(base.problems ?? []), ...judgeVariables(variables, isCommon), ...ofConfig],
    gaps: [...(base.gaps ?? []), ...gapsOf(variables, name)],
  };
}
