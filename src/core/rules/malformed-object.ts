import { brokenFileFault } from '../diagnosis/broken-file.js';
import { refusalAt } from '../diagnosis/failure.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { Field, formatPath } from '../documents/field.js';
import { cached, groupBy } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { boolean, list, map, openStruct, string, type ShapeFault } from '../documents/shape.js';
import { forgottenServiceAccount } from './forgotten-service-account.js';
import { missingPermission } from './missing-permission.js';
import { roleNotFound } from './role-not-found.js';

const container = openStruct({
  name: string,
  image: string,
  command: list(string),
  args: list(string),
  env: list(openStruct({ name: string, value: string })),
  volumeMounts: list(openStruct({ name: string, mountPath: string, subPath: string })),
});
const podSpec = openStruct({
  serviceAccountName: string,
  schedulerName: string,
  hostNetwork: boolean,
  automountServiceAccountToken: boolean,
  containers: list(container),
  volumes: list(
    openStruct({ name: string, hostPath: openStruct({ path: string }), configMap: openStruct({ name: string }) }),
  ),
});
const configMap = openStruct({ data: map(string) });

const BUILT_IN_KIND =
  /^(Pod|Deployment|DaemonSet|StatefulSet|Job|CronJob|ConfigMap|Secret|ServiceAccount|(Cluster)?Role(Binding)?)$/;

/** Another tool's file may have an `apiVersion` and `metadata` too, as OpenShift's install config does. */
const OBJECT_KEY =
  /^(apiVersion|kind|metadata|spec|status|type|immutable|(string|binary)?data|rules|aggregationRule|roleRef|subjects|(imagePull)?secrets|automountServiceAccountToken)$/i;

function judgeHeader(root: Field): Fault | undefined {
  const name = root.get('metadata', 'name').text;
  const error = (code: string, at: Field, message: string, remedy: string): Fault => ({
    code,
    args: { name },
    severity: 'error',
    at,
    message,
    remedy,
    values: [at.text],
  });
  const [apiVersion, kind, metadata] = [root.get('apiVersion'), root.get('kind'), root.get('metadata')];
  if (root.text !== undefined && /\bapiVersion:.*\bkind:/s.test(root.text)) {
    return error(
      'one-string',
      root,
      'This document is one string: its keys have no space after the colon, or its line breaks are lost.',
      'Copy it again from its raw source.',
    );
  }
  if (!metadata.exists || (apiVersion.nonEmpty && kind.nonEmpty)) return undefined;
  const missing = kind.nonEmpty ? 'apiVersion' : 'kind';
  const isObject = kind.nonEmpty
    ? BUILT_IN_KIND.test(kind.nonEmpty)
    : /^(\S+\/)?v\d/.test(apiVersion.text ?? '') &&
      (kind.exists || root.entries.every(([key]) => OBJECT_KEY.test(key)));
  if (!isObject) return undefined;
  const [, misspelt] = root.entries.find(([key]) => key.toLowerCase() === missing.toLowerCase()) ?? [];
  return error(
    missing === 'kind' ? 'no-kind' : 'no-api-version',
    misspelt ?? root,
    `${name ? `The object ${name}` : 'This object'} has no ${missing}, so it is refused.`,
    `Write ${missing}, in exactly that case, with a string as its value.`,
  );
}

/** The object that holds a field, by its kind and name. */
function objectAround(at: Field): string {
  const [kind, name] = [at.get('kind').text, at.get('metadata', 'name').text];
  if (kind !== undefined && name !== undefined) return `${kind} ${name}`;
  return at.parent ? objectAround(at.parent) : 'this object';
}

const folded = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/^\s+|[\s.]+$/g, '');

const foldedTypes = new WeakMap<object, Map<string, { group: string; kind: string }>>();

/** Names that are read exactly, and that would otherwise make an object pass unseen. */
function misspeltNames({ inventory, policy }: Scope): Fault[] {
  const meant = cached(foldedTypes, policy.resources, () => {
    const types = [...policy.resources.all, { group: '', kind: 'List' }];
    return new Map(types.map(({ group, kind }) => [folded(`${group}/${kind}`), { group, kind }]));
  });
  const kinds = [...groupBy(inventory.objects, ({ group, kind }) => `${group}/${kind}`)].flatMap(
    ([written, objects]) => {
      const type = meant.get(folded(written));
      if (!type || `${type.group}/${type.kind}` === written) return [];
      return objects.map(({ field, kind }) =>
        kind === type.kind
          ? { at: field.get('apiVersion'), right: `the group ${type.group}` }
          : { at: field.get('kind'), right: type.kind },
      );
    },
  );
  const scopes = policy.resources.all.flatMap(({ definedAt: at }) =>
    at && !/^(Cluster|Namespaced)$/.test(at.text ?? '') ? { at, right: 'Cluster or Namespaced' } : [],
  );
  return [...kinds, ...scopes].map(({ at, right }) => ({
    code: 'misspelt-name',
    args: { path: formatPath(at.path), meant: right },
    values: [at.text],
    severity: 'error',
    at,
    message: `${String(at.key)} is ${at.exists ? JSON.stringify(at.scalar ?? '') : 'missing'}, so ${objectAround(at)} is refused.`,
    remedy: `Write ${right}.`,
  }));
}

function typeFaults({ workloads, inventory }: Scope): Fault[] {
  const faults: ShapeFault[] = [];
  for (const { spec } of workloads) {
    let reached = spec;
    while (!reached.exists && reached.parent) reached = reached.parent;
    (reached === spec ? podSpec : openStruct({})).decode(reached, faults);
  }
  for (const { field } of inventory.ofKind('ConfigMap', '')) configMap.decode(field, faults);
  return faults.map((fault) => {
    const object = objectAround(fault.at);
    return { ...fault, args: { ...fault.args, object }, message: `${object} is refused: ${fault.message}` };
  });
}

export const malformedObject = {
  name: 'malformed-object',
  summary: 'An object that the API server would refuse for its form',
  about:
    'The object lacks its `apiVersion` or `kind` or has one in the wrong case, has lost its indentation, or has a value of the wrong type in a field that schedkit reads, such as an unquoted number in `args` or a config without `|` in a ConfigMap. This is no full schema validation.',
  traits: { malformedInput: true },
  supersedes: [missingPermission, roleNotFound, forgottenServiceAccount],
  check(scope) {
    const flattened = scope.broken.filter(({ code }) => code === 'flattened');
    const headers = scope.sources.flatMap((source) =>
      parse(source).documents.flatMap((document) => judgeHeader(Field.root(document)) ?? []),
    );
    return [
      ...flattened.map((file) =>
        brokenFileFault(file, 'This object has lost its indentation: name stands beside metadata, and not under it.'),
      ),
      ...[...headers, ...misspeltNames(scope), ...typeFaults(scope)].map((fault) => ({
        ...fault,
        predicts: fault.at && refusalAt(fault.at),
      })),
    ];
  },
} satisfies Rule;
