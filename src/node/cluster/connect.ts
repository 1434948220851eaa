import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { delimiter, join } from 'node:path';
import { causeOf, SchedkitError } from '../../core/errors.js';
import { ApiClient } from './api-client.js';

export interface ClusterOptions {
  /** Default: the files in `env.KUBECONFIG`, and else `.kube/config` under `env.HOME`. */
  readonly kubeconfig?: string;
  readonly context?: string;
  /** For each request. Default: 30 s. */
  readonly timeoutMs?: number;
}

function kubeconfigFiles({ kubeconfig }: ClusterOptions, { KUBECONFIG, HOME }: NodeJS.ProcessEnv): string[] {
  if (kubeconfig !== undefined) return [kubeconfig];
  const candidates = KUBECONFIG ? KUBECONFIG.split(delimiter) : HOME ? [join(HOME, '.kube', 'config')] : [];
  const files = candidates.filter((path) => path && existsSync(path));
  if (!files.length) throw new SchedkitError('cluster', 'there is no kubeconfig; give --kubeconfig, or set KUBECONFIG');
  return files;
}

/** A client for the server of a kubeconfig. As with kubectl, the first file to define a name wins. */
export async function connect(options: ClusterOptions, env: NodeJS.ProcessEnv = {}): Promise<ApiClient> {
  const files = kubeconfigFiles(options, env);
  const { KubeConfig } = await import('@kubernetes/client-node');
  const loaded = files.map((path) => {
    const config = new KubeConfig();
    try {
      config.loadFromFile(path, { onInvalidEntry: 'filter' });
    } catch (error) {
      // The rest of a parser's message quotes the file, which holds credentials.
      throw new SchedkitError(
        'unreadable',
        `cannot read the kubeconfig ${path}: ${causeOf(error).split('\n')[0] ?? ''}`,
      );
    }
    return config;
  });
  const merged = new KubeConfig();
  const currentContext = options.context ?? loaded.map((config) => config.currentContext).find(Boolean) ?? '';
  merged.loadFromOptions({
    clusters: loaded.flatMap(({ clusters }) => clusters),
    users: loaded.flatMap(({ users }) => users),
    contexts: loaded.flatMap(({ contexts }) => contexts),
    currentContext,
  });
  const server = merged.getCurrentCluster()?.server;
  if (!server || !URL.canParse(server)) {
    const fault = merged.getContextObject(currentContext)
      ? `no server for the context "${currentContext}"`
      : currentContext
        ? `no context "${currentContext}"`
        : 'no current context';
    throw new SchedkitError('cluster', `${files.join(', ')} has ${fault}`);
  }
  const requestOptions = async () => {
    const settings: RequestOptions = {};
    try {
      await merged.applyToHTTPSOptions(settings);
    } catch (error) {
      throw new SchedkitError(
        'cluster',
        `cannot get the credentials of the context "${currentContext}": ${causeOf(error).split('\n')[0] ?? ''}`,
      );
    }
    return settings;
  };
  return new ApiClient({ server, options: requestOptions }, options.timeoutMs);
}
