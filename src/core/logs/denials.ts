import type { DeniedRequest } from './events.js';

/** A paste may have been wrapped at any space, and has then lost it. */
const loose = (source: string) => new RegExp(source.replaceAll(' ', '\\s*'), 'g');

const VERB = '(?<verb>deletecollection|get|list|watch|create|update|patch|delete|[a-z*-]{1,40}?)';
const SCOPE = '(?:in the namespace "(?<namespace>[^"]{0,253})"|at the cluster scope)';
const DENIAL = loose(
  `(?:"(?<name>[^"]{1,253})" is forbidden: )?User "(?<user>[^"]{1,1024})" cannot ${VERB} (?:` +
    [
      'path "(?<path>[^"]{1,2048})"',
      `(?:resource "(?<resource>[^"]{1,253})" in API group "(?<group>[^"]{0,253})"|(?<old>[a-z][\\w./-]{0,300}?)) ${SCOPE}`,
    ].join('|') +
    ')',
);

const AUTHORIZERS = [
  ['Node', /no relationship found between node|node '[^']*' cannot|unknown node for user|(^|: )can only /],
  ['GKE IAM', /requires one of \[|Required "container\./],
  ['Azure RBAC', /resource in Azure|Azure does not have opinion/],
] as const;

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

/** What the server added after the denial itself. */
export function reasonsIn(text: string): Pick<DeniedRequest, 'missingRoles' | 'authorizer'> {
  const missing = [...text.matchAll(/(cluster)?role\.rbac\.authorization\.k8s\.io "([^"]+)" not found/g)];
  return {
    missingRoles: missing.map(([, cluster, name = '']) => `${cluster ? 'ClusterRole' : 'Role'} ${name}`),
    authorizer: AUTHORIZERS.find(([, pattern]) => pattern.test(text))?.[0],
  };
}

/** The denials in a text whose quotes are no longer escaped, in the wording of 1.8 and later. */
export function denialsIn(text: string): DeniedRequest[] {
  if (!text.includes('cannot')) return [];
  const matches = [...text.matchAll(DENIAL)];
  return matches.map((match, index) => {
    const { user = '', verb = '', name, path, namespace, old, ...rest } = match.groups ?? {};
    const [written = '', subresource] = (old ?? rest.resource ?? '').split('/');
    const [resource = '', ...oldGroup] = old === undefined ? [written] : written.split('.');
    const group = rest.group ?? oldGroup.join('.');
    const end = match.index + match[0].length;
    const reasons = text.slice(end, Math.min(end + 2000, matches[index + 1]?.index ?? Infinity));
    return {
      words: match[0] + (/^: RBAC: .*?not found\]?/.exec(reasons)?.[0] ?? ''),
      user: user.replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity),
      request: { verb, group, resource, subresource, name, namespace: namespace === '' ? undefined : namespace, path },
      ...reasonsIn(reasons),
    };
  });
}
