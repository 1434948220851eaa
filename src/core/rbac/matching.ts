// When a rule allows a request: Kubernetes' pkg/apis/rbac/v1/evaluation_helpers.go.
import type { Rule } from './objects.js';
import { ruleResource, type AccessRequest } from './request.js';

export const verbMatches = ({ verbs }: Rule, { verb }: AccessRequest): boolean =>
  verbs.includes(verb) || verbs.includes('*');

export const groupMatches = ({ apiGroups }: Rule, { group }: AccessRequest): boolean =>
  apiGroups.includes(group) || apiGroups.includes('*');

export const resourceMatches = ({ resources }: Rule, request: AccessRequest): boolean =>
  resources.includes(ruleResource(request)) ||
  resources.includes('*') ||
  (!!request.subresource && resources.includes(`*/${request.subresource}`));

export const nameMatches = ({ resourceNames }: Rule, { name = '' }: AccessRequest): boolean =>
  !resourceNames.length || resourceNames.includes(name);

export const pathMatches = ({ nonResourceURLs }: Rule, path: string): boolean =>
  nonResourceURLs.some((url) => url === path || (url.endsWith('*') && path.startsWith(url.replace(/\*+$/, ''))));

export function ruleAllows(rule: Rule, request: AccessRequest): boolean {
  if (!verbMatches(rule, request)) return false;
  if (request.path !== undefined) return pathMatches(rule, request.path);
  return groupMatches(rule, request) && resourceMatches(rule, request) && nameMatches(rule, request);
}
