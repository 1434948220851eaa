import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { decodeText } from '../../core/documents/text.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { describeRoute, proxyFor } from '../network/proxy.js';
import { send } from '../network/send.js';
import { runCommand } from '../processes/command.js';
import { onPath } from './executables.js';

const STALL_MS = 60_000;
const MAX_REDIRECTS = 10;

export interface DownloadOptions {
  /** Stands in for dl.k8s.io; etcd's releases are looked for under `<mirror>/etcd`. */
  readonly mirror?: string;
  readonly architecture: string;
  /** Where the proxy variables are read. */
  readonly env?: NodeJS.ProcessEnv;
  /** How long the server may be silent. Default: a minute. */
  readonly stallMs?: number;
  readonly signal?: AbortSignal;
  readonly progress?: (message: string) => void;
}

/** The answer at the end of a URL's redirects. Each host on the way may have its own proxy. */
async function answerOf(first: URL, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<IncomingMessage> {
  for (let [url, redirects] = [first, 0]; ; redirects++) {
    const response = await send(url, { signal, proxy: proxyFor(url, env), headers: { 'user-agent': 'schedkit' } });
    const { statusCode = 0, headers } = response;
    if (statusCode === 200) return response;
    response.destroy();
    if (!headers.location || Math.floor(statusCode / 100) !== 3 || redirects === MAX_REDIRECTS)
      throw new Error(`HTTP ${statusCode}`);
    url = new URL(headers.location, url);
  }
}

/** The body of a URL. A transfer that stalls is given up. */
async function* bodyOf(url: string, options: DownloadOptions): AsyncGenerator<Uint8Array> {
  const { env = {}, stallMs = STALL_MS, signal, progress } = options;
  const parsed = URL.parse(url);
  if (!parsed) throw new SchedkitError('usage', `${withoutSecrets(url)} is no URL`);
  const route = describeRoute(url, proxyFor(parsed, env));
  const control = new AbortController();
  const abort = () => {
    control.abort();
  };
  const timer = setTimeout(abort, stallMs);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const response = await answerOf(parsed, env, control.signal);
    const total = Number(response.headers['content-length']);
    let [received, reported] = [0, 0];
    for await (const chunk of response as AsyncIterable<Uint8Array>) {
      timer.refresh();
      received += chunk.length;
      const quarters = Math.floor((4 * received) / total);
      if (total > 2 ** 20 && quarters > reported) progress?.(`${route}: ${25 * (reported = quarters)}%`);
      yield chunk;
    }
  } catch (error) {
    const cause = control.signal.aborted ? 'the transfer stalled or was interrupted' : causeOf(error);
    throw new SchedkitError('missing-tool', `cannot download ${route}: ${cause}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}

async function textOf(url: string, options: DownloadOptions): Promise<string> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of bodyOf(url, options)) chunks.push(chunk);
  return decodeText(Buffer.concat(chunks)).trim();
}

async function download(
  url: string,
  sha256: string | undefined,
  path: string,
  options: DownloadOptions,
): Promise<void> {
  const hash = createHash('sha256');
  async function* hashed() {
    for await (const chunk of bodyOf(url, options)) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(path, { mode: 0o755 }));
  if (hash.digest('hex') !== sha256?.toLowerCase()) {
    throw new SchedkitError(
      'missing-tool',
      `${withoutSecrets(url)} does not match its published SHA-256 checksum; nothing was installed`,
    );
  }
}

const SHA256 = /\b[\da-f]{64}\b/i;

/** `version` is a full version such as 1.34.3, or a minor release whose newest patch is looked up. */
export async function downloadKubernetes(
  program: string,
  version: string,
  into: string,
  options: DownloadOptions,
): Promise<void> {
  const base = `${options.mirror?.replace(/\/$/, '') ?? 'https://dl.k8s.io'}/release`;
  const tag = /^\d+\.\d+$/.test(version) ? await textOf(`${base}/stable-${version}.txt`, options) : `v${version}`;
  if (!/^v[\d.]+$/.test(tag))
    throw new SchedkitError('missing-tool', `${withoutSecrets(base)}/stable-${version}.txt names no version`);
  const url = `${base}/${tag}/bin/linux/${options.architecture}/${program}`;
  await download(url, SHA256.exec(await textOf(`${url}.sha256`, options))?.[0], join(into, program), options);
}

export async function downloadEtcd(version: string, into: string, options: DownloadOptions): Promise<void> {
  const releases = options.mirror
    ? `${options.mirror.replace(/\/$/, '')}/etcd`
    : 'https://github.com/etcd-io/etcd/releases/download';
  const folder = `etcd-v${version}-linux-${options.architecture}`;
  const sums = await textOf(`${releases}/v${version}/SHA256SUMS`, options);
  const sum = SHA256.exec(sums.split('\n').find((line) => line.trim().endsWith(`${folder}.tar.gz`)) ?? '')?.[0];
  const archive = join(into, 'etcd.tar.gz');
  await download(`${releases}/v${version}/${folder}.tar.gz`, sum, archive, options);
  const { ok, stderr } = await runCommand(
    onPath('tar', options.env ?? {}) ?? 'tar',
    ['-xzf', archive, '-C', into, '--no-same-owner', '--strip-components=1', `${folder}/etcd`],
    { signal: options.signal },
  );
  if (!ok) throw new SchedkitError('missing-tool', `cannot unpack etcd: ${stderr.trim()}`);
}
