// The settings that Rancher gives a control plane machine, after rancher/rancher's pkg/capr/planner.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import type { Problem } from '../../setup/launch.js';
import { DEFAULT_PORT } from '../../setup/setup.js';
import { nameOfArgument } from '../arguments.js';
import type { Product } from './product.js';
import { defaultDataDir } from './server.js';
import { EXTRA_MOUNT, listReplaced, SCHEDULER_ARG, ServerSettings } from './settings.js';

function dropped(key: string, at: Field): Problem {
  const to = key.slice(0, -1);
  return {
    code: 'key-dropped',
    args: { key },
    severity: 'warning',
    at,
    message: `Rancher passes on only the keys that it knows, so it silently drops ${key}.`,
    remedy: `Put these items into ${to}.`,
    edits: at.parent?.get(to).value === undefined ? [{ op: 'rename', at, to }] : undefined,
  };
}

/** Rancher probes the scheduler, so it adds a port and a folder for the certificate unless it finds the user's. */
function addProbeSettings(settings: ServerSettings, product: Product, rkeConfig: Field): void {
  const given = settings.list(SCHEDULER_ARG);
  // It does not find an item that starts with dashes.
  const valueOf = (name: string) => given.find(({ text }) => text.startsWith(`${name}=`))?.text.slice(name.length + 1);
  const addFlag = (name: string, value: string) => {
    settings.append(SCHEDULER_ARG, { text: `${name}=${value}`, at: rkeConfig, byDistribution: true });
    const beaten = given.find(({ text }) => text.startsWith(`--${name}=`) && text !== `--${name}=${value}`);
    if (beaten?.entry)
      settings.problems.push({
        code: 'overwritten',
        args: { flag: name },
        values: [beaten.text],
        severity: 'warning',
        at: beaten.at,
        message: `Rancher does not see ${name} behind its dashes, and adds ${name}=${value}, which wins.`,
        remedy: 'Write it without the dashes, or remove it.',
      });
  };
  const certificate = valueOf('tls-cert-file');
  const named = certificate ? posix.dirname(certificate) : valueOf('cert-dir');
  const dataDir = settings.last('data-dir')?.text ?? defaultDataDir(product);
  const folder = named ?? posix.join(dataDir, 'server/tls/kube-scheduler');
  if (!named) addFlag('cert-dir', folder);
  if (!valueOf('secure-port')) addFlag('secure-port', String(DEFAULT_PORT));
  if (product === 'rke2')
    settings.append(EXTRA_MOUNT, { text: `${folder}:${folder}`, at: rkeConfig, byDistribution: true });
}

/** `selected` are the entries of machineSelectorConfig that are for the machine. Each key replaces an earlier one whole. */
export function userSettings(rkeConfig: Field, selected: readonly Field[]): ServerSettings {
  const settings = new ServerSettings(rkeConfig.document.source);
  const configs = [rkeConfig.get('machineGlobalConfig'), ...selected.map((entry) => entry.get('config'))];
  for (const [key, field] of configs.flatMap(({ entries }) => entries)) {
    const earlier = settings.list(SCHEDULER_ARG);
    if (!key.endsWith('+')) settings.add(key, field);
    else if (key.startsWith('kube-scheduler-')) settings.problems.push(dropped(key, field));
    const kept = settings.list(SCHEDULER_ARG).map(nameOfArgument);
    const lost = earlier.filter((item) => !kept.includes(nameOfArgument(item)));
    settings.problems.push(...listReplaced(field, lost, 'Repeat those items here, since Rancher merges no lists.'));
  }
  // Rancher drops the key data-dir, for which it has a field of its own.
  settings.add('data-dir', rkeConfig.get('dataDirectories', 'k8sDistro'));
  return settings;
}

export function plannedSettings(rkeConfig: Field, selected: readonly Field[], product: Product): ServerSettings {
  const settings = userSettings(rkeConfig, selected);
  addProbeSettings(settings, product, rkeConfig);
  return settings;
}
