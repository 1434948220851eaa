import { denialsIn } from '../logs/denials.js';
import { createsObject, impersonationOf, outcomeOf, requestIn, type RequestClass } from './checks.js';
import { Conduct, detached, Room } from './conduct.js';
import { Period } from './period.js';
import type { AuditRecord } from './record.js';

const MAX_USERS = 50_000;
/** Past this many requests that have started and not ended, some are counted twice. */
const MAX_STARTED = 100_000;

export interface LoggedUser {
  requests: number;
  /** Absent for a user who is only counted. */
  readonly conduct: Conduct | undefined;
}

/** kube-scheduler adds its name to the agent, whatever its binary is called. */
const isSchedulerAgent = (agent: string) => agent.startsWith('kube-scheduler/') || agent.endsWith('/scheduler');

/** Takes the events of a log, and keeps who did what. */
export class AuditLedger {
  events = 0;
  readonly users = new Map<string, LoggedUser>();
  /** Some users were not even counted. */
  hasMoreUsers = false;
  readonly period = new Period();
  /** Whether anyone's request of a class is in the log. */
  readonly shows: Record<RequestClass, boolean> = { reads: false, events: false, leases: false };
  /** Whether watches are written when they start, so that none can be under way unseen. */
  showsWatchStarts = false;
  private readonly started = new Set<string>();
  private readonly room: Room;

  /** `follows` is asked about each new user, and says whether to keep what that one does. */
  constructor(
    readonly name: string,
    private readonly follows: (user: string) => boolean,
  ) {
    this.room = new Room(name);
  }

  add(record: AuditRecord, line: number): void {
    const { verb, resource, impersonated } = record;
    this.events++;
    this.period.add(record);
    // Some policies keep the watches, and drop the other reads.
    if (resource && (verb === 'get' || verb === 'list')) this.shows.reads = true;
    if (verb === 'watch' && record.stage === 'ResponseStarted') this.showsWatchStarts = true;
    if (resource === 'events') this.shows.events = true;
    if (resource === 'leases') this.shows.leases = true;

    const count = Number(this.isNewRequest(record));
    let conduct = this.countFor(record.user, record.groups, count);
    if (impersonated) {
      for (const right of conduct ? impersonationOf(impersonated) : []) conduct?.add('allowed', right, line, count);
      conduct?.add('passed-on', requestIn(record), line, count);
      conduct = this.countFor(impersonated.user, () => impersonated.groups, count);
    }
    if (conduct) this.note(conduct, record, line, count);
  }

  /** A request is written when it is received, when a long answer starts, and when it ends. */
  private isNewRequest({ stage, id }: AuditRecord): boolean {
    if (stage === 'RequestReceived') return false;
    if (stage !== 'ResponseStarted') return !(this.started.size && this.started.delete(id));
    if (this.started.size >= MAX_STARTED) this.started.clear();
    this.started.add(detached(id));
    return true;
  }

  private countFor(name: string, groups: AuditRecord['groups'], count: number): Conduct | undefined {
    let user = this.users.get(name);
    if (!user && name) {
      const isFollowed = this.follows(name);
      if (isFollowed || this.users.size < MAX_USERS) {
        const own = detached(name);
        user = { requests: 0, conduct: isFollowed ? new Conduct(own, detached(groups()), this.room) : undefined };
        this.users.set(own, user);
      } else this.hasMoreUsers = true;
    }
    if (user) user.requests += count;
    return user?.conduct;
  }

  private note(conduct: Conduct, record: AuditRecord, line: number, count: number): void {
    const [outcome, request] = [outcomeOf(record), requestIn(record)];
    if (!conduct.schedulerAgent && isSchedulerAgent(record.agent)) conduct.schedulerAgent = detached(record.agent);
    // Only the message tells of a denial of impersonation, or of a right that the handler asks for.
    const isRefused = record.code === 403 && (outcome === 'allowed' || record.message.includes('cannot impersonate'));
    const told = isRefused ? denialsIn(record.message).find(({ user }) => user === conduct.user)?.request : undefined;
    if (told && (outcome === 'allowed' || told.verb === 'impersonate')) conduct.add('denied', told, line, count);
    conduct.add(told?.verb === 'impersonate' ? 'passed-on' : outcome, request, line, count);
    if (outcome === 'allowed' && createsObject(record)) conduct.add(outcome, { ...request, verb: 'create' }, line, 0);
  }
}
