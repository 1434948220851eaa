import { Field, isList, isMapping } from '../documents/field.js';
import { anything, list, openStruct, string, struct, type Decoded, type ShapeFault } from '../documents/shape.js';
import type { AccessRequest, Identity } from './request.js';

const specShape = struct({
  user: string,
  groups: list(string),
  uid: string,
  extra: anything,
  resourceAttributes: struct({
    verb: string,
    group: string,
    version: string,
    resource: string,
    subresource: string,
    name: string,
    namespace: string,
    fieldSelector: anything,
    labelSelector: anything,
  }),
  nonResourceAttributes: openStruct({ verb: string, path: string }),
});

const isText = (value: unknown) => typeof value === 'string';
const ATTRIBUTES = new Set(['verb', 'group', 'version', 'resource', 'subresource', 'name', 'namespace']);

/** Whether a spec is of the usual form, which needs no decoding. That takes a fifth of the time of a review. */
function isPlain(spec: Record<string, unknown>): spec is Decoded<typeof specShape> {
  const { user, groups, resourceAttributes } = spec;
  if (
    Object.keys(spec).length !== 3 ||
    !isText(user) ||
    !isList(groups) ||
    !groups.every(isText) ||
    !isMapping(resourceAttributes)
  )
    return false;
  for (const key in resourceAttributes) if (!ATTRIBUTES.has(key) || !isText(resourceAttributes[key])) return false;
  return true;
}

/** Reads a SubjectAccessReview, or its bare spec, literally. Returns what is wrong with it as a string. */
export function readReview(review: unknown): { identity: Identity; request: AccessRequest } | string {
  const value = isMapping(review) && 'spec' in review ? review.spec : review;
  if (!isMapping(value)) return 'not a SubjectAccessReview';
  const faults: ShapeFault[] = [];
  const {
    user = '',
    groups = [],
    resourceAttributes,
    nonResourceAttributes,
  } = isPlain(value) ? value : (specShape.decode(Field.of(value, 'review', 'stdin'), faults) ?? {});
  if (faults[0]) return `${faults[0].message} ${faults[0].remedy}`;
  if (!user && !groups.length) return 'a review needs a user or groups';
  if (!resourceAttributes === !nonResourceAttributes)
    return 'a review needs exactly one of resourceAttributes and nonResourceAttributes';
  const { verb = '', group = '', resource = '', subresource, name, namespace } = resourceAttributes ?? {};
  const request = nonResourceAttributes
    ? { verb: nonResourceAttributes.verb ?? '', group, resource, path: nonResourceAttributes.path ?? '' }
    : { verb, group, resource, subresource, name, namespace };
  return { identity: { user, groups }, request };
}
