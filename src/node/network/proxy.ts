// Which proxy a request goes through, by the rules of Go's net/http, which kubectl follows.
import type { Agent } from 'node:http';
import ipaddr from 'ipaddr.js';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { SchedkitError } from '../../core/errors.js';
import { isIpAddress } from '../../core/setup/flag-types.js';

/** The name or the address in a URL, without the brackets of IPv6. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

const addressOf = (host: string) => (isIpAddress(host) ? ipaddr.process(host) : undefined);

/** Whether one entry of NO_PROXY covers a URL. */
function covers(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const address = addressOf(host);
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, bracketed, plain, port] = /^(?:\[(.*)\]|([^:]*)):(\d*)$/.exec(entry) ?? [];
  const name = (bracketed ?? plain ?? entry).replace(/^\*\./, '.');
  if (!name || (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80')))) return false;
  if (address) return addressOf(name)?.toString() === address.toString();
  // A leading dot means the subdomains alone.
  return name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
}

/** A server or a proxy that is written without its scheme speaks plain HTTP. */
export const parseAddress = (written: string): URL | null =>
  URL.parse(written.includes('://') ? written : `http://${written}`);

/** `from` says where the proxy was written. */
export function parseProxy(written: string, from: string): URL {
  const proxy = parseAddress(written);
  if (proxy && /^(https?|socks5h?):$/.test(proxy.protocol)) return proxy;
  throw new SchedkitError('usage', `${from} is no http, https or socks5 URL`);
}

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give for a URL. Loopback is never reached through one. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const variable = (name: string) => [env[name], env[name.toLowerCase()]].find(Boolean);
  const entries = (variable('NO_PROXY') ?? '').toLowerCase().split(',');
  const isLoopback = url.hostname === 'localhost' || addressOf(hostOf(url))?.range() === 'loopback';
  if (isLoopback || entries.some((entry) => covers(entry.trim(), url))) return undefined;
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const written = variable(name);
  return written === undefined ? undefined : parseProxy(written, name);
}

/** A URL for a message, without its password, and with the proxy on the way to it. */
export const describeRoute = (url: string, proxy: URL | undefined): string =>
  withoutSecrets(url) + (proxy ? ` through the proxy ${proxy.host}` : '');

/** An agent for one request through a proxy. */
export async function agentFor(url: URL, proxy: URL, signal: AbortSignal): Promise<Agent> {
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // Go leaves it to the proxy to look the name up.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'));
  }
  if (url.protocol === 'http:') return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, { signal });
  return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { signal });
}
