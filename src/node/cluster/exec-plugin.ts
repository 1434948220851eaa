// client-go's credential plugins: a command that prints an ExecCredential.
import { basename } from 'node:path';
import type { Field } from '../../core/documents/field.js';
import { toJson } from '../../core/documents/json-values.js';
import { firstRoot } from '../../core/documents/parse.js';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { runCommand, type SharedStreams } from '../processes/command.js';
import { dataOrFile, pathIn, refusedAt } from './kubeconfig-files.js';

export interface PluginOptions {
  /** Added to the environment of this process. */
  readonly env: NodeJS.ProcessEnv;
  readonly shares?: SharedStreams;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface IssuedCredentials {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly expiresAt: number;
}

const API_GROUP = 'client.authentication.k8s.io';
const API_VERSIONS = [`${API_GROUP}/v1`, `${API_GROUP}/v1beta1`];
/** At a terminal, someone may have to log in first. */
const LOGIN_TIMEOUT_MS = 300_000;
const TIMEOUT_MS = 30_000;

/** What each plugin has issued in this process, or is about to. */
const issued = new Map<string, { readonly credentials: Promise<IssuedCredentials>; expiresAt: number }>();

function clusterInfo(cluster: Field): object {
  const passedOn = ['server', 'tls-server-name', 'insecure-skip-tls-verify', 'proxy-url', 'disable-compression'];
  return {
    ...Object.fromEntries(passedOn.map((key) => [key, cluster.get(key).value])),
    'certificate-authority-data': dataOrFile(cluster, 'certificate-authority')?.toString('base64'),
    config: cluster.get('extensions').named(`${API_GROUP}/exec`)?.get('extension').value ?? null,
  };
}

export class ExecPlugin {
  private readonly command: string;
  private readonly apiVersion: string;
  private readonly interactive: boolean;
  private readonly env: NodeJS.ProcessEnv;
  private readonly key: string;

  constructor(
    private readonly exec: Field,
    cluster: Field,
    private readonly options: PluginOptions,
  ) {
    const [command, apiVersion, mode] = [exec.get('command'), exec.get('apiVersion'), exec.get('interactiveMode')];
    if (!command.nonEmpty) throw refusedAt(command, 'the exec plugin has no command');
    this.command = basename(command.nonEmpty) === command.nonEmpty ? command.nonEmpty : pathIn(command);
    this.apiVersion = apiVersion.text ?? '';
    if (!API_VERSIONS.includes(this.apiVersion))
      throw refusedAt(apiVersion, `the apiVersion of an exec plugin must be ${API_VERSIONS.join(' or ')}`);
    this.interactive = mode.text !== 'Never' && options.shares?.stdin === true;
    if (mode.text === 'Always' && !this.interactive)
      throw refusedAt(mode, 'the exec plugin needs a terminal on standard input, and none is free');

    const spec = {
      cluster: exec.get('provideClusterInfo').value === true ? clusterInfo(cluster) : undefined,
      interactive: this.interactive,
    };
    const own = exec
      .get('env')
      .items.map((item) => [item.get('name').text ?? '', item.get('value').scalar ?? ''] as const);
    this.env = {
      // eslint-disable-next-line no-restricted-properties -- A plugin needs the whole environment, as under kubectl.
      ...process.env,
      ...options.env,
      ...Object.fromEntries(own),
      KUBERNETES_EXEC_INFO: toJson({ kind: 'ExecCredential', apiVersion: this.apiVersion, spec }),
    };
    this.key = toJson([this.command, exec.value, cluster.get('server').value, this.env]);
  }

  /** Runs the plugin, unless what it has issued before is still good. */
  credentials(): Promise<IssuedCredentials> {
    const known = issued.get(this.key);
    if (known && Date.now() < known.expiresAt) return known.credentials;
    const entry = { credentials: this.run(), expiresAt: Infinity };
    entry.credentials.then(
      ({ expiresAt }) => (entry.expiresAt = expiresAt),
      () => (entry.expiresAt = 0),
    );
    issued.set(this.key, entry);
    return entry.credentials;
  }

  /** The next request runs the plugin again. */
  forget(): void {
    issued.delete(this.key);
  }

  /** Nothing of the plugin's standard output goes into a message. */
  private async run(): Promise<IssuedCredentials> {
    const { exec, command, env, apiVersion } = this;
    const { shares, signal, timeoutMs = shares?.isTerminal ? LOGIN_TIMEOUT_MS : TIMEOUT_MS } = this.options;
    const failure = (why: string) =>
      refusedAt(exec.get('command'), `the exec plugin ${withoutSecrets(command)} ${why}`);
    const args = exec.get('args').items.map(({ scalar = '' }) => scalar);
    const { ok, timedOut, notFound, stdout, stderr } = await runCommand(command, args, {
      env,
      shares: shares && { ...shares, stdin: this.interactive },
      timeoutMs,
      signal,
    });
    if (notFound) throw failure(`was not found. ${exec.get('installHint').text ?? ''}`.trim());
    if (timedOut) throw failure(`gave no credentials in ${timeoutMs / 1000} s; --request-timeout sets that time`);
    if (!ok) throw failure(`failed: ${withoutSecrets(stderr).trim().slice(-500)}`);

    const printed = firstRoot({ name: command, origin: 'generated', text: stdout });
    const status = printed.get('status');
    const [token, cert, key, expiry = ''] = [
      'token',
      'clientCertificateData',
      'clientKeyData',
      'expirationTimestamp',
    ].map((name) => status.get(name).nonEmpty);
    if (!token && !(cert && key))
      throw failure('printed no ExecCredential with a token, or with a certificate and its key');
    if ((printed.get('apiVersion').nonEmpty ?? apiVersion) !== apiVersion)
      throw failure(`answers in another version than the kubeconfig's ${apiVersion}`);
    return { token, cert, key, expiresAt: Date.parse(expiry) || Infinity };
  }
}
