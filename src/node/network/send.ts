import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { agentFor } from './proxy.js';

export interface Sending extends RequestOptions {
  /** Ends the request, and the reading of its answer. */
  readonly signal: AbortSignal;
  readonly proxy?: URL;
  readonly content?: string;
}

/** Makes one request, and resolves when its answer begins. */
export async function send(url: URL, { proxy, content, ...options }: Sending): Promise<IncomingMessage> {
  const { signal } = options;
  const agent = proxy ? await agentFor(url, proxy, signal) : options.agent;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, { ...options, agent }, resolve);
    // The agent passes on a proxy's refusal as if the server had answered.
    request.on('error', reject).on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) reject(new Error(`the proxy answers HTTP ${statusCode}`));
    });
    // Node reports an abort only once the request has its socket, which a silent proxy never gives it.
    signal.addEventListener('abort', () => reject(new Error('interrupted')));
    if (content !== undefined) request.setHeader('content-length', Buffer.byteLength(content));
    // Given a string, Node would write the headers in its encoding too.
    request.end(content === undefined ? undefined : Buffer.from(content));
  });
}
