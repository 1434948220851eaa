import { withSetting } from '../../config/presets.js';
import { SchedkitError } from '../../errors.js';
import { quoted } from '../../setup/argv.js';
import type { Survey } from '../distribution.js';
import { yamlFile, type Plan, type Site, type Target } from '../plan.js';
import { configMapEdits } from '../pod/sites.js';
import { KUBECONFIG } from './arguments.js';
import { KINDS, launchOf } from './launch.js';

function complete(plan: Plan): void {
  plan.useKubeconfig(KUBECONFIG);
  if (plan.electionOff)
    plan.require(['leaderElection', 'leaderElect'], true, 'Kamaji always passes --leader-elect=true');
}

const restart = (name: string, namespace: string) =>
  `After a change to the config alone, restart the pods yourself: kubectl -n ${quoted(namespace)} rollout restart ${quoted(`deployment/${name}`)}`;

const sites = (survey: Survey): Site[] =>
  Object.entries(KINDS).flatMap(([kind, layout]) =>
    survey.inventory.ofKind(kind).map((object): Site => {
      const launch = launchOf(object, layout, survey);
      const steps = [
        'Apply the changed files to the management cluster. Kamaji restarts the pods when the control plane changes.',
        restart(object.name, object.namespace ?? survey.namespace),
      ];
      return {
        launch,
        wire(plan, hasConfig) {
          complete(plan);
          return { edits: hasConfig ? [] : configMapEdits(plan, launch, object, survey), steps };
        },
      };
    }),
  );

export const kamajiTarget: Target = {
  summary: "A ConfigMap with the tenant's kubeconfig set, and the control plane's argument, volume and mount",
  takes: ['name', 'namespace', 'kind', 'grants'],
  sites,
  render(plan) {
    const { name = 'tenant', namespace = 'default', kind: written = 'TenantControlPlane' } = plan.options;
    const [kind, layout] =
      Object.entries(KINDS).find(([known]) => known.toLowerCase() === written.toLowerCase().replaceAll('-', '')) ?? [];
    if (!kind || !layout) throw new SchedkitError('usage', `--kind must be ${Object.keys(KINDS).join(' or ')}`);
    complete(plan);
    const configMap = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `${name}-scheduler`, namespace },
      data: { 'config.yaml': plan.configText() },
    };
    const spec = Object.entries({
      [layout.args]: ['--config=/etc/kube-scheduler/config.yaml'],
      [layout.mounts]: [{ name: 'scheduler-config', mountPath: '/etc/kube-scheduler', readOnly: true }],
      [layout.volumes]: [{ name: 'scheduler-config', configMap: { name: configMap.metadata.name } }],
    }).reduce<unknown>((value, [path, setting]) => withSetting(value, path.split('.'), setting), {});
    if (kind === 'KamajiControlPlane')
      plan.notes.push('Before v0.20 of the Cluster API provider, the apiVersion ends in v1alpha1.');
    const files = [
      yamlFile('configmap.yaml', configMap),
      yamlFile('control-plane.yaml', { apiVersion: layout.apiVersion, kind, metadata: { name, namespace }, spec }),
    ];
    const steps = [
      'In the management cluster: kubectl apply -f configmap.yaml',
      `Merge the spec of control-plane.yaml into your ${kind}, adding to any lists that it already has, or have --into do that. Kamaji then restarts the pods.`,
      restart(name, namespace),
    ];
    return plan.withUserRbac({ files, steps }, ', in the tenant cluster');
  },
};
