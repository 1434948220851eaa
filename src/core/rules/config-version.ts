import { loadConfig } from '../config/load.js';
import { withSetting } from '../config/presets.js';
import { CONFIG_HEADER } from '../config/schema.js';
import { configVersionOf } from '../config/version.js';
import { symptom } from '../diagnosis/failure.js';
import { configFaults, eachSetup, fixOf, type Fix, type Rule } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { configRootOf, type SchedulerSetup } from '../setup/setup.js';

/** v1beta3 has the defaults of v1, so it converts by its name alone if the result is valid. v1beta2's plugin lists mean something else. */
function conversion(setup: SchedulerSetup): Fix | undefined {
  const root = configRootOf(setup);
  const version = root && configVersionOf(root);
  const profiles = root?.get('profiles').items ?? [];
  if (
    !root ||
    !(version === 'v1beta3' || (version === 'v1beta2' && !profiles.some((profile) => profile.get('plugins').exists)))
  )
    return undefined;
  const args = profiles.flatMap((profile) =>
    profile.get('pluginConfig').items.map((entry) => entry.get('args', 'apiVersion')),
  );
  const fields = [root.get('apiVersion'), ...args].filter(({ text }) => text === root.get('apiVersion').text);
  const converted = fields.reduce((value, { path }) => withSetting(value, path, CONFIG_HEADER.apiVersion), root.value);
  if (
    loadConfig(Field.of(converted, 'config', 'generated'), setup.binary).faults.some(
      ({ severity }) => severity === 'error',
    )
  )
    return undefined;
  return fixOf(
    `Write apiVersion: ${CONFIG_HEADER.apiVersion}`,
    fields.map((at) => ({ op: 'set', at, value: CONFIG_HEADER.apiVersion })),
  );
}

export const configVersion = {
  name: 'config-version',
  summary: "The config's apiVersion is removed, or is about to be",
  about:
    'v1beta2 was removed in 1.28 and v1beta3 in 1.29; v1 is read from 1.25 on. This is a warning on a release that still reads the old version, and where no release is stated, since such a release may be meant.',
  check: eachSetup((setup) =>
    configFaults(setup, 'version').map((fault) => ({
      ...fault,
      assumes: [
        ...(fault.assumes ?? []),
        ...(fault.code === 'to-be-removed' ? [setup.releaseChoice.assumption ?? []].flat() : []),
      ],
      fix: conversion(setup),
      // A config that works on the release that it is read as is refused by a later one.
      predicts: symptom('config-version', String(fault.args.version)),
      disprovedByLoading: fault.severity === 'error',
    })),
  ),
  signals: {
    'config-version': ({ subject }) => ({
      message: `This kube-scheduler does not read ${subject}, so it exits at start.`,
      remedy: `Write apiVersion: ${CONFIG_HEADER.apiVersion}, which 1.25 and later read.`,
    }),
  },
} satisfies Rule;
