// Puts keys into etcd in order, without waiting for each answer. Node's HTTP client cannot pipeline, and a transaction
// would give its keys one revision, so that a watch which resumes in the middle of it would miss the rest.
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { toBase64 } from '../../core/documents/text.js';
import { SchedkitError } from '../../core/errors.js';

const BATCH = 100;

export class EtcdPipe {
  private readonly requests: string[] = [];
  private last: Promise<void> = Promise.resolve();

  constructor(
    private readonly url: URL,
    private readonly signal: AbortSignal,
  ) {}

  /** The key is stored by the next `flush` at the latest. */
  async put(key: string, value: string): Promise<void> {
    const body = JSON.stringify({ key: toBase64(key), value: toBase64(value) });
    this.requests.push(
      `POST /v3/kv/put HTTP/1.1\r\nHost: ${this.url.host}\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    if (this.requests.length >= BATCH) await this.flush();
  }

  flush(): Promise<void> {
    const requests = this.requests.splice(0);
    return (this.last = this.last.then(() => (requests.length ? this.send(requests) : undefined)));
  }

  private async send(requests: readonly string[]): Promise<void> {
    const { url, signal } = this;
    const socket = connect({ host: url.hostname, port: Number(url.port), signal });
    socket.write(`${requests.join('')}GET /version HTTP/1.1\r\nHost: ${url.host}\r\nConnection: close\r\n\r\n`);
    const answers = await text(socket);
    if (answers.split('HTTP/1.1 200 ').length !== requests.length + 2)
      throw new SchedkitError(
        'cluster',
        `etcd did not store a pod: ${/"error":"([^"]*)/.exec(answers)?.[1] ?? 'it gave no answer'}`,
      );
  }
}
