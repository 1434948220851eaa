import { isMapping, type Field } from '../documents/field.js';
import { isQualifiedName } from '../documents/names.js';
import { decodeText } from '../documents/text.js';
import type { Certificates } from './certificates.js';
import { requireRange, type Refuse } from './fault.js';
import type { Profile } from './profile.js';
import type { Extender } from './schema.js';

const isExtendedResource = (name: string) =>
  name.includes('/') &&
  !name.includes('kubernetes.io/') &&
  !name.startsWith('requests.') &&
  isQualifiedName(name) &&
  isQualifiedName(`requests.${name}`);

function validateTls(
  { insecure, caFile, caData, certData, keyData }: NonNullable<Extender['tlsConfig']>,
  at: Field,
  certificates: Certificates,
  refuse: Refuse,
): void {
  if (insecure && (caFile || caData?.length))
    refuse(
      'insecure-with-authority',
      at.get('insecure'),
      'cannot be combined with a certificate authority',
      'Remove one of them.',
    );
  if (caData?.length && !certificates.read(decodeText(caData))) {
    refuse('not-a-certificate', at.get('caData'), 'holds no PEM certificate', 'Give the base64 of a PEM file.');
  }
  if (certData?.length && keyData?.length && !certificates.isKeyOf(decodeText(certData), decodeText(keyData))) {
    refuse(
      'key-mismatch',
      at.get('certData'),
      'and keyData are not a PEM certificate and its key',
      'Give the base64 of each PEM file.',
    );
  }
}

/** Validates the extenders, and hands the resources that they manage alone to each profile's NodeResourcesFit. */
export function applyExtenders(
  extenders: readonly Extender[],
  profiles: readonly Profile[],
  at: Field,
  certificates: Certificates,
  refuse: Refuse,
): void {
  const managed = new Set<string>();
  const ignored: { name: string; at: Field }[] = [];
  for (const [
    index,
    { prioritizeVerb, weight = 0n, bindVerb, tlsConfig, managedResources = [] },
  ] of extenders.entries()) {
    if (prioritizeVerb) requireRange(weight, 1, Infinity, at.get(index, 'weight'), refuse);
    if (bindVerb && extenders.findIndex((other) => other.bindVerb) < index)
      refuse('second-binder', at.get(index, 'bindVerb'), 'is set on a second extender', 'Let only one extender bind.');
    if (tlsConfig) validateTls(tlsConfig, at.get(index, 'tlsConfig'), certificates, refuse);
    for (const [position, { name = '', ignoredByScheduler }] of managedResources.entries()) {
      const here = at.get(index, 'managedResources', position);
      if (!isExtendedResource(name))
        refuse(
          'not-extended-resource',
          here.get('name'),
          `is ${JSON.stringify(name)}, which is not an extended resource`,
          'Use a name such as example.com/gpu, outside kubernetes.io.',
        );
      else if (managed.has(name))
        refuse('repeated', here.get('name'), `repeats ${name}`, 'Let one extender manage it, once.');
      managed.add(name);
      if (ignoredByScheduler) ignored.push({ name, at: here.get('ignoredByScheduler') });
    }
  }
  const [first] = ignored;
  if (!first) return;
  for (const { args, schedulerName } of profiles) {
    const fit = args.get('NodeResourcesFit');
    if (isMapping(fit)) args.set('NodeResourcesFit', { ...fit, ignoredResources: ignored.map(({ name }) => name) });
    else
      refuse(
        'needs-disabled-plugin',
        first.at,
        `needs the args of NodeResourcesFit, which the profile ${schedulerName} disables`,
        'Remove ignoredByScheduler, or enable the plugin.',
      );
  }
}
