// Which nodes an entry of a k3d config reaches, after k3d's pkg/util/filter.go.
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import type { Problem } from '../../setup/launch.js';

export const ALL_SERVERS = 'server:*';

const FILTER = /^(?:(all|loadbalancer)(?::.*)?|(server|agent)s?:(\*|\d*-\d*|\d[\d,]*))$/;
/** More nodes than this differ in nothing that a filter could say. */
const MOST_NODES = 100;

/** The nodes of one k3d cluster. */
export class K3dNodes {
  readonly servers: readonly number[];
  /** The number of servers is a variable. */
  readonly isOpen: boolean;
  /** Before v1alpha3, a filter is written `server[0]`, and the servers have their own list of arguments. */
  readonly isOld: boolean;

  constructor(private readonly root: Field) {
    this.isOpen = hasPlaceholder(root.get('servers').text);
    this.isOld = root.get('apiVersion').text === 'k3d.io/v1alpha2';
    this.servers = this.indices('servers', 1);
  }

  private indices(key: string, fallback: number): number[] {
    return Array.from({ length: Math.min(this.root.get(key).number ?? fallback, MOST_NODES) }, (_, index) => index);
  }

  private filtersOf(entry: Field): string[] {
    const written = entry.get('nodeFilters').texts.filter(Boolean);
    return this.isOld ? written.map((text) => text.replace(':', '-').replace(/\[(.*)\]/, ':$1')) : written;
  }

  /** An entry without a filter reaches every node. One whose filter cannot be read is taken to be for the servers. */
  reaches(entry: Field, index: number, role = 'server'): boolean {
    const filters = this.filtersOf(entry);
    return (
      !filters.length ||
      filters.some((filter) => {
        const [read, whole, group, subset = ''] = FILTER.exec(filter) ?? [];
        if (read === undefined) return role === 'server' && !filter.startsWith('agent');
        if (group !== role) return whole === 'all';
        const [from, to] = subset.split('-');
        if (to !== undefined) return index >= Number(from) && (!to || index <= Number(to));
        return subset === '*' || subset.split(',').includes(String(index));
      })
    );
  }

  /** What is wrong with the filters of an argument that only servers take. */
  problemsOf(entry: Field): Problem[] {
    if (entry.text !== undefined) return [];
    const at = entry.get('nodeFilters');
    const filters = this.filtersOf(entry);
    const problem = (code: string, severity: Problem['severity'], message: string, isFixed = true): Problem[] => [
      {
        code,
        args: {},
        values: at.texts,
        severity,
        at: at.exists ? at : entry.get('arg'),
        message,
        remedy: `Set nodeFilters: ["${ALL_SERVERS}"].`,
        edits: isFixed ? [{ op: 'set', at, value: [ALL_SERVERS] }] : undefined,
      },
    ];
    const agents = this.indices('agents', 0);
    if (!filters.length) {
      const hasBalancer =
        !this.root.get('options', 'k3d', 'disableLoadbalancer').value && this.root.get('network').text !== 'host';
      const message =
        'k3d refuses an argument without nodeFilters in a cluster of several nodes, and its load balancer is one.';
      return hasBalancer || this.servers.length + agents.length > 1 ? problem('no-node-filter', 'error', message) : [];
    }
    if (filters.some(hasPlaceholder)) return [];
    if (!filters.every((filter) => FILTER.test(filter)))
      return problem('bad-node-filter', 'error', 'k3d cannot read this node filter, so it creates no cluster.', false);
    if (agents.some((index) => this.reaches(entry, index, 'agent')))
      return problem('on-agent', 'error', "An agent gets this argument of the scheduler's, and k3s agent exits on it.");
    return this.isOpen || this.servers.some((index) => this.reaches(entry, index))
      ? []
      : problem('no-server', 'warning', 'These filters select no server, so no scheduler gets the argument.');
  }
}
