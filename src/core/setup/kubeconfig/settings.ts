// The settings of the current cluster and user from which client-go builds no client.
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { dataOrPath, firstSet, isSet, type CurrentEntries } from './entries.js';
import { exitOf, valuesAt, type KubeconfigProblem } from './problem.js';
import { isRedacted } from './stand-ins.js';

const AUTHORITY = /^(?:[^/?#\s]*@)?(?:\[[\w:.%]+\]|[^/?#@\s[\\^`{|}%]*?)(?::\d*)?(?=[/?#]|$)/;

/** What follows the host and the port of a URL without its scheme. Nothing, if Go's parser refuses it. */
function afterAuthority(rest: string): string | undefined {
  const [authority] = AUTHORITY.exec(rest) ?? [];
  if (authority === undefined || /:[^:@\]]*[^\d:@\]][^:@\]]*$/.test(authority)) return undefined;
  return /\p{Cc}|^[^?]*%(?![\da-f]{2})/iu.test(rest) ? undefined : rest.slice(authority.length);
}

/** A server is a URL with a host, or a host and a port alone. */
function isServer(text: string): boolean {
  const rest = /^[a-z][a-z\d+.-]*:\/\/([^/?#].*)$/is.exec(text)?.[1];
  return rest ? afterAuthority(rest) !== undefined : /^\/?([?#]|$)/.test(afterAuthority(text) ?? '-');
}

function isProxy(text: string): boolean {
  const match = /^(?:https?|socks5):(?:\/\/(.*))?/is.exec(text);
  return match !== null && afterAuthority(match[1] ?? '') !== undefined;
}

export const isUnknownUrl = (text: string): boolean => isRedacted(text) || hasPlaceholder(text);

/** A URL may hold a password, so none is quoted. */
function* judgeUrls({ cluster, master }: CurrentEntries): Generator<KubeconfigProblem> {
  const [server, proxy] = [cluster.get('server'), cluster.get('proxy-url')];
  if (!master && server.nonEmpty && !isUnknownUrl(server.nonEmpty) && !isServer(server.nonEmpty))
    yield exitOf('server-url', server, 'has a server that is no URL', 'Write it as https://HOST:PORT.');
  if (proxy.nonEmpty && !isUnknownUrl(proxy.nonEmpty) && !isProxy(proxy.nonEmpty))
    yield exitOf(
      'proxy-url',
      proxy,
      'has a proxy-url that is no http, https or socks5 URL',
      'Write it as SCHEME://HOST:PORT, with one of these schemes.',
    );
}

/** The pairs of settings that exclude each other. A pair counts if both of its sides are there. */
function exclusivePairs({ cluster, user, usesTls }: CurrentEntries): (Field | false | undefined)[][] {
  const bothForms = (entry: Field, key: string) => [firstSet(entry, key), firstSet(entry, `${key}-data`)];
  const insecure = cluster.get('insecure-skip-tls-verify');
  const token = firstSet(user, 'token');
  return [
    bothForms(cluster, 'certificate-authority'),
    bothForms(user, 'client-certificate'),
    // A key is not looked at without a certificate.
    dataOrPath(user, 'client-certificate') ? bothForms(user, 'client-key') : [],
    [usesTls && insecure.value === true && insecure, dataOrPath(cluster, 'certificate-authority')],
    [firstSet(user, 'username', 'password'), token],
    [firstSet(user, 'username'), usesTls && !token && firstSet(user, 'tokenFile')],
    ['auth-provider', 'exec'].map((key) => user.get(key).exists && user.get(key)),
  ];
}

export function* judgeSettings(entries: CurrentEntries): Generator<KubeconfigProblem> {
  const { user } = entries;
  yield* judgeUrls(entries);
  for (const [one, other] of exclusivePairs(entries)) {
    if (!one || !other) continue;
    const fault = `sets both ${String(one.key)} and ${String(other.key)}, which exclude each other`;
    yield exitOf('conflict', one, fault, 'Remove one of them.', { values: valuesAt(one, other) });
  }
  const detail = firstSet(user, 'as-uid', 'as-groups', 'as-user-extra');
  if (detail && !isSet(user.get('as')))
    yield exitOf(
      'impersonates-nobody',
      detail,
      `sets ${String(detail.key)} without a user to impersonate`,
      `Name the user in "as", or remove ${String(detail.key)}.`,
    );
}
