// How a kind cluster's own file gets a flag, a mount or a config.
import type { Edit } from '../../documents/edit.js';
import { toYaml } from '../../documents/emit.js';
import { Field, isList } from '../../documents/field.js';
import { fileOf, keyOfPlace } from '../../documents/locate.js';
import { distinct } from '../../documents/objects.js';
import { quoted } from '../../setup/argv.js';
import type { Launch, Wiring } from '../../setup/launch.js';
import type { Site } from '../plan.js';
import { GENERATED, matches, type KindPatch } from './kind-patches.js';
import { isKubeadmsOwn } from './manifest.js';
import { RECREATE_KIND, schedulerSection } from './render.js';
import { configWiring, freeConfigPath, useOwnKubeconfig, withoutOwnEdits } from './sites.js';
import { flagEdits, wiringOf } from './wiring.js';

/** Without an apiVersion, kind applies a map of extraArgs to every release. */
const newPatch = (cluster: Field, scheduler: object): Edit => ({
  op: 'append',
  at: cluster.get('kubeadmConfigPatches'),
  value: toYaml({ kind: 'ClusterConfiguration', scheduler }),
});

/** What the one patch has at the place of a merged field. */
const asWritten = (merged: Field): Field => Field.root(merged.document).get(...merged.path);

/** `scheduler` is the merged section. A change goes into the last patch that has that part, or else into a new one. */
export function kindWiring(cluster: Field, scheduler: Field): Wiring {
  const isPatched = (field: Field) => field.exists && !isKubeadmsOwn(field);
  const [extraArgs, extraVolumes] = [scheduler.get('extraArgs'), scheduler.get('extraVolumes')];
  return {
    flag(name, value) {
      const summary = `Set ${name} in scheduler.extraArgs, in kubeadmConfigPatches`;
      const at = isPatched(extraArgs)
        ? asWritten(extraArgs)
        : isPatched(scheduler) && asWritten(scheduler).get('extraArgs');
      if (!at) return { summary, edits: [newPatch(cluster, { extraArgs: { [name]: value } })] };
      const asList = isList(at.value) || Boolean(Field.root(at.document).get('apiVersion').text?.endsWith('v1beta4'));
      return { summary, edits: flagEdits(at, asList, name, value) };
    },
    mount(hostPath, mountPath, pathType) {
      const volume = { name: 'scheduler-config', hostPath, mountPath, readOnly: true, pathType };
      const amendment = wiringOf(scheduler, undefined).mount?.(hostPath, mountPath, pathType);
      return {
        summary: `Add ${hostPath} to scheduler.extraVolumes, in kubeadmConfigPatches`,
        edits:
          isPatched(scheduler) || isPatched(extraVolumes)
            ? amendment?.edits
            : [newPatch(cluster, { extraVolumes: [volume] })],
      };
    },
  };
}

function mountEdit(node: Field, path: string): Edit {
  const mount = { hostPath: `./host${path}`, containerPath: path, readOnly: true };
  return node.exists || !node.parent
    ? { op: 'append', at: node.get('extraMounts'), value: mount }
    : { op: 'append', at: node.parent, value: { role: 'control-plane', extraMounts: [mount] } };
}

/** `nodes` are those of the control plane, and `patches` those that change the scheduler. */
export function kindSite(cluster: Field, nodes: readonly Field[], launch: Launch, patches: readonly KindPatch[]): Site {
  // A file that has a patch for each API version gets the change in each.
  const variants = GENERATED.filter(({ apiVersion }) =>
    patches.some((patch) => matches(patch, 'ClusterConfiguration', apiVersion)),
  ).map(({ since }): Launch => ({ ...launch, ...launch.onRelease?.(`1.${since}`) }));
  const once = (edits: readonly Edit[]) =>
    distinct(edits, (edit) => JSON.stringify([keyOfPlace(edit.at), 'value' in edit && edit.value]));
  const flag: Wiring['flag'] = (name, value) => ({
    summary: `Set ${name} in kubeadmConfigPatches`,
    edits: once(variants.flatMap(({ wiring }) => wiring?.flag(name, value).edits ?? [])),
  });
  const isMounted = (path: string) =>
    nodes.some((node) => node.get('extraMounts').items.some((mount) => mount.get('containerPath').text === path));
  const create = `In the folder of the config, since a mount is relative to it: kind create cluster --config ${quoted(fileOf(cluster).name.replace(/.*\//, ''))}`;
  return {
    launch: variants.length
      ? { ...launch, wiring: { flag }, onRelease: (release) => ({ ...launch.onRelease?.(release), wiring: { flag } }) }
      : withoutOwnEdits(launch),
    wire(plan, hasConfig) {
      useOwnKubeconfig(plan, launch);
      const steps = [create, RECREATE_KIND];
      if (hasConfig) return { edits: [], steps };
      const path = freeConfigPath(isMounted);
      const edits = variants.length
        ? once(variants.flatMap((variant) => configWiring(variant, path).edits))
        : [newPatch(cluster, schedulerSection(plan, false, path))];
      return {
        edits: [...edits, ...nodes.map((node) => mountEdit(node, path))],
        files: [plan.configFile(path)],
        steps,
      };
    },
  };
}
