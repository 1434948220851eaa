import type { Field } from '../../documents/field.js';
import type { Problem } from '../../setup/launch.js';
import type { ClusterConfig } from './cluster-config.js';

const USER = 'kube-scheduler';

/** A file that a tool writes as root, unless it is told otherwise. */
export interface Ownership {
  readonly mode: Field;
  readonly user?: string;
  readonly group?: string;
}

/** `k0s install` creates the user kube-scheduler, and k0s runs the scheduler as that user and in root's group. */
export function unreadableConfig(
  config: ClusterConfig,
  { mode: at, user = 'root', group = 'root' }: Ownership,
): Problem[] {
  const mode = at.number ?? (/^[0-7]{3,4}$/.test(at.text ?? '') ? parseInt(at.text ?? '', 8) : undefined);
  const created = config.get('installConfig', 'users', 'kubeSchedulerUser').text ?? USER;
  const readBit = user === USER ? 0o400 : ['root', '0'].includes(group) ? 0o040 : 0o004;
  if (mode === undefined || mode & readBit || created !== USER || /^[1-9]\d*$/.test(user)) return [];
  return [
    {
      code: 'unreadable-config',
      args: { user: USER },
      values: [user, group],
      signal: 'file-forbidden',
      severity: 'error',
      at,
      message: `k0s runs the scheduler as the user ${USER}, who may not read its config with this mode, so it exits at start.`,
      remedy: `Set ${at.key} to "0644".`,
      edits: [{ op: 'set', at, value: '0644' }],
    },
  ];
}
