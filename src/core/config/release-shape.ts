// Fits the shapes of the config to the fields that one release's decoder has.
import { union } from 'es-toolkit/array';
import { Field, isMapping, type Key } from '../documents/field.js';
import {
  annotated,
  anything,
  boolean,
  float32,
  int32,
  int64,
  list,
  string,
  struct,
  type Shape,
} from '../documents/shape.js';
import type { FieldTree, ReleaseData } from '../releases/data-format.js';
import { own } from '../releases/release.js';
import { IN_TREE_ARGS } from './plugin-args.js';
import { configShape } from './schema.js';

/** For a field that only a facts file knows of. */
const BY_GO_TYPE: Record<string, Shape<unknown>> = {
  bool: boolean,
  float32,
  int32,
  int64,
  string,
  '[]string': list(string),
};

const isListOfStructs = (type: FieldTree[string]): type is readonly FieldTree[] => Array.isArray(type);

function fit(known: Shape<unknown> | undefined, type: FieldTree[string]): Shape<unknown> {
  if (typeof type === 'string') return known ?? own(BY_GO_TYPE, type) ?? anything;
  const inOrder = (fields: FieldTree) =>
    union(Object.keys(isMapping(known?.schema.properties) ? known.schema.properties : {}), Object.keys(fields));
  const shape: Shape<unknown> = isListOfStructs(type)
    ? list(fit(known?.child?.(0), type[0] ?? {}))
    : struct(
        Object.fromEntries(
          inOrder(type).flatMap((name) => {
            const child = own(type, name);
            return child === undefined ? [] : [[name, fit(known?.child?.(name), child)]];
          }),
        ),
      );
  return annotated(shape, { ...known?.schema, ...shape.schema });
}

const fitted = new WeakMap<FieldTree, Shape<unknown>>();

function fitOnce(known: Shape<unknown> | undefined, fields: FieldTree): Shape<unknown> {
  const shape = fitted.get(fields) ?? fit(known, fields);
  fitted.set(fields, shape);
  return shape;
}

/** Every field of a struct is optional, so one with fewer fields or more still has this type. */
export const configShapeOf = ({ fields }: ReleaseData) => fitOnce(configShape, fields) as typeof configShape;

/** Nothing, if the release passes the plugin's args on without a look. */
export function argsShapeOf({ argFields }: ReleaseData, plugin: string): Shape<object> | undefined {
  const fields = own(argFields, plugin);
  return fields && (fitOnce(IN_TREE_ARGS.get(plugin)?.shape, fields) as Shape<object>);
}

/** Whether a release has a field at some place of a config. */
export function hasField({ fields, argFields }: ReleaseData, root: Field, at: Field): boolean {
  const path = root.pathTo(at);
  const [ofEntry, [, ...inArgs]] = [path.slice(0, 4), path.slice(4)];
  const plugin = path[4] === 'args' ? root.get(...ofEntry, 'name').text : undefined;
  const [tree, keys] = plugin === undefined ? [fields, path] : [own(argFields, plugin), inArgs];
  const first = (key: Key) => (typeof key === 'number' ? 0 : key);
  return Field.of(tree, 'fields', 'built-in').get(...keys.map(first)).exists;
}
