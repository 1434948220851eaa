import { causeOf } from '../../core/errors.js';
import type { DeniedRequest } from '../../core/logs/events.js';
import type { AccessRequest } from '../../core/rbac/request.js';
import { releaseIn } from '../../core/releases/version.js';
import { until } from '../processes/service.js';
import type { ApiClient } from './api-client.js';

/** Waits until the API server is ready and accepts the credentials, and returns its release. */
export function waitForApiServer(
  client: ApiClient,
  signal: AbortSignal,
  onObstacle: (words: string) => void,
): Promise<{ release: string | undefined }> {
  const ask = async () => {
    try {
      const { ok, status, message } = await client.request('GET', '/readyz', { signal });
      // An identity that may not ask has at least been recognised.
      if (ok || status === 403)
        return {
          release: releaseIn((await client.request('GET', '/version', { signal })).body.get('gitVersion').text),
        };
      onObstacle(
        status === 401
          ? 'it answers: Unauthorized'
          : `it is not ready (${message.split('\n').find((line) => line.includes('[-]')) ?? `HTTP ${status}`})`,
      );
    } catch (error) {
      if (!signal.aborted) onObstacle(causeOf(error));
    }
    return undefined;
  };
  return until(signal, ask, 250);
}

/**
 * Asks the server about requests that a scheduler makes only once it has a pod, or whose denial it survives. Returns
 * those that are denied. Nothing, if the server could not be asked.
 */
export async function deniedRequests(
  client: ApiClient,
  requests: readonly AccessRequest[],
  signal: AbortSignal,
): Promise<DeniedRequest[] | undefined> {
  const post = (path: string, body: object) =>
    client.request('POST', `/apis/${path}`, { body, signal }).catch(() => undefined);
  const answers = await Promise.all(
    requests.map((resourceAttributes) =>
      post('authorization.k8s.io/v1/selfsubjectaccessreviews', { spec: { resourceAttributes } }),
    ),
  );
  if (answers.some((answer) => !answer?.ok)) return undefined;
  const denied = requests.filter((_, index) => answers[index]?.body.get('status', 'allowed').value !== true);
  if (!denied.length) return [];
  const user =
    (await post('authentication.k8s.io/v1/selfsubjectreviews', {}))?.body.get('status', 'userInfo', 'username').text ??
    "the kubeconfig's user";
  return denied.map((request) => ({ user, request }));
}
