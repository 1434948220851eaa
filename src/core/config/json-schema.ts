import { Field, isMapping } from '../documents/field.js';
import type { JsonSchema } from '../documents/shape.js';
import { releaseNamed } from '../releases/release.js';
import { NEWEST_RELEASE } from '../releases/version.js';
import { argsShapeOf, configShapeOf } from './release-shape.js';
import { CONFIG_KIND } from './schema.js';

/** A JSON Schema of the config for editors, from the shapes that decode it. */
export function configJsonSchema(): JsonSchema {
  const { data } = releaseNamed(NEWEST_RELEASE);
  const schema = structuredClone(configShapeOf(data).schema);
  const entry = Field.of(schema, 'schema', 'built-in').get(
    'properties',
    'profiles',
    'items',
    'properties',
    'pluginConfig',
    'items',
  ).value;
  if (isMapping(entry)) {
    entry.allOf = Object.keys(data.argFields).map((name) => ({
      if: { properties: { name: { const: name } }, required: ['name'] },
      then: { properties: { args: argsShapeOf(data, name)?.schema } },
    }));
  }
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: `${CONFIG_KIND} v1, Kubernetes ${NEWEST_RELEASE}`,
    required: ['apiVersion', 'kind'],
    ...schema,
  };
}
