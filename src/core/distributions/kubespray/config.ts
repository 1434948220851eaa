// The config that Kubespray's template makes of the variables.
import { mapValues } from 'es-toolkit/object';
import { CONFIG_HEADER } from '../../config/schema.js';
import { composed } from '../../documents/composed.js';
import type { Edit } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import { resolveScalar } from '../../documents/scalars.js';
import type { Problem } from '../../setup/launch.js';
import { isFilled, type AnsibleVariables } from './variables.js';

/** One mapping of the config: the variable with its further keys, and the keys that the template writes itself. */
export interface ConfigSection {
  readonly rest: Field;
  /** The keys that have a variable of their own. */
  readonly variables: Readonly<Record<string, Field>>;
  /** The keys that are written whatever the variables are, with the remedy for setting one again. */
  readonly taken: Readonly<Record<string, string>>;
}

export type ConfigSections = Readonly<Record<'top' | 'clientConnection' | 'leaderElection', ConfigSection>>;

const useInstead = (at: Field) => `Use ${formatPath(at.path)} instead.`;
const SUPPLIED = 'Remove it: Kubespray supplies it.';

export function sectionsOf(variables: AnsibleVariables): ConfigSections {
  const connection = variables.get('kube_scheduler_client_conn_extra_opts');
  const election = variables.get('kube_scheduler_leader_elect_extra_opts');
  const leaseDuration = variables.get('kube_scheduler_leader_elect_lease_duration');
  const renewDeadline = variables.get('kube_scheduler_leader_elect_renew_deadline');
  const rest = variables.get('kube_scheduler_config_extra_opts');
  // An empty list is not written, so the further keys may have it.
  const lists = Object.entries({
    profiles: variables.get('kube_scheduler_profiles'),
    extenders: variables.get('kube_scheduler_extenders'),
  }).filter(([key, at]) => isFilled(at) || !rest.get(key).exists);
  const taken = {
    apiVersion: SUPPLIED,
    kind: SUPPLIED,
    clientConnection: useInstead(connection),
    leaderElection: useInstead(election),
    ...Object.fromEntries(lists.map(([key, at]) => [key, useInstead(at)])),
  };
  const filled = lists.map(([key, at]) => [key, isFilled(at) ? at : at.with(undefined)] as const);
  return {
    top: { rest, variables: Object.fromEntries(filled), taken },
    clientConnection: { rest: connection, variables: {}, taken: { kubeconfig: SUPPLIED } },
    leaderElection: {
      rest: election,
      variables: { leaseDuration, renewDeadline },
      taken: { leaseDuration: useInstead(leaseDuration), renewDeadline: useInstead(renewDeadline) },
    },
  };
}

/** The template prints a further key's value without quotes, so the scheduler reads "100" as a number. */
export function furtherKeys({ rest, taken }: ConfigSection): Field {
  const entries = rest.entries
    .filter(([key]) => !Object.hasOwn(taken, key))
    .map(([key, { text, value }]) => [key, text === undefined ? value : resolveScalar(text)] as const);
  return rest.with(entries.length ? Object.fromEntries(entries) : undefined);
}

/** Kubespray's defaults for the lease are the scheduler's own, so they are left out. */
export function configOf({ top, ...inner }: ConfigSections): Field {
  const parts = mapValues(inner, (section) => composed(furtherKeys(section), section.variables));
  const rest = furtherKeys(top);
  return composed(rest.with({ ...CONFIG_HEADER, ...rest.mapping }), { ...top.variables, ...parts });
}

export function judgeRepeats({ rest, taken }: ConfigSection): Problem[] {
  return Object.entries(taken).flatMap(([key, remedy]): Problem[] => {
    const at = rest.get(key);
    if (at.value === undefined) return [];
    const edits: Edit[] | undefined = remedy === SUPPLIED ? [{ op: 'remove', at }] : undefined;
    const message = `Kubespray writes ${key} itself, so the config has that key twice, and the scheduler exits at start.`;
    return [
      { code: 'repeated-key', args: { key }, severity: 'error', at, message, remedy, edits, signal: 'config-refused' },
    ];
  });
}
