// Puts a scheduler through the scenarios, and labels each request with the work that caused it.
import { setTimeout as sleep } from 'node:timers/promises';
import { sortBy } from 'es-toolkit/array';
import type {
  ApiResource,
  ObservedRequest,
  Purpose,
  ReleaseData,
  SeenRequest,
  Unobserved,
} from '../../core/releases/data-format.js';
import { gateFlags, withPrerequisites } from '../../core/releases/features.js';
import { own } from '../../core/releases/release.js';
import { addNode } from '../fixtures.js';
import { readResources } from './api-server.js';
import { failureOf } from './asker.js';
import type { GateFacts } from './gates.js';
import { EXTENDED_RESOURCES, EXTENDERS, MARK, NODES, SCENARIOS, Stage, type Scenario } from './scenarios.js';
import { isInformerVerb, type Run, type Watcher } from './watcher.js';

/** These are asked for all the time, whatever scenario is being played. */
const BY_RESOURCE: Record<string, Purpose> = { leases: 'lease', configmaps: 'authentication', events: 'events' };
/** For a request that follows what a scenario waits for. */
export const AFTERMATH_MS = 400;

type Requests = Pick<ReleaseData, 'requests' | 'serverChecks' | 'healthPaths' | 'notObserved'>;

/** Gives a plane the namespace and the nodes of the scenarios, and returns its resources. */
export async function setStage({ plane: { admin } }: Pick<Watcher, 'plane'>): Promise<ApiResource[]> {
  await admin.expect('POST', '/api/v1/namespaces', { body: { metadata: { name: MARK } } });
  for (const name of NODES) await addNode(admin, name, { allocatable: EXTENDED_RESOURCES });
  return readResources(admin);
}

class Notes {
  readonly observed = new Map<string, ObservedRequest>();
  readonly notObserved: Unobserved[] = [];

  add(requests: readonly SeenRequest[], work: Purpose, gate?: string): void {
    for (const { namespace, name, ...request } of requests) {
      const [general, key] = [own(BY_RESOURCE, request.resource), JSON.stringify(request)];
      if (this.observed.has(key) || (isInformerVerb(request.verb) && general !== 'authentication')) continue;
      const particular = general === 'authentication' ? { namespace, name } : general ? {} : { gate };
      this.observed.set(key, { purpose: general ?? work, ...request, ...particular });
    }
  }

  /** Without a binding nothing can be learnt. Any other scenario may no longer fit a new release's API. */
  async play({ purpose, play }: Scenario, stage: Stage, gate: string | undefined): Promise<void> {
    try {
      await play(stage);
      await sleep(AFTERMATH_MS);
    } catch (error) {
      if (purpose === 'binding') throw error;
      this.notObserved.push({ what: `the requests for ${purpose.replace('-', ' ')}`, why: failureOf(error).message });
    }
    this.add(stage.run.requests, purpose, gate);
  }
}

/** Asks the scheduler's own port, and returns the health paths that it has. */
async function scrape({ client }: Run, stage: Stage): Promise<string[]> {
  for (const as of ['itself', 'nobody'] as const) await client(as).request('GET', '/metrics');
  await stage.asked('create', 'subjectaccessreviews');
  await stage.asked('update', 'leases');
  const paths = ['/healthz', '/livez', '/readyz'];
  const answers = await Promise.all(paths.map((path) => client('nobody').request('GET', path)));
  return paths.filter((_, index) => answers[index]?.ok);
}

/** `usual` watches on a server with its defaults, and `full` on one with every gate and API on. */
export async function readRequests(usual: Watcher, full: Watcher, facts: GateFacts): Promise<Requests> {
  const [served, all] = [await setStage(usual), await setStage(full)];
  const gatesOf = ({ gates = [] }: Scenario) => gates.filter((name) => own(facts.gates, name));
  const isUsual = (scenario: Scenario) => gatesOf(scenario).every((name) => facts.gates[name]?.default);
  const find = (group: string, name: string) => all.find((each) => each.group === group && each.name === name);
  const scenarios = SCENARIOS.filter(({ applies }) => applies?.((...name) => find(...name)?.versions[0]) ?? true);
  const notes = new Notes();
  const config = { extenders: EXTENDERS, profiles: [{ schedulerName: MARK }] };

  const healthPaths = await usual.run({ config, elects: true, serves: 'delegating' }, async (run) => {
    const stage = new Stage(usual.plane.admin, run, served, MARK);
    for (const scenario of scenarios.filter(isUsual)) await notes.play(scenario, stage, gatesOf(scenario)[0]);
    const paths = await scrape(run, stage);
    notes.add(run.requests, 'metrics');
    return paths;
  });
  for (const scenario of scenarios.filter((each) => !isUsual(each))) {
    const flags = gateFlags(withPrerequisites(new Map(gatesOf(scenario).map((name) => [name, true])), facts));
    await full.run({ config, flags }, (run) =>
      notes.play(scenario, new Stage(full.plane.admin, run, all, MARK), gatesOf(scenario)[0]),
    );
  }

  const observed = sortBy([...notes.observed.values()], ['purpose', 'group', 'resource', 'verb']);
  const isServed = ({ group, resource }: ObservedRequest) => {
    const [name = '', subresource] = resource.split('/');
    return !subresource || (find(group, name)?.subresources?.includes(subresource) ?? false);
  };
  return {
    healthPaths,
    requests: observed.filter(isServed),
    serverChecks: observed.filter((request) => !isServed(request)),
    notObserved: notes.notObserved,
  };
}
