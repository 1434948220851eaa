import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { decodeText } from '../../core/documents/text.js';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { runCommand } from '../processes/process.js';

const ETCD_VERSION = 'v3.5.21';
const STALL_MS = 60_000;

export interface DownloadOptions {
  /** Stands in for dl.k8s.io; etcd's releases are looked for under `<mirror>/etcd`. */
  readonly mirror?: string;
  readonly architecture: string;
  readonly signal?: AbortSignal;
  readonly progress?: (message: string) => void;
}

/** The body of a URL. A transfer that stalls is given up. */
async function* bodyOf(url: string, { signal, progress }: DownloadOptions): AsyncGenerator<Uint8Array> {
  const control = new AbortController();
  const abort = () => {
    control.abort(new Error('the transfer stalled or was interrupted'));
  };
  const timer = setTimeout(abort, STALL_MS);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const response = await fetch(url, { signal: control.signal });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const total = Number(response.headers.get('content-length'));
    let [received, reported] = [0, 0];
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      timer.refresh();
      received += chunk.length;
      const quarters = Math.floor((4 * received) / total);
      if (total > 2 ** 20 && quarters > reported) progress?.(`${url}: ${25 * (reported = quarters)}%`);
      yield chunk;
    }
  } catch (error) {
    throw new SchedkitError('missing-tool', `cannot download ${url}: ${causeOf(error)}`);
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
      `${url} does not match its published SHA-256 checksum; nothing was installed`,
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
  if (!/^v[\d.]+$/.test(tag)) throw new SchedkitError('missing-tool', `${base}/stable-${version}.txt names no version`);
  const url = `${base}/${tag}/bin/linux/${options.architecture}/${program}`;
  await download(url, SHA256.exec(await textOf(`${url}.sha256`, options))?.[0], join(into, program), options);
}

export async function downloadEtcd(into: string, options: DownloadOptions): Promise<void> {
  const releases = options.mirror
    ? `${options.mirror.replace(/\/$/, '')}/etcd`
    : 'https://github.com/etcd-io/etcd/releases/download';
  const folder = `etcd-${ETCD_VERSION}-linux-${options.architecture}`;
  const sums = await textOf(`${releases}/${ETCD_VERSION}/SHA256SUMS`, options);
  const sum = SHA256.exec(sums.split('\n').find((line) => line.trim().endsWith(`${folder}.tar.gz`)) ?? '')?.[0];
  const archive = join(into, 'etcd.tar.gz');
  await download(`${releases}/${ETCD_VERSION}/${folder}.tar.gz`, sum, archive, options);
  const { ok, stderr } = await runCommand('tar', [
    '-xzf',
    archive,
    '-C',
    into,
    '--no-same-owner',
    '--strip-components=1',
    `${folder}/etcd`,
  ]);
  if (!ok) throw new SchedkitError('missing-tool', `cannot unpack etcd: ${stderr.trim()}`);
}
