import type { Field } from '../documents/field.js';
import { CONFIG_VERSIONS } from '../releases/history.js';
import { own } from '../releases/release.js';
import type { ConfigFault } from './fault.js';
import type { Binary } from './registry.js';
import { CONFIG_GROUP, CONFIG_HEADER, CONFIG_KIND } from './schema.js';

/** `v1beta3` from `kubescheduler.config.k8s.io/v1beta3`. */
export function configVersionOf(root: Field): string | undefined {
  const [group, version] = root.get('apiVersion').text?.split('/') ?? [];
  return group === CONFIG_GROUP ? version : undefined;
}

export function judgeHeader(root: Field, { features: { release }, releaseGuessed }: Binary): ConfigFault[] {
  const faults: ConfigFault[] = [];
  const [at, kind] = [root.get('apiVersion'), root.get('kind')];
  const stated = (field: Field) => (field.exists ? `is ${JSON.stringify(field.scalar ?? '…')}` : 'is missing');
  if (kind.text !== CONFIG_KIND) {
    const remedy =
      kind.text === 'Policy' ? `Scheduling policies are gone: write a ${CONFIG_KIND}.` : `Write kind: ${CONFIG_KIND}.`;
    faults.push({
      kind: 'invalid',
      at: kind,
      fatal: true,
      message: `The scheduler cannot read this file: its kind ${stated(kind)}.`,
      remedy,
    });
  }
  const version = configVersionOf(root) ?? '';
  const span = at.text === `${CONFIG_GROUP}/${version}` ? own(CONFIG_VERSIONS, version) : undefined;
  const current =
    Object.keys(CONFIG_VERSIONS).findLast((name) => release.minor >= (CONFIG_VERSIONS[name]?.since ?? 0)) ?? 'v1';
  const add = (fatal: boolean, message: string) =>
    faults.push({ kind: 'version', at, fatal, message, remedy: `Write apiVersion: ${CONFIG_GROUP}/${current}.` });
  if (!span) {
    const future = release.minor > 36 && /^v\d/.test(version);
    if (kind.text === CONFIG_KIND || !at.exists)
      add(
        !future,
        `The config's apiVersion ${stated(at)}; kube-scheduler ${release.name} reads ${CONFIG_GROUP}/${current}.`,
      );
  } else if (release.minor < span.since) {
    add(true, `kube-scheduler ${release.name} cannot read ${version}, which came with 1.${span.since}.`);
  } else if (span.goneBy && release.minor >= span.goneBy) {
    add(
      !releaseGuessed,
      `${version} was removed in 1.${span.goneBy}, so kube-scheduler ${release.name} exits at start${releaseGuessed ? ', unless this image is built from an older release' : ''}.`,
    );
  } else if (span.goneBy) {
    const remedy = `Move to ${CONFIG_HEADER.apiVersion} (1.25 and later) before that upgrade.`;
    faults.push({
      kind: 'version',
      at,
      fatal: false,
      message: `${version} works on ${release.name}, but is removed in 1.${span.goneBy}.`,
      remedy,
    });
  }
  return faults;
}
