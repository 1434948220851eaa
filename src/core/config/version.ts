import type { Field } from '../documents/field.js';
import { CONFIG_VERSIONS, type ReleaseRange } from '../releases/history.js';
import { own } from '../releases/release.js';
import type { ConfigFault } from './fault.js';
import { undescribed, type Binary } from './registry.js';
import { CONFIG_GROUP, CONFIG_HEADER, CONFIG_KIND } from './schema.js';

/** `v1beta3` from `kubescheduler.config.k8s.io/v1beta3`. */
export function configVersionOf(root: Field): string | undefined {
  const [group, version] = root.get('apiVersion').text?.split('/') ?? [];
  return group === CONFIG_GROUP ? version : undefined;
}

const stated = (field: Field) => (field.exists ? `is ${JSON.stringify(field.scalar ?? '…')}` : 'is missing');

function judgeKind(at: Field): ConfigFault[] {
  if (at.text === CONFIG_KIND) return [];
  const remedy =
    at.text === 'Policy' ? `Scheduling policies are gone: write a ${CONFIG_KIND}.` : `Write kind: ${CONFIG_KIND}.`;
  const message = `The scheduler cannot read this file: its kind ${stated(at)}.`;
  return [
    { topic: 'content', code: 'wrong-kind', args: {}, severity: 'error', at, message, remedy, values: [at.text] },
  ];
}

/** The releases that read a config's apiVersion. Nothing, if that is no version of the config. */
export function readersOf(root: Field): ReleaseRange | undefined {
  const version = configVersionOf(root) ?? '';
  return root.get('apiVersion').text === `${CONFIG_GROUP}/${version}` ? own(CONFIG_VERSIONS, version) : undefined;
}

function judgeVersion(root: Field, binary: Binary): ConfigFault[] {
  const { name, minor } = binary.features.release;
  const [at, version = '', readers] = [root.get('apiVersion'), configVersionOf(root), readersOf(root)];
  const current = Object.keys(CONFIG_VERSIONS).findLast((each) => minor >= (CONFIG_VERSIONS[each]?.since ?? 0)) ?? 'v1';
  const fault = (code: string, message: string): ConfigFault => ({
    topic: 'version',
    code,
    args: { version },
    severity: 'error',
    at,
    message,
    remedy: `Write apiVersion: ${CONFIG_GROUP}/${current}.`,
    values: [at.text],
  });
  if (!readers) {
    if (root.get('kind').text !== CONFIG_KIND && at.exists) return [];
    const message = `The config's apiVersion ${stated(at)}; kube-scheduler ${name} reads ${CONFIG_GROUP}/${current}.`;
    return [{ ...fault('unknown-version', message), assumes: /^v\d/.test(version) ? undescribed(binary) : [] }];
  }
  const { since, goneBy } = readers;
  if (minor < since)
    return [fault('too-new', `kube-scheduler ${name} cannot read ${version}, which came with 1.${since}.`)];
  if (goneBy === undefined) return [];
  if (minor >= goneBy)
    return [fault('removed', `${version} was removed in 1.${goneBy}, so kube-scheduler ${name} exits at start.`)];
  return [
    {
      ...fault(
        'to-be-removed',
        `${version} works on ${name}, but is removed in 1.${goneBy}: from then on the scheduler exits at start.`,
      ),
      severity: 'warning',
      remedy: `Move to ${CONFIG_HEADER.apiVersion}, which 1.25 and later read.`,
    },
  ];
}

export const judgeHeader = (root: Field, binary: Binary): ConfigFault[] => [
  ...judgeKind(root.get('kind')),
  ...judgeVersion(root, binary),
];
