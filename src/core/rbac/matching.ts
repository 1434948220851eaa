// When a rule allows a request: Kubernetes' pkg/apis/rbac/v1/evaluation_helpers.go.
import type { RoleRule } from './objects.js';
import { ruleResource, type AccessRequest } from './request.js';

export const verbMatches = ({ verbs }: RoleRule, { verb }: AccessRequest): boolean =>
  verbs.includes(verb) || verbs.includes('*');

export const groupMatches = ({ apiGroups }: RoleRule, { group }: AccessRequest): boolean =>
  apiGroups.includes(group) || apiGroups.includes('*');

export const resourceMatches = ({ resources }: RoleRule, request: AccessRequest): boolean =>
  resources.includes(ruleResource(request)) ||
  resources.includes('*') ||
  (!!request.subresource && resources.includes(`*/${request.subresource}`));

export const nameMatches = ({ resourceNames }: RoleRule, { name = '' }: AccessRequest): boolean =>
  !resourceNames.length || resourceNames.includes(name);

export const pathMatches = ({ nonResourceURLs }: RoleRule, path: string): boolean =>
  nonResourceURLs.some((url) => url === path || (url.endsWith('*') && path.startsWith(url.replace(/\*+$/, ''))));

export function ruleAllows(rule: RoleRule, request: AccessRequest): boolean {
  if (!verbMatches(rule, request)) return false;
  if (request.path !== undefined) return pathMatches(rule, request.path);
  return groupMatches(rule, request) && resourceMatches(rule, request) && nameMatches(rule, request);
}
