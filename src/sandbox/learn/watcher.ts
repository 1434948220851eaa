// Runs a kube-scheduler on a control plane, and sees what it asks of it.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Semaphore } from 'es-toolkit/promise';
import { CONFIG_HEADER } from '../../core/config/schema.js';
import { toJson } from '../../core/documents/json-values.js';
import { distinct } from '../../core/documents/objects.js';
import { SchedkitError } from '../../core/errors.js';
import { serviceAccountUser } from '../../core/rbac/request.js';
import type { SeenRequest } from '../../core/releases/data-format.js';
import { ApiClient } from '../../node/cluster/api-client.js';
import { freePorts } from '../../node/processes/ports.js';
import { SchedulerProcess } from '../../node/processes/scheduler-process.js';
import { until, withDeadline } from '../../node/processes/service.js';
import type { ControlPlane } from '../control-plane.js';
import { addAccount } from '../fixtures.js';
import type { Learnee } from './asker.js';
import type { Authorizer, Decide } from './authorizer.js';

const PATIENCE_MS = 60_000;

/** How a scheduler is started. */
export interface WatchedStart {
  readonly config?: object;
  readonly flags?: readonly string[];
  readonly elects?: boolean;
  /** It serves its port, and with `delegating` it has its API server judge who asks there. */
  readonly serves?: 'openly' | 'delegating';
  /** Default: everything is allowed. */
  readonly allows?: Decide;
}

/** A scheduler that is running, under an account of its own. */
export interface Run {
  readonly scheduler: SchedulerProcess;
  /** All that it has asked for so far. */
  readonly requests: readonly SeenRequest[];
  /** A client of its own port, with its own token or with none. */
  readonly client: (as: 'itself' | 'nobody') => ApiClient;
  /** Waits for something. Throws if the scheduler ends first, or if it takes too long. */
  readonly sees: <T>(
    what: string,
    ask: () => Promise<T | undefined | false> | T | undefined | false,
    ms?: number,
  ) => Promise<T>;
}

export const isInformerVerb = (verb: string): boolean => verb === 'list' || verb === 'watch';

export class Watcher {
  private readonly turns = new Semaphore(availableParallelism());

  constructor(
    private readonly learnee: Learnee,
    readonly plane: ControlPlane,
    private readonly authorizer: Authorizer,
  ) {}

  /** A new account, whose requests go to `decide`. */
  async account(decide: Decide): Promise<{ name: string; token: string | undefined; kubeconfig: string }> {
    const name = `observed-${randomBytes(4).toString('hex')}`;
    const { token } = await addAccount(this.plane.admin, 'kube-system', name, this.learnee.signal);
    this.authorizer.users.set(serviceAccountUser('kube-system', name), decide);
    return { name, token, kubeconfig: this.plane.kubeconfigFor(token) };
  }

  /** Starts a scheduler, and ends it after some work. */
  async run<T>(start: WatchedStart, work: (run: Run) => Promise<T>): Promise<T> {
    await this.turns.acquire();
    try {
      const run = await this.start(start);
      return await work(run).finally(() => run.scheduler.child.stop(0));
    } finally {
      this.turns.release();
    }
  }

  private async start({ config, flags = [], elects = false, serves, allows }: WatchedStart): Promise<Run> {
    const { binary, args, secrets, signal } = this.learnee;
    const requests: SeenRequest[] = [];
    const { name, token, kubeconfig } = await this.account((request) => {
      requests.push(request);
      return allows?.(request) ?? true;
    });
    const path = join(this.plane.directory, name);
    await writeFile(`${path}.json`, toJson({ ...CONFIG_HEADER, clientConnection: { kubeconfig }, ...config }));
    const [port = 0] = serves ? await freePorts(1) : [];
    const delegated = serves === 'delegating' ? ['authentication', 'authorization'] : [];
    const own = [
      ...[`--config=${path}.json`, `--secure-port=${port}`, '--bind-address=127.0.0.1', `--cert-dir=${path}`],
      `--leader-elect=${elects}`,
      ...(serves === 'openly' ? ['--authorization-always-allow-paths=/metrics'] : []),
      ...delegated.map((kind) => `--${kind}-kubeconfig=${kubeconfig}`),
    ];
    const scheduler = new SchedulerProcess(binary, [...args, ...flags, ...own], { cwd: this.plane.directory }, secrets);
    let ending: string | undefined;
    void scheduler.ending().then((words) => (ending = words));
    return {
      scheduler,
      requests,
      client(as) {
        const headers = as === 'itself' ? { authorization: `Bearer ${token ?? ''}` } : {};
        const options = () => ({ ca: readFileSync(join(path, 'kube-scheduler.crt')), headers });
        return new ApiClient({ server: `https://127.0.0.1:${port}`, options });
      },
      async sees(what, ask, ms = PATIENCE_MS) {
        const whileAlive = () => {
          if (ending === undefined) return ask();
          throw new SchedkitError('process', ending);
        };
        const answer = await withDeadline(signal, ms, (waiting) => until(waiting, whileAlive));
        if (answer !== 'timed-out') return answer;
        throw new SchedkitError(
          'process',
          `${what} was not seen in ${ms / 1000} s; it last said: ${scheduler.lastWords || 'nothing'}`,
        );
      },
    };
  }

  /** The resources that it lists and watches, as `resource.group`. The plane must serve them all. */
  informers(start: WatchedStart): Promise<string[]> {
    return this.run(start, async ({ scheduler, requests, sees }) => {
      await sees('the filling of its caches', () => scheduler.synced);
      const listed = requests.filter(({ verb }) => isInformerVerb(verb));
      return distinct(listed.map(({ resource, group }) => (group ? `${resource}.${group}` : resource))).sort();
    });
  }

  metrics(flags: readonly string[]): Promise<string> {
    return this.run({ serves: 'openly', flags }, ({ client, sees }) =>
      sees('an answer on its port', () =>
        client('nobody')
          .expect('GET', '/metrics', { headers: { accept: 'text/plain' } })
          .then(
            ({ text }) => text,
            () => undefined,
          ),
      ),
    );
  }
}
