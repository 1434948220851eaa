// What the user of a kubeconfig adds to a request.
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { Field } from '../../core/documents/field.js';
import { decodeText } from '../../core/documents/text.js';
import type { Endpoint } from './api-client.js';
import { ExecPlugin, type PluginOptions } from './exec-plugin.js';
import { dataOrFile, fileNamedBy, refusedAt } from './kubeconfig-files.js';

export function impersonationHeaders(user: Field): OutgoingHttpHeaders {
  const extras = user
    .get('as-user-extra')
    .entries.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values] as const);
  const fields = [
    ['impersonate-user', user.get('as')],
    ['impersonate-uid', user.get('as-uid')],
    ['impersonate-group', user.get('as-groups')],
    ...extras,
  ] as const;
  // Node writes each character of a header as one byte, and Go reads UTF-8.
  const encoded = (text: string) => Buffer.from(text).toString('latin1');
  return Object.fromEntries(
    fields.map(([name, { leaves }]) => [name, leaves.flatMap(({ nonEmpty }) => nonEmpty ?? []).map(encoded)]),
  );
}

/** A token file is read for each request, since its token may be renewed. It takes the place of `token` if it can be read. */
function tokenOf(user: Field): string | undefined {
  const [file, token] = [user.get('tokenFile'), user.get('token').nonEmpty];
  const provider = user.get('auth-provider');
  if (file.nonEmpty) {
    try {
      const read = decodeText(fileNamedBy(file)).trim();
      if (!read) throw refusedAt(file, 'the token file is empty');
      return read;
    } catch (error) {
      if (!token) throw error;
    }
  }
  if (token ?? !provider.exists) return token;
  const stored = provider.get('name').text === 'oidc' ? provider.get('config', 'id-token').nonEmpty : undefined;
  if (!stored) throw refusedAt(provider, 'of auth providers, only oidc with an id-token is read; use an exec plugin');
  return stored;
}

const bearing = (token: string | undefined) => (token ? { authorization: `Bearer ${token.trim()}` } : {});

function storedCredentials(user: Field): RequestOptions {
  const [username, password = ''] = [user.get('username').nonEmpty, user.get('password').scalar];
  const [cert, key] = [dataOrFile(user, 'client-certificate'), dataOrFile(user, 'client-key')];
  if (cert && !key) throw refusedAt(user, 'the user has a client certificate, but no client-key or client-key-data');
  return { cert, key, ...(username && { auth: `${username}:${password}` }), headers: bearing(tokenOf(user)) };
}

/** As in client-go, a plugin is run only for a user that has no token, password or certificate of its own. */
export function credentialsOf(
  user: Field,
  cluster: Field,
  options: PluginOptions,
): Pick<Endpoint, 'options' | 'onUnauthorized'> {
  const stored = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];
  if (!user.get('exec').exists || stored.some((key) => user.get(key).nonEmpty))
    return { options: () => storedCredentials(user) };
  const plugin = new ExecPlugin(user.get('exec'), cluster, options);
  return {
    async options() {
      const { token, cert, key } = await plugin.credentials();
      return { cert, key, headers: bearing(token) };
    },
    onUnauthorized: () => plugin.forget(),
  };
}
