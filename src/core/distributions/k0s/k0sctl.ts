import posix from 'path-browserify';
import { applyEdits, type Edit } from '../../documents/edit.js';
import type { Field } from '../../documents/field.js';
import { groupBy, type KubeObject } from '../../documents/objects.js';
import { FIRST_DESCRIBED } from '../../releases/history.js';
import { releaseIn } from '../../releases/version.js';
import type { Argument } from '../../setup/argv.js';
import { nodeView, normalPath } from '../../setup/files.js';
import type { Launch, Problem } from '../../setup/launch.js';
import { isGap, type Gap } from '../../statement.js';
import type { Survey } from '../distribution.js';
import type { Insertion, Plan, Site } from '../plan.js';
import { ClusterConfig } from './cluster-config.js';
import { disablesScheduler, isSwitchedOn, wordsForShell } from './command-line.js';
import { configPathOf, controllerLaunch, dataDirOf, passConfig, SCHEDULER_CONFIG } from './controller.js';
import { unreadableConfig } from './ownership.js';
import { uploadTo } from './uploads.js';

/** The flags that k0sctl gives to k0s on a host. A flag in installFlags beats dataDir. */
function commandOn(host: Field): Argument[] {
  const [dataDir, role] = [host.get('dataDir'), host.get('role')];
  return [
    ...(dataDir.nonEmpty ? [{ text: `--data-dir=${dataDir.nonEmpty}`, at: dataDir }] : []),
    ...(role.text === 'single' ? [{ text: '--single', at: role }] : []),
    ...wordsForShell(host.get('installFlags')),
  ];
}

/** Controllers that agree in this start the same scheduler. */
function settingsOn(host: Field): string {
  const command = commandOn(host);
  return JSON.stringify([dataDirOf({ command }), isSwitchedOn(command, '--single'), disablesScheduler(command)]);
}

function judgeUploads(hosts: readonly Field[], config: ClusterConfig, { sources }: Survey): Problem[] {
  const path = configPathOf(config);
  if (!path?.startsWith('/')) return [];
  const uploads = hosts.map((host) => uploadTo(host, normalPath(path), sources)?.at);
  if (!uploads.some(Boolean)) return [];
  return hosts.flatMap((host, index): Problem | Problem[] => {
    const at = uploads[index];
    if (at)
      return unreadableConfig(config, {
        mode: at.get('perm'),
        user: at.get('user').scalar,
        group: at.get('group').scalar,
      });
    return {
      code: 'not-uploaded',
      args: { path },
      values: [path],
      severity: 'warning',
      at: host,
      message: `${path} is uploaded to another controller, but not to this one, whose scheduler exits without it.`,
      remedy: 'Add the same item to the files of this host.',
    };
  });
}

function wire(plan: Plan, hasConfig: boolean, launch: Launch, hosts: readonly Field[], spec: Field): Insertion {
  const isDynamic =
    spec.get('k0s', 'dynamicConfig').value === true ||
    hosts.some((host) => isSwitchedOn(commandOn(host), '--enable-dynamic-config'));
  const steps = [
    'Run k0sctl apply.',
    ...(isDynamic
      ? ['A running cluster keeps its dynamic config, so give it spec.scheduler too: k0sctl config edit']
      : []),
    'After a change to the scheduler config alone, restart each controller too: k0s stop && k0s start',
  ];
  const edits = passConfig(plan, launch, hasConfig ? undefined : SCHEDULER_CONFIG);
  if (hasConfig) return { edits, steps };
  const value = { src: posix.basename(SCHEDULER_CONFIG), dst: SCHEDULER_CONFIG, perm: '0644' };
  const uploads = hosts.map((host): Edit => ({ op: 'append', at: host.get('files'), value }));
  const files = [plan.configFile(value.src)];
  // Hosts that share their settings through a YAML anchor cannot be edited one by one.
  if (uploads.length && applyEdits(uploads)) return { edits: [...edits, ...uploads], files, steps };
  const byHand = `Add to the files of every controller: {src: ${value.src}, dst: ${value.dst}, perm: "${value.perm}"}`;
  return { edits, files, steps: [byHand, ...steps] };
}

/** `merged` are the ClusterConfig documents of the same file. */
export function k0sctlSites({ field }: KubeObject, merged: readonly Field[], survey: Survey): (Site | Gap)[] {
  const spec = field.get('spec');
  const config = new ClusterConfig(spec.get('k0s', 'config'), ...merged);
  const node = nodeView(survey.node, field.document.source);
  const controllers = spec
    .get('hosts')
    .items.filter((host) => host.get('role').text !== 'worker' && host.get('reset').value !== true);
  const groups = [...groupBy(controllers, settingsOn).values()];
  // A fragment may show no controller.
  return (groups.length ? groups : [[]]).flatMap((hosts) => {
    const [first] = hosts;
    const version = spec.get('k0s', 'version');
    const found = controllerLaunch({
      name: first && groups.length > 1 ? `k0s controller of hosts[${first.key}]` : 'k0s controller',
      config,
      command: first ? commandOn(first) : [],
      release: releaseIn(version.scalar),
      files(path, kind) {
        const [upload] = hosts.flatMap((host) => uploadTo(host, normalPath(path), survey.sources) ?? []);
        if (upload?.lookup.state === 'found') return upload.lookup;
        const onNode = node(path, kind);
        return onNode.state === 'found' ? onNode : (upload?.lookup ?? onNode);
      },
    });
    if (!found || isGap(found)) return found ?? [];
    const launch: Launch = {
      ...found,
      // Without a version, k0sctl installs the latest.
      installedReleases: version.exists ? undefined : { since: FIRST_DESCRIBED },
      problems: [...(found.problems ?? []), ...judgeUploads(hosts, config, survey)],
    };
    return { launch, wire: (plan, hasConfig) => wire(plan, hasConfig, launch, controllers, spec) };
  });
}
