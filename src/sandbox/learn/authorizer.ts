import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { toYaml } from '../../core/documents/emit.js';
import { Field } from '../../core/documents/field.js';
import type { SeenRequest } from '../../core/releases/data-format.js';
import { kubeconfigOf } from '../control-plane.js';

/** Is told of each request of one user, and says whether it is allowed. */
export type Decide = (request: SeenRequest) => boolean;

/**
 * An authorization webhook on loopback. It sees more than an audit log does, since the API server also asks it for the
 * rights that it demands inside a request.
 */
export interface Authorizer {
  /** The flags that make an API server ask it about whatever RBAC does not allow. */
  readonly apiServerArgs: readonly string[];
  /** Any other user is denied. */
  readonly users: Map<string, Decide>;
  stop(): void;
}

function isAllowed(spec: Field, users: Authorizer['users']): boolean {
  const decide = users.get(spec.get('user').text ?? '');
  const asked = spec.get('resourceAttributes');
  if (!decide || !asked.exists) return decide !== undefined;
  const [verb = '', group = '', resource, subresource, namespace, name] = [
    ...['verb', 'group', 'resource', 'subresource', 'namespace', 'name'],
  ].map((key) => asked.get(key).nonEmpty);
  return decide({ verb, group, resource: [resource, subresource].filter(Boolean).join('/'), namespace, name });
}

export async function startAuthorizer(folder: string): Promise<Authorizer> {
  const users = new Map<string, Decide>();
  const server = createServer((request, response) => {
    json(request).then(
      (review) => {
        const allowed = isAllowed(Field.of(review, 'review', 'cluster').get('spec'), users);
        response.setHeader('content-type', 'application/json');
        response.end(
          JSON.stringify({ apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', status: { allowed } }),
        );
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const path = join(folder, 'authorizer.yaml');
  await writeFile(path, toYaml(kubeconfigOf({ server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` })));
  return {
    apiServerArgs: [
      '--authorization-mode=Webhook',
      `--authorization-webhook-config-file=${path}`,
      '--authorization-webhook-version=v1',
      '--authorization-webhook-cache-authorized-ttl=0s',
      '--authorization-webhook-cache-unauthorized-ttl=0s',
    ],
    users,
    stop: () => server.close().closeAllConnections(),
  };
}
