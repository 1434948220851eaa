// What client-go refuses when it loads a kubeconfig, in any entry, whether or not the current context uses it.
import { dropWhile } from 'es-toolkit/array';
import { formatPath, isMapping, type Field } from '../../documents/field.js';
import { toJson } from '../../documents/json-values.js';
import { groupBy } from '../../documents/objects.js';
import { boolean, bytes, list, map, openStruct, string, type ShapeFault } from '../../documents/shape.js';
import { exitOf, type KubeconfigProblem } from './problem.js';
import { holdsKeyMaterial, isRedacted, isStandIn, notRedacted } from './stand-ins.js';

const extensions = list(openStruct({ name: string }));

const CLUSTER = openStruct({
  server: string,
  'tls-server-name': string,
  'insecure-skip-tls-verify': boolean,
  'certificate-authority': string,
  'certificate-authority-data': bytes,
  'proxy-url': string,
  'disable-compression': boolean,
  extensions,
});

const USER = openStruct({
  'client-certificate': string,
  'client-certificate-data': bytes,
  'client-key': string,
  'client-key-data': bytes,
  token: string,
  tokenFile: string,
  as: string,
  'as-uid': string,
  'as-groups': list(string),
  'as-user-extra': map(list(string)),
  username: string,
  password: string,
  'auth-provider': openStruct({ name: string, config: map(string) }),
  exec: openStruct({
    command: string,
    args: list(string),
    env: list(openStruct({ name: string, value: string })),
    apiVersion: string,
    installHint: string,
    provideClusterInfo: boolean,
    interactiveMode: string,
  }),
  extensions,
});

const CONTEXT = openStruct({ cluster: string, user: string, namespace: string, extensions });

const KUBECONFIG = openStruct({
  apiVersion: string,
  kind: string,
  preferences: openStruct({ colors: boolean, extensions }),
  clusters: list(openStruct({ name: string, cluster: CLUSTER })),
  users: list(openStruct({ name: string, user: USER })),
  contexts: list(openStruct({ name: string, context: CONTEXT })),
  'current-context': string,
  extensions,
});

export const nameOfEntry = (entry: Field): string => entry.get('name').text ?? '';

function notBase64(at: Field, text: string): KubeconfigProblem[] {
  const key = String(at.key);
  const fileKey = key.replace(/-data$/, '');
  if (/^[\w.~/-]*\.(crt|cert|key|pem)$/.test(text))
    return [exitOf('path-as-data', at, `has a path in ${key}, which takes base64`, `Rename the key to ${fileKey}.`)];
  const isWhole = holdsKeyMaterial(text);
  if (!isWhole && isStandIn(text)) return [];
  const remedy = `Give the output of \`base64 -w0 FILE\`, without spaces, or name the file in ${fileKey}.`;
  const assumes = isWhole ? [] : [notRedacted(key)];
  return [exitOf('not-base64', at, `has a ${key} that is not base64`, remedy, { assumes, values: [] })];
}

function wrongType({ at, args, remedy, values }: ShapeFault): KubeconfigProblem[] {
  if (args.expected === 'base64' && at.text !== undefined) return notBase64(at, at.text);
  // YAML reads [REDACTED] as a list.
  if (toJson(at.value).length < 60 && isRedacted(at.text ?? toJson(at.value))) return [];
  const fault = `has a value at ${args.path} that is not ${args.expected ?? ''}`;
  return [exitOf('wrong-type', at, fault, remedy, { values, signal: 'config-refused' })];
}

function repeatedNames(entries: readonly Field[]): KubeconfigProblem[] {
  return [...groupBy(entries, nameOfEntry)].flatMap(([name, [, again]]) => {
    if (!again || isRedacted(name)) return [];
    const fault = `has two entries named ${JSON.stringify(name)} in ${formatPath(again.path.slice(0, -1))}`;
    return exitOf('repeated-name', again.get('name'), fault, 'Remove or rename one of them.');
  });
}

function namedLists(root: Field): Field[][] {
  const kinds = ['cluster', 'user', 'context'];
  const bodies = kinds.flatMap((kind) => root.get(`${kind}s`).items.map((entry) => entry.get(kind)));
  return [
    ...kinds.map((kind) => root.get(`${kind}s`).items),
    // An extension without a value does not take its name.
    ...[root, root.get('preferences'), ...bodies].flatMap((holder) =>
      [...groupBy(holder.get('extensions').items, nameOfEntry).values()].map((same) =>
        dropWhile(same, (entry) => !entry.get('extension').exists),
      ),
    ),
  ];
}

/** `isPartial`: something that was left out of the copy has spoilt its structure. */
export function decodeKubeconfig(root: Field): { problems: KubeconfigProblem[]; isPartial: boolean } {
  const [kind, apiVersion] = [root.get('kind'), root.get('apiVersion')];
  if ((root.exists && !isMapping(root.value)) || (kind.nonEmpty ?? 'Config') !== 'Config') {
    const remedy = 'Name a file of kind Config, with clusters, users and contexts.';
    return { problems: [exitOf('not-a-kubeconfig', kind, 'is no kubeconfig', remedy)], isPartial: false };
  }
  const faults: ShapeFault[] = [];
  KUBECONFIG.decode(root, faults);
  const problems = faults.flatMap(wrongType);
  // Two names of a wrong type are not known to be equal.
  if (!problems.length) problems.push(...namedLists(root).flatMap(repeatedNames));
  if ((apiVersion.nonEmpty ?? 'v1') !== 'v1') {
    const edits = [{ op: 'set', at: apiVersion, value: 'v1' }] as const;
    problems.push(
      exitOf('api-version', apiVersion, 'has an apiVersion other than v1', 'Set apiVersion: v1', { edits }),
    );
  }
  return { problems, isPartial: faults.some(({ args }) => args.expected !== 'base64') };
}
