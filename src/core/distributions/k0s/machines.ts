// A control plane for which k0smotron installs k0s on machines of Cluster API.
import type { Edit } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { embeddedSource } from '../../documents/source.js';
import { normalPath, type FileView, type Lookup } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import { keysOf } from '../../setup/volumes.js';
import { isGap, type Assumption, type Gap } from '../../statement.js';
import { valuesOfFlag } from '../arguments.js';
import type { Survey } from '../distribution.js';
import type { Site } from '../plan.js';
import { ClusterConfig } from './cluster-config.js';
import { wordsForShell } from './command-line.js';
import type { K0smotronPlane } from './control-plane.js';
import { configPathOf, controllerLaunch, OWN_CONFIG, passConfig, SCHEDULER_CONFIG } from './controller.js';
import { unreadableConfig } from './ownership.js';

const NOT_MADE: Assumption = {
  kind: 'node',
  assumed: 'neither the machine image nor a command makes that file',
  settle: 'give --host-root',
};

const fileAt = (settings: Field, path: string): Field | undefined =>
  settings.get('files').items.findLast((file) => normalPath(file.get('path').text ?? '') === normalPath(path));

function contentOf(file: Field, { namespace }: K0smotronPlane, { inventory }: Survey): Lookup {
  for (const [key, kind] of Object.entries({ secretRef: 'Secret', configMapRef: 'ConfigMap' })) {
    const at = file.get('contentFrom', key);
    if (!at.exists) continue;
    const [name = '', wanted = ''] = [at.get('name').text, at.get('key').text];
    const object = inventory.find(kind, namespace, name);
    if (!object) return { state: 'unknown', why: `the ${kind} ${name} is not in the input` };
    const keys = keysOf(object.field);
    const held = keys.get(wanted);
    if (held) return { state: 'found', source: embeddedSource(held.field, held.base64) };
    if ([wanted, ...keys.keys()].some(hasPlaceholder)) return { state: 'unknown', why: 'its key is a placeholder' };
    const remedy = `Use one of its keys: ${[...keys.keys()].join(', ') || 'it has none'}.`;
    return { state: 'absent', at, why: `the ${kind} ${name} has no key ${wanted}`, remedy };
  }
  return { state: 'found', source: embeddedSource(file.get('content')) };
}

function machineView(settings: Field, plane: K0smotronPlane, survey: Survey): FileView {
  return (path, kind) => {
    const file = fileAt(settings, path);
    if (file) return { ...contentOf(file, plane, survey), nodePath: path };
    const lookup = survey.node.read(path, kind, settings.document.source);
    const files = formatPath(settings.get('files').path.slice(-2));
    const [why, remedy] = [`${files} does not write ${path}`, `Add it to ${files}.`];
    return lookup.state === 'found' ? lookup : { state: 'absent', why, remedy, assumes: [NOT_MADE] };
  };
}

export function machineSite(plane: K0smotronPlane, survey: Survey): Site | Gap | undefined {
  const { object, spec, name, release, likelyRelease } = plane;
  const settings = object.kind === 'K0sControllerConfig' ? spec : spec.get('k0sConfigSpec');
  const command = wordsForShell(settings.get('args'));
  const files = machineView(settings, plane, survey);
  // k0smotron passes the embedded config last. Without one, k0s reads whatever file it is told to.
  const named = valuesOfFlag(command, '--config', '-c').at(-1)?.text;
  const file = settings.get('k0s').exists ? undefined : fileAt(settings, named ?? OWN_CONFIG);
  const written = file && contentOf(file, plane, survey);
  if (written?.state !== 'found' && !settings.get('k0s').exists && (file ?? named))
    return { code: 'config', what: `the k0s config of ${name}`, why: written?.why ?? 'no item of files writes it' };
  if (written?.state === 'found' && parse(written.source).problems.length)
    return { code: 'config', what: `the k0s config of ${name}`, why: 'it is a template, or no YAML' };
  const config = new ClusterConfig(written?.state === 'found' ? firstRoot(written.source) : settings.get('k0s'));
  const found = controllerLaunch({ name, config, command, files, release });
  if (!found || isGap(found)) return found;

  const path = configPathOf(config);
  const mode = path === undefined ? undefined : fileAt(settings, path)?.get('permissions');
  const launch: Launch = {
    ...found,
    distribution: 'k0smotron',
    likelyRelease,
    problems: [...(found.problems ?? []), ...(mode ? unreadableConfig(config, { mode }) : [])],
  };
  return {
    launch,
    wire(plan, hasConfig) {
      const edits = passConfig(plan, launch, hasConfig ? undefined : SCHEDULER_CONFIG);
      const steps = [
        'Apply the changed files to the management cluster.',
        'A machine gets its files only when it is made, so have the control plane machines replaced.',
      ];
      if (hasConfig) return { edits, steps };
      const value = { path: SCHEDULER_CONFIG, permissions: '0644', content: plan.configText() };
      const added: Edit = { op: 'append', at: settings.get('files'), value };
      return { edits: [...edits, added], steps };
    },
  };
}
