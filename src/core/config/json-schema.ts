import { Field, isMapping } from '../documents/field.js';
import type { JsonSchema } from '../documents/shape.js';
import { NEWEST_RELEASE } from '../releases/version.js';
import { IN_TREE_ARGS } from './plugin-args.js';
import { CONFIG_KIND, configShape } from './schema.js';

/** A JSON Schema of the config for editors, from the shapes that decode it. */
export function configJsonSchema(): JsonSchema {
  const schema = structuredClone(configShape.schema);
  const entry = Field.of(schema, 'schema', 'built-in').get(
    'properties',
    'profiles',
    'items',
    'properties',
    'pluginConfig',
    'items',
  ).value;
  if (isMapping(entry)) {
    entry.allOf = [...IN_TREE_ARGS].map(([name, { shape }]) => ({
      if: { properties: { name: { const: name } }, required: ['name'] },
      then: { properties: { args: shape.schema } },
    }));
  }
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: `${CONFIG_KIND} v1, Kubernetes ${NEWEST_RELEASE}`,
    required: ['apiVersion', 'kind'],
    ...schema,
  };
}
